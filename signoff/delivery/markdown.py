"""Markdown as styled text. Whatever cannot be shown as formatting is shown as it was written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode as Node

from signoff.core.secrets import redact
from signoff.core.text import clean
from signoff.delivery.styled import Span, Styled

# The parser drops whatever is nested deeper than this.
_MAX_NESTING = 40
# Columns of monospace that a phone shows without wrapping.
_PHONE_WIDTH = 36
_URL_AFTER_SCHEME = re.compile(r"://[^\s<>\[\]`\\]*[^\s<>\[\]`\\*_.,;:)]")
_SOURCES_ENTRY = re.compile(r"\n(?=[ \t]*\[\^?\d{1,3}\])")
# Telegram refuses a whole message for one link that it thinks invalid.
_LINKABLE = re.compile(r"https?://(?:[a-z0-9-]+\.)+[a-z]{2,}(?::\d{1,5})?(?:[/?#]\S*)?", re.I)
_MAX_LINK = 2000
_LANGUAGE = re.compile(r"[\w+#-]{1,20}")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Keep an address whole, so that its underscores and stars are not read as emphasis."""
    if silent or not (url := _URL_AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += url[0]
    state.pos = url.end()
    return True


def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"html": False, "maxNesting": _MAX_NESTING})
    # `[1]: address` would vanish as a link definition.
    return parser.enable("table").disable("reference")


_BLOCKS = _parser().disable(["inline", "text_join"])
_INLINE = _parser()
_INLINE.inline.ruler.before("emphasis", "bare_url", _bare_url)


def render(*documents: str) -> Styled:
    """Each document is read alone, so that one's unclosed code block cannot swallow the next."""
    page = _Page()
    for document in filter(str.strip, documents):
        page.gap(2)
        page.document(redact(clean(document)))
    return page.styled()


class _Page:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._marks: list[Span] = []
        self._length = 0
        self._newlines = 0
        self._open: set[str] = set()
        self._lines: list[str] = []

    def styled(self) -> Styled:
        return Styled("".join(self._pieces), tuple(sorted(self._marks, key=lambda m: m.start)))

    def gap(self, newlines: int) -> None:
        """Owe some line breaks, which are written only if text follows."""
        self._newlines = max(self._newlines, newlines) if self._length else 0

    def write(self, text: str) -> None:
        # Escapes can hide a secret until now, and striking it later would shift the marks.
        self._pieces.append("\n" * self._newlines + redact(clean(text)))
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

    def document(self, markdown: str) -> None:
        tokens = _BLOCKS.parse(markdown)
        if any(token.level >= _MAX_NESTING - 2 for token in tokens):
            self.write(markdown)
            return
        self._lines = markdown.split("\n")
        self._blocks(Node(tokens).children, depth=0)

    def _blocks(self, nodes: Sequence[Node], depth: int) -> None:
        for index, node in enumerate(nodes):
            if index:
                self.gap(1 if depth or nodes[index - 1].type == "heading" else 2)
            self._block(node, depth)

    def _block(self, node: Node, depth: int) -> None:
        match node.type:
            case "heading":
                self.gap(0 if depth else 2 * bool(self._newlines))
                with self.style("bold"):
                    self.inline(node.children[0].content)
            case "paragraph":
                # A star or backtick in one entry under Sources must not pair with the next one's.
                for index, entry in enumerate(_SOURCES_ENTRY.split(node.children[0].content)):
                    self.gap(bool(index))
                    self.inline(entry.strip())
            case "bullet_list" | "ordered_list":
                for index, item in enumerate(node.children):
                    self.gap(bool(index))
                    self.write("    " * depth + (f"{item.info}. " if item.info else "• "))
                    self._blocks(item.children, depth + 1)
            case "blockquote":
                with self.style("blockquote"):
                    self._blocks(node.children, depth)
            case "fence" | "code_block":
                self._code(node.content.rstrip("\n"), node.info.strip())
            case "table":
                self._table([self._cells(row) for part in node.children for row in part.children])
            case _:
                self.write("———")

    def _code(self, code: str, info: str) -> None:
        language = info if code.strip() and _LANGUAGE.fullmatch(info) else None
        with self.style("pre", language=language):
            self.write(code if language or not info else f"{info}\n{code}")

    def _cells(self, row: Node) -> list[str]:
        """With the cells past the last column, which the parser drops."""
        cells = [cell.children[0].content for cell in row.children]
        line = self._lines[row.map[0]] if row.map and row.children[0].type == "td" else ""
        written = escapedSplit(line.lstrip("> \t").removeprefix("|"))
        cells[-1] = " | ".join([cells[-1], *filter(None, map(str.strip, written[len(cells) :]))])
        return cells

    def _table(self, rows: list[list[str]]) -> None:
        """Aligned if it fits a phone. Otherwise a few lines for each row."""
        shown = [[_cell_text(cell) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in shown]
        if len(rows) == 1 or (max(map(len, lines)) <= _PHONE_WIDTH and "".join(lines).isascii()):
            self._code("\n".join(lines), "")
            return
        for index, row in enumerate(rows[1:]):
            self.gap(2 * bool(index))
            with self.style("bold"):
                self._field(shown[0][0], row[0])
            for header, cell in zip(shown[0][1:], row[1:], strict=True):
                self.gap(1)
                self._field(header, cell)

    def _field(self, header: str, cell: str) -> None:
        self.write(f"{header}: " if header else "")
        self.inline(cell)

    def inline(self, markdown: str) -> None:
        tokens: list[Token] = _INLINE.parseInline(markdown)[0].children or []
        if any(token.level >= _MAX_NESTING - 2 for token in tokens):
            self.write(markdown)
        else:
            self._spans(Node(tokens).children)

    def _spans(self, nodes: Sequence[Node]) -> None:
        for index, node in enumerate(nodes):
            match node.type:
                case "softbreak" | "hardbreak":
                    self.write("\n")
                case "code_inline":
                    with self.style("code"):
                        self.write(node.content)
                case "em" | "strong":
                    self._emphasis(node, nodes[index - 1] if index else None)
                case "link":
                    self._link(node, str(node.attrs["href"]))
                case "image":
                    self._link(node, str(node.attrs["src"]))
                case _:
                    self.write(node.content)

    def _emphasis(self, node: Node, before: Node | None) -> None:
        last = before.content[-1:] if before and before.type == "text" else ""
        is_arithmetic = last.isascii() and last.isalnum()
        is_name = node.markup == "__" and _only_text(node).isidentifier()
        if is_arithmetic or is_name:  # Such as 2*3*4 and __init__.py.
            self.write(node.markup)
            self._spans(node.children)
            self.write(node.markup)
            return
        with self.style("bold" if node.type == "strong" else "italic"):
            self._spans(node.children)

    def _link(self, node: Node, url: str) -> None:
        url = redact(url)
        # Code cannot also be a link, and an image is not shown, so their addresses are spelled out.
        has_label = any(part.type == "text" and part.content.strip() for part in node.walk())
        is_link = node.type == "link" and has_label and "text_link" not in self._open
        if is_link and len(url) <= _MAX_LINK and _LINKABLE.fullmatch(url):
            with self.style("text_link", url=url):
                self._spans(node.children)
        else:
            self._spans(node.children)
            self.write("" if node.markup == "autolink" or not url else f" ({url})")
        if title := node.attrs.get("title"):
            self.write(f" ({title})")


def _only_text(node: Node) -> str:
    return "".join(child.content if child.type == "text" else " " for child in node.children)


def _cell_text(markdown: str) -> str:
    page = _Page()
    page.inline(markdown)
    return page.styled().plain
