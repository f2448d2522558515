"""The one configuration of Markdown under which a draft is read."""

import re

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.rules_block import StateBlock, reference, table
from markdown_it.rules_block.table import escapedSplit, getLine
from markdown_it.rules_inline import StateInline

# `[1]: URL` and `[^1]: URL` are source entries, and `[Discount]: 75%` is a sentence.
_DEFINITION = re.compile(r"\[(?!\d+\]|\^)[^\[\]]{1,999}\]:\s*<?(?:https?|file|tool|mailto):", re.I)
_URL_AFTER_SCHEME = re.compile(r"://[^\s<>\[\]`\\]*[^\s<>\[\]`\\*_~.,;:)]")
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_MAX_NESTING = 40


class _Markdown(MarkdownIt):
    """Keeps every address as it was typed."""

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link

    def validateLink(self, url: str) -> bool:
        return True


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Keeps the text of a link's definition, which is shown if no link uses it."""
    defines_link = _DEFINITION.match(state.src, state.bMarks[start] + state.tShift[start])
    if not defines_link or not reference(state, start, end, silent):
        return False
    if not silent:
        state.tokens[-1].content = "\n".join(getLine(state, n) for n in range(start, state.line))
    return True


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Gives each row all of its cells, since markdown-it drops those beyond the header's."""
    first = len(state.tokens)
    found = table(state, start, end, silent)
    for token in state.tokens[first:]:
        if token.type == "tr_open" and token.map:
            token.content = getLine(state, token.map[0]).strip()
            cells = escapedSplit(token.content.removeprefix("|"))
            token.meta["cells"] = [cell.strip() for cell in cells]
    return found


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """markdown-it drops what is nested past its limit, so take such a line as it stands."""
    if state.level < _MAX_NESTING - 4:
        return False
    token = state.push("inline", "", 0)
    token.content, token.map = state.getLines(start, start + 1, 0, False), [start, start + 1]
    state.line = start + 1
    return True


def _bare_url(state: StateInline, silent: bool) -> bool:
    """Keeps an address whole, so that its underscores and stars are not read as emphasis."""
    if silent or not (url := _URL_AFTER_SCHEME.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += unescapeAll(url[0])
    state.pos = url.end()
    return True


def _br(state: StateInline, silent: bool) -> bool:
    if not (tag := _LINE_BREAK.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("br", "br", 0)
    state.pos = tag.end()
    return True


# Any other HTML stays text, so it is shown and checked like any other.
MARKDOWN = _Markdown(
    "commonmark",
    {"html": False, "maxNesting": _MAX_NESTING, "inline_definitions": True, "store_labels": True},
)
MARKDOWN.enable(["table", "strikethrough"])
MARKDOWN.block.ruler.at("reference", _definition)
MARKDOWN.block.ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
MARKDOWN.block.ruler.before("table", "too_deep", _too_deep)
MARKDOWN.inline.ruler.before("emphasis", "bare_url", _bare_url)
MARKDOWN.inline.ruler.before("autolink", "br", _br)
# Rules are compiled on first use, which is not safe across threads.
MARKDOWN.parse("*warm*")
