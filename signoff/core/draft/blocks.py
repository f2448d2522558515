"""Markdown as a flat run of blocks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

from signoff.core.draft.parts import ClaimKind

_ENTRY_LABEL = re.compile(r"\[(?:\d+\]|\^)")
_MAX_NESTING = 40


class _Markdown(MarkdownIt):
    """Keeps every address as it was typed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


def _named_reference(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`[1]: URL` and `[^1]: URL` are source entries, which Markdown would swallow."""
    is_entry = _ENTRY_LABEL.match(state.src, state.bMarks[start] + state.tShift[start])
    return not is_entry and reference(state, start, end, silent)


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it drops what is nested past its limit, so take such a line as it stands."""
    if state.level < _MAX_NESTING - 4:
        return False
    token = state.push("inline", "", 0)
    token.content, token.map = state.getLines(start, start + 1, 0, False), [start, start + 1]
    state.line = start + 1
    return True


# Raw HTML stays text, as it does in a delivered message, so it is checked like any other.
MARKDOWN = _Markdown("commonmark", {"html": False, "maxNesting": _MAX_NESTING})
MARKDOWN.enable(["table", "strikethrough"])
MARKDOWN.block.ruler.at("reference", _named_reference)
MARKDOWN.block.ruler.before("table", "too_deep", _too_deep)
# Rules are compiled on first use, which is not safe across threads.
MARKDOWN.parse("*warm*")


@dataclass
class Block:
    kind: ClaimKind
    line: int
    source: str
    # A heading's level.
    level: int = 0
    depth: int = 0
    quoted: bool = False
    # The number of the ordered-list item that it opens.
    number: int | None = None
    # It is a later paragraph of the list item before it.
    continues: bool = False
    cells: list[str] = field(default_factory=list)


def read_blocks(text: str, env: dict[str, Any]) -> Iterator[Block]:
    """`env` is filled with the draft's link definitions."""
    tokens: list[Token] = []
    MARKDOWN.block.parse(text, MARKDOWN, env, tokens)
    lines = text.split("\n")
    numbers: list[int] = []
    quotes = 0
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        block = None
        if token.type.endswith(("list_open", "list_close")):
            numbers = [*numbers, -1] if token.nesting > 0 else numbers[:-1]
        elif token.type == "list_item_open" and token.info:
            numbers[-1] = max(int(token.info), numbers[-1] + 1)
        elif token.tag == "blockquote":
            quotes += token.nesting
        elif token.type in ("fence", "code_block"):
            block = Block("code", line + (token.type == "fence"), token.content)
        elif token.type == "tr_open":
            kind: ClaimKind = "header" if tokens[index - 1].type == "thead_open" else "row"
            block = Block(kind, line, lines[line - 1].strip(), cells=_cells(tokens, index, lines))
        elif token.type == "inline" and tokens[index - 1].tag not in ("td", "th"):
            block = _prose(tokens, index, line, numbers)
        if block:
            block.depth, block.quoted = len(numbers), quotes > 0
            yield block


def _prose(tokens: list[Token], index: int, line: int, numbers: list[int]) -> Block:
    opener, before, source = tokens[index - 1], tokens[index - 2], tokens[index].content
    # A rule right under the last entry would otherwise turn the entries into a heading.
    underlined_entries = opener.markup == "-" and ("\n" in source or _ENTRY_LABEL.match(source))
    if opener.type == "heading_open" and not underlined_entries:
        return Block("heading", line, source, level=int(opener.tag[1]))
    if not numbers:
        return Block("paragraph", line, source)
    number = numbers[-1] if before.type == "list_item_open" and before.info else None
    return Block("item", line, source, number=number, continues=before.type == "paragraph_close")


def _cells(tokens: list[Token], start: int, lines: list[str]) -> list[str]:
    cells = []
    index = start
    while tokens[index := index + 1].type != "tr_close":
        if tokens[index].type == "inline":
            cells.append(tokens[index].content)
    # Markdown drops cells beyond the header's, but a reader of the plain text sees them.
    row = lines[(tokens[start].map or [0])[0]].lstrip("> \t").strip().removeprefix("|")
    surplus = [cell.strip() for cell in re.split(r"(?<!\\)\|", row)[len(cells) :]]
    return cells + [cell for cell in surplus if cell]
