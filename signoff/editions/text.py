"""An edition as styled text, for chats and for places with no formatting."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from typing import Any

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text
from signoff.core.secrets import redact
from signoff.editions.direction import direction_mark
from signoff.editions.edition import Blocks, Edition, SourceMark
from signoff.editions.sources import Source
from signoff.editions.styled import Span, Styled
from signoff.editions.tables import alignments

# Columns of monospace that a phone shows without wrapping.
_PHONE_WIDTH = 36
# Telegram refuses a whole message for one link that it thinks invalid.
_LINKABLE = re.compile(
    r"https?://(?:(?:[a-z0-9-]+\.)+[a-z]{2,}|\d+(?:\.\d+){3})(?::\d{1,5})?(?:[/?#]\S*)?", re.I
)
_MAX_LINK = 2000


def render(edition: Edition, right_to_left: bool | None = None) -> Styled:
    """`right_to_left` is the whole report's direction, where this is only a part of it."""
    page = _Page(edition.right_to_left if right_to_left is None else right_to_left)
    for blocks in (edition.preface, edition.body):
        page.gap(2)
        page.blocks(blocks, depth=0)
    page.gap(2)
    for note in edition.notes:
        page.gap(1)
        page.prose([tree.Text(note)])
    page.sources(edition.sources)
    if edition.stamp:
        page.gap(2)
        with page.style("italic"):
            page.write(edition.stamp)
    page.gap(2)
    page.blocks(edition.footer, depth=0)
    return page.styled()


def caption(heading: Blocks, block: tree.Block, right_to_left: bool, fold: bool) -> Styled:
    """For a picture of a block. Text that only repeats the picture is folded away."""
    page = _Page(right_to_left)
    page.blocks(heading, depth=0)
    page.gap(1)
    with page.style("expandable_blockquote") if fold else nullcontext():
        page.blocks([block], depth=0)
    return page.styled()


def fits_a_phone(table: tree.Table) -> bool:
    lines = _aligned(table)
    return not table.rows or (max(map(len, lines)) <= _PHONE_WIDTH and _lines_up("".join(lines)))


class _Page:
    def __init__(self, right_to_left: bool = False) -> None:
        self._right_to_left = right_to_left
        self._pieces: list[str] = []
        self._marks: list[Span] = []
        self._length = 0
        self._newlines = 0
        self._open: set[str] = set()

    def styled(self) -> Styled:
        return Styled("".join(self._pieces), tuple(self._marks))

    def gap(self, newlines: int) -> None:
        """Owe some line breaks, which are written only if text follows."""
        self._newlines = max(self._newlines, newlines) if self._length else 0

    def write(self, text: str) -> None:
        # Escapes can hide a secret until now, and striking it later would shift the marks.
        self._pieces.append("\n" * self._newlines + redact(text))
        self._length += len(self._pieces[-1])
        self._newlines = 0

    @contextmanager
    def style(self, name: str, **details: Any) -> Iterator[None]:
        if name in self._open:
            yield
            return
        self.write("")
        start, place = self._length, len(self._marks)
        self._open.add(name)
        yield
        self._open.remove(name)
        if self._length > start:
            self._marks.insert(place, Span(name, start, self._length, **details))

    def blocks(self, blocks: Sequence[tree.Block], depth: int) -> None:
        for index, block in enumerate(blocks):
            if index:
                self.gap(1 if depth or _belong_together(blocks[index - 1], block) else 2)
            self._block(block, depth)

    def _block(self, block: tree.Block, depth: int) -> None:
        match block:
            case tree.Heading():
                self.gap(0 if depth else 2 * bool(self._newlines))
                with self.style("bold"):
                    self.prose(block.children)
            case tree.Paragraph() | tree.SourceEntry():
                self.prose(block.children)
            case tree.List():
                for index, item in enumerate(block.children):
                    self.gap(bool(index))
                    bullet = "• " if item.number is None else f"{item.number}. "
                    self.write("    " * depth + bullet)
                    self.blocks(item.children, depth + 1)
            case tree.Quote():
                with self.style("blockquote"):
                    self.blocks(block.children, depth)
            case tree.CodeBlock():
                with self.style("pre", language=block.language or None):
                    self.write(block.text)
            case tree.Table():
                self._table(block)
            case tree.Rule():
                self.write("———")

    def sources(self, sources: Sequence[Source]) -> None:
        if not sources:
            return
        self.gap(2)
        with self.style("expandable_blockquote"):
            with self.style("bold"):
                self.write("Sources")
            for source in sources:
                self.gap(1)
                self.write(f"{source.label or '•'} {source.name}")
                if source.url:
                    self.write(" · " * bool(source.name))
                    self._link(source.url, [tree.Text(source.place)])
                self.write("".join(f" · {remark}" for remark in source.remarks))

    def _table(self, table: tree.Table) -> None:
        """Aligned if it fits a phone. Otherwise a line for each row."""
        if not fits_a_phone(table):
            for index, row in enumerate(table.rows):
                self.gap(bool(index))
                self.prose([tree.Text("• "), *_in_a_line(table.header, row, self._right_to_left)])
        elif not any(map(_links_in, table.children)):
            with self.style("pre"):
                self.write("\n".join(line.rstrip() for line in _aligned(table)))
        else:
            # Monospace cannot hold a link, so a row's marks come after it.
            for index, line in enumerate(_aligned(table)):
                self.gap(bool(index))
                marks = _links_in(table.children[index])
                self.spans([tree.Code(line), tree.Text(" " * bool(marks)), *marks])

    def prose(self, spans: Sequence[tree.Span]) -> None:
        """A chat app sets the direction of each line by itself."""
        breaks = [at + 1 for at, span in enumerate(spans) if isinstance(span, tree.Break)]
        for start, end in pairwise([0, *breaks, len(spans)]):
            self.write(direction_mark(plain_text(spans[start:end]), self._right_to_left))
            self.spans(spans[start:end])

    def spans(self, spans: Sequence[tree.Span]) -> None:
        for span in spans:
            match span:
                case tree.Break():
                    self.write("\n")
                case tree.Code():
                    with self.style("code"):
                        self.write(span.text)
                case tree.Emphasis(style="struck"):
                    # A channel with no formatting must still show that these words do not hold.
                    self.spans([tree.Text("~~"), *span.children, tree.Text("~~")])
                case tree.Emphasis():
                    with self.style(span.style):
                        self.spans(span.children)
                case tree.Hyperlink(bare=True):
                    self.spans(span.children)
                case tree.Hyperlink():
                    self._link(span.url, span.children)
                case tree.Image():
                    self._spell_out(span.url, span.children)
                case SourceMark(url=str(url)) if _is_linkable(url):
                    with self.style("text_link", url=url, listed=True):
                        self.write(span.text)
                case tree.Mark(url=str(url)) if not isinstance(span, SourceMark):
                    self._link(url, [tree.Text(span.text)])
                case tree.Text() | tree.Mark():
                    self.write(span.text)

    def _link(self, url: str, label: Sequence[tree.Span]) -> None:
        url = redact(url)
        # Code cannot also be a link.
        has_label = any(isinstance(n, tree.Text) and n.text.strip() for n in tree.walk(label))
        if has_label and _is_linkable(url):
            with self.style("text_link", url=url):
                self.spans(label)
        else:
            self._spell_out(url, label)

    def _spell_out(self, url: str, label: Sequence[tree.Span]) -> None:
        self.spans(label)
        self.write(f" ({url})")


def _belong_together(first: tree.Block, second: tree.Block) -> bool:
    """A heading and its text, or source entries that were typed with no blank line between."""
    if isinstance(second, tree.SourceEntry) and isinstance(
        first, tree.SourceEntry | tree.Paragraph
    ):
        return second.line == first.line + 1
    return isinstance(first, tree.Heading)


def _is_linkable(url: str) -> bool:
    return len(url) <= _MAX_LINK and bool(_LINKABLE.fullmatch(url))


def _lines_up(text: str) -> bool:
    """Each of its characters takes one column, from left to right."""
    return all(character < "\u0530" or character in "€−–—’" for character in text)


def _is_link(span: tree.Span) -> bool:
    return isinstance(span, SourceMark) and bool(span.url)


def _links_in(row: tree.Row) -> list[tree.Span]:
    return list(dict.fromkeys(s for cell in row.children for s in cell.children if _is_link(s)))


def _aligned(table: tree.Table) -> list[str]:
    shown = [[_cell_text(cell) for cell in row.children] for row in table.children]
    widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    pads = [str.rjust if side == "right" else str.ljust for side in alignments(table)]
    return [
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in shown
    ]


def _cell_text(cell: tree.Cell) -> str:
    page = _Page()
    page.spans([span for span in cell.children if not _is_link(span)])
    return page.styled().plain.replace("\n", " ").strip()


def _in_a_line(header: tree.Row, row: tree.Row, right_to_left: bool) -> Iterator[tree.Span]:
    for at, (name, cell) in enumerate(zip(header.children, row.children, strict=True)):
        # In a right-to-left line, -3% would be shown as 3%-.
        signed = right_to_left and plain_text([cell]).startswith(("+", "-", "−"))
        colon = tree.Text(": " * bool(name.children) + "\u200e" * signed)
        field = (*name.children, colon, *cell.children)
        yield from (tree.Text(" · "), *field) if at else [tree.Emphasis("bold", field)]
