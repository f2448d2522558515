"""A draft as HTML in which nothing runs or loads, and each mark leads to its proof."""

import re
from collections.abc import Collection, Sequence
from html import escape
from typing import Any

from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from signoff.core.draft.blocks import MARKDOWN
from signoff.core.draft.inline import MARK, marks_in

_WEB = re.compile(r"https?://", re.I)


def is_web(address: str) -> bool:
    return bool(_WEB.match(address))


def report_html(text: str, proved: Collection[int] = ()) -> Markup:
    """`proved` holds the citation numbers that have a panel on the page."""
    return Markup(_Renderer(proved).render(MARKDOWN.parse(text), MARKDOWN.options, {}))


class _Renderer(RendererHTML):
    def __init__(self, proved: Collection[int]) -> None:
        super().__init__()
        self._proved = proved
        self._in_link = False

    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        content, html, end = tokens[idx].content, "", 0
        for mark in () if self._in_link else MARK.finditer(content):
            numbers = marks_in(mark)
            if all(n in self._proved for n in numbers):
                html += escape(content[end : mark.start()])
                html += "".join(f'<a class="cite" href="#proof-{n}">{n}</a>' for n in numbers)
                end = mark.end()
        return html + escape(content[end:])

    def softbreak(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        starts_entry = any(MARK.match(token.content) for token in tokens[idx + 1 : idx + 2])
        return '<span class="entry"></span>' if starts_entry else "\n"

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
        return '<div class="scroll"><table>'

    def table_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "</table></div>"
