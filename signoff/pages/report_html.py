"""A draft as HTML in which nothing runs or loads, and each mark leads to its proof."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from signoff.core.draft.blocks import MARKDOWN
from signoff.core.draft.inline import MARK, marks_in, read_inline
from signoff.pages.proof import Panel, is_web

_LINE_BREAK = re.compile(r"&lt;br ?/?&gt;", re.I)
# A table with more columns would hide its last, which tends to hold the marks, on a phone.
_COLUMNS_ON_A_PHONE = 3


@dataclass(frozen=True)
class Report:
    html: Markup
    panels: Mapping[int, Panel]
    # Those that no mark leads to, such as a footnote's or a plain link's.
    unmarked: list[Panel]


def report_html(text: str, panels: Mapping[int, Panel]) -> Report:
    renderer, tokens = _Renderer(panels), MARKDOWN.parse(text)
    _label_cells(tokens)
    html = Markup(renderer.render(tokens, MARKDOWN.options, {}))
    return Report(html, panels, [panel for n, panel in panels.items() if n not in renderer.marked])


def _label_cells(tokens: list[Token]) -> None:
    """Name each cell after its column, so that a phone can show a wide row as a list."""
    for index, token in enumerate(tokens):
        if token.type == "table_open":
            table, headers = token, list[str]()
        elif token.type == "th_open":
            headers.append(read_inline(tokens[index + 1].content, {}).text)
            if len(headers) > _COLUMNS_ON_A_PHONE:
                table.attrs["class"] = "stack"
        elif token.type == "tr_open":
            labels = iter(headers)
        elif token.type == "td_open":
            token.attrs["data-label"] = next(labels)


class _Renderer(RendererHTML):
    def __init__(self, panels: Mapping[int, Panel]) -> None:
        super().__init__()
        self.marked: set[int] = set()
        self._panels = panels
        self._in_link = False

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        content, html, end = tokens[idx].content, "", 0
        for mark in () if self._in_link else MARK.finditer(content):
            labels = marks_in(mark)
            numbers = [n for n in labels if isinstance(n, int) and n in self._panels]
            if numbers == labels:
                html += escape(content[end : mark.start()]) + "".join(map(self._cite, numbers))
                end = mark.end()
        return _LINE_BREAK.sub("<br>", html + escape(content[end:]))

    def _cite(self, n: int) -> str:
        self.marked.add(n)
        return f'<a class="cite {self._panels[n].tone}" href="#proof-{n}">{n}</a>'

    def softbreak(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """A new line stays one, as it does in the delivered message."""
        starts_entry = any(MARK.match(token.content) for token in tokens[idx + 1 : idx + 2])
        return '<span class="entry"></span>' if starts_entry else "<br>"

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        self._in_link = True
        address = str(tokens[idx].attrs["href"])
        return f'<a href="{escape(address)}" rel="noreferrer">' if is_web(address) else "<a>"

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        self._in_link = False
        return "</a>"

    def image(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return escape(f"[image: {tokens[idx].content or tokens[idx].attrs['src']}]")

    def table_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f'<div class="scroll"><table{self.renderAttrs(tokens[idx])}>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"
