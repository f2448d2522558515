"""A draft as every edition shows it and as the grader reads it.

All of Markdown's syntax is settled here, so an edition has only to show the text of each node.
What Markdown would hide, such as a link's title or a table's surplus cell, is ordinary text.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from signoff.core.draft.parts import Citation

Style = Literal["bold", "italic", "struck"]
Chart = Literal["bar", "line"]


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Break:
    """A new line within a block, typed as one or as `<br>`."""

    # The line of the draft on which the next word stands.
    line: int


@dataclass(frozen=True)
class Mark:
    """A citation mark, in whichever style it was typed."""

    # The citations that it points to. A number may have no entry.
    numbers: tuple[int, ...]
    # For an edition that has no proof to open, such as "[1, 2]".
    text: str
    # Where it leads, if it was typed as `[1](URL)`.
    url: str | None = None


@dataclass(frozen=True)
class Emphasis:
    style: Style
    children: tuple["Span", ...]


@dataclass(frozen=True)
class Hyperlink:
    """A link to a page, a `file:` or a `tool:`. It holds no mark and no other link."""

    url: str
    children: tuple["Span", ...]
    # The citations that it counts as.
    numbers: tuple[int, ...] = ()
    # Its text is its address.
    bare: bool = False


@dataclass(frozen=True)
class Image:
    """No edition loads one: each shows its description and its address."""

    url: str
    children: tuple["Span", ...]


Span = Text | Code | Break | Mark | Emphasis | Hyperlink | Image


@dataclass(frozen=True)
class Heading:
    level: int
    children: tuple[Span, ...]
    line: int


@dataclass(frozen=True)
class Paragraph:
    children: tuple[Span, ...]
    line: int


@dataclass(frozen=True)
class SourceEntry:
    """One entry of a source list. Its quote is the page's own text, not Markdown."""

    citation: Citation
    children: tuple[Span, ...]
    line: int


@dataclass(frozen=True)
class CodeBlock:
    text: str
    # One word, which is shown and graded like any other.
    language: str
    line: int


@dataclass(frozen=True)
class Rule:
    """A horizontal line."""


@dataclass(frozen=True)
class Quote:
    children: tuple["Block", ...]


@dataclass(frozen=True)
class Item:
    # None for a bullet.
    number: int | None
    children: tuple["Block", ...]


@dataclass(frozen=True)
class List:
    children: tuple[Item, ...]


@dataclass(frozen=True)
class Cell:
    children: tuple[Span, ...]
    # "left", "center", "right" or empty.
    align: str = ""


@dataclass(frozen=True)
class Row:
    children: tuple[Cell, ...]
    line: int


@dataclass(frozen=True)
class Table:
    """Every row is as wide as the header. Cells beyond that are joined to the last."""

    children: tuple[Row, ...]
    # From `<!-- chart: bar -->` on the line before it.
    chart: Chart | None = None

    @property
    def header(self) -> Row:
        return self.children[0]

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.children[1:]


Block = Heading | Paragraph | SourceEntry | CodeBlock | Rule | Quote | List | Table
Node = Block | Item | Row | Cell | Span


def walk(nodes: Iterable[Node]) -> Iterator[Node]:
    """Each node, and then all that is inside it."""
    for node in nodes:
        yield node
        yield from walk(getattr(node, "children", ()))
