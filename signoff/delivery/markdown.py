"""A draft's tree as styled text."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from signoff.core.draft import Draft, tree
from signoff.core.secrets import redact
from signoff.core.text import clean
from signoff.delivery.styled import Span, Styled

# Columns of monospace that a phone shows without wrapping.
_PHONE_WIDTH = 36
# Telegram refuses a whole message for one link that it thinks invalid.
_LINKABLE = re.compile(r"https?://(?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d{1,5})?(?:[/?#]\S*)?", re.I)
_MAX_LINK = 2000


def render(*documents: str) -> Styled:
    """Each document is read alone, so that one's unclosed code block cannot swallow the next."""
    page = _Page()
    for document in filter(str.strip, documents):
        page.gap(2)
        page.blocks(Draft.parse(redact(clean(document))).tree, depth=0)
    return page.styled()


class _Page:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._marks: list[Span] = []
        self._length = 0
        self._newlines = 0
        self._open: set[str] = set()

    def styled(self) -> Styled:
        return Styled("".join(self._pieces), tuple(sorted(self._marks, key=lambda m: m.start)))

    def gap(self, newlines: int) -> None:
        """Owe some line breaks, which are written only if text follows."""
        self._newlines = max(self._newlines, newlines) if self._length else 0

    def write(self, text: str) -> None:
        # Escapes can hide a secret until now, and striking it later would shift the marks.
        self._pieces.append("\n" * self._newlines + redact(text))
        self._length += len(self._pieces[-1])
        self._newlines = 0

    @contextmanager
    def style(self, name: str, **details: str | None) -> Iterator[None]:
        if name in self._open:
            yield
            return
        self.write("")
        start = self._length
        self._open.add(name)
        yield
        self._open.remove(name)
        if self._length > start:
            self._marks.append(Span(name, start, self._length, **details))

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
                    self.spans(block.children)
            case tree.Paragraph() | tree.SourceEntry():
                self.spans(block.children)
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

    def _table(self, table: tree.Table) -> None:
        """Aligned if it fits a phone. Otherwise a few lines for each row."""
        shown = [[_cell_text(cell) for cell in row.children] for row in table.children]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
        if not table.rows or (max(map(len, lines)) <= _PHONE_WIDTH and "".join(lines).isascii()):
            with self.style("pre"):
                self.write("\n".join(lines))
            return
        for index, row in enumerate(table.rows):
            self.gap(2 * bool(index))
            with self.style("bold"):
                self._field(shown[0][0], row.children[0])
            for header, cell in zip(shown[0][1:], row.children[1:], strict=True):
                self.gap(1)
                self._field(header, cell)

    def _field(self, header: str, cell: tree.Cell) -> None:
        self.write(f"{header}: " if header else "")
        self.spans(cell.children)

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
                case tree.Mark(url=str(url)):
                    self._link(url, [tree.Text(span.text)])
                case tree.Text() | tree.Mark():
                    self.write(span.text)

    def _link(self, url: str, label: Sequence[tree.Span]) -> None:
        url = redact(url)
        # Code cannot also be a link.
        has_label = any(isinstance(n, tree.Text) and n.text.strip() for n in tree.walk(label))
        if has_label and len(url) <= _MAX_LINK and _LINKABLE.fullmatch(url):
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


def _cell_text(cell: tree.Cell) -> str:
    page = _Page()
    page.spans(cell.children)
    return page.styled().plain.replace("\n", " ")
