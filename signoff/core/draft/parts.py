"""What a draft is made of."""

from dataclasses import dataclass
from typing import Literal

ClaimKind = Literal["paragraph", "item", "row", "code", "heading", "header"]


@dataclass(frozen=True)
class Citation:
    """One source: an entry under Sources, or a link within a claim."""

    n: int
    # Empty if the entry gives none.
    address: str
    quote: str | None
    title: str
    line: int
    # False where the draft shows no number, and `n` was allotted after those that it does show.
    numbered: bool = True
    # A link within a claim, to a page that has no entry.
    inline: bool = False

    @property
    def label(self) -> str:
        """How a message points to it."""
        return f"[{self.n}]" if self.numbered else f"Line {self.line}"


@dataclass(frozen=True)
class PlacedMark:
    """Where a mark stood, or where a link that cites ended."""

    n: int
    # `claim.text[:offset]` is all that comes before it.
    offset: int
    # In a table row, the place of its cell in `claim.cells`.
    column: int | None = None


@dataclass(frozen=True)
class LineBreak:
    """Where a reader sees a new line within a claim, whose text has only a space there."""

    offset: int
    # The line of the draft on which the text goes on.
    line: int


@dataclass(frozen=True)
class Claim:
    """A paragraph, list item, table row or code block: what one mark covers."""

    # As a reader sees it, without Markdown syntax or marks. A row's cells are joined by " | ".
    text: str
    line: int
    kind: ClaimKind
    # The headings that it stands under, outermost first.
    headings: tuple[str, ...]
    # The numbers of the citations that cover it, those of its links included.
    marks: tuple[int, ...]
    # Its Markdown, without the list bullet.
    source: str = ""
    # How many lists it is inside: 1 for a top-level item, 0 outside any list.
    depth: int = 0
    # It stands in a block quote.
    quoted: bool = False
    # For a table row: its cells, and the table's column headers.
    cells: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    # Each of `marks` wherever it stood, in order. Empty if a section's own list covers the claim.
    placed_marks: tuple[PlacedMark, ...] = ()
    breaks: tuple[LineBreak, ...] = ()


@dataclass(frozen=True)
class Link:
    """Any address that a reader could follow."""

    url: str
    line: int


@dataclass(frozen=True)
class Section:
    """A heading and all that stands under it, subsections included."""

    title: str
    level: int
    line: int
    claims: tuple[Claim, ...]
    # It is a list of sources, or a part of one.
    lists_sources: bool = False
