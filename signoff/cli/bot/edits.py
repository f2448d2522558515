"""Telling a report that its owner has edited and pasted from a note about it."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from telegram import MessageEntity

from signoff.core.draft import Draft
from signoff.core.errors import UserError

# An app cuts a text of over 4,096 characters into messages. All but the last are at least so long.
_SHORTEST_PIECE = 2000
_NEAR_THE_LIMIT = 4000
# Fewer words in a row are shared by chance.
_RUN_OF_WORDS = 3
_WORDS_COMPARED = 5000
_DELIMITERS = {"bold": "**", "italic": "*", "strikethrough": "~~", "code": "`"}


def is_edit(text: str, draft: str) -> bool:
    """False for a note. Raises where a wrong guess would send half a report, or pay for a round."""
    if not (lines := text.strip().splitlines()):
        return False
    first, last = (draft.strip().splitlines()[at] for at in (0, -1))
    opens_alike, ends_alike = _alike(lines[0], first), _alike(lines[-1], last)
    shared = _shared_words(text, draft)
    has_most = shared > len(_words(draft)) / 2
    titled = lines[0].startswith("# ")
    is_report = (opens_alike or titled) and (has_most or (titled and _has_sources(text)))
    is_long = len(text) >= _SHORTEST_PIECE
    if is_report and len(text) < _NEAR_THE_LIMIT and (ends_alike or not is_long):
        return True
    copied = shared > len(_words(text)) / 2
    is_piece = copied and (is_long or (ends_alike and len(draft) > _NEAR_THE_LIMIT))
    if is_report or has_most or is_piece:
        raise UserError(
            "That may be the report, a part of it or a note, so nothing was done.",
            "Send an edited report as a .md file, or a note without the report's text.",
        )
    return False


def as_typed(text: str, entities: Sequence[MessageEntity]) -> str:
    """Put back the Markdown that a Telegram app turns into formatting."""
    units = text.encode("utf-16-le")
    inserts: list[tuple[int, int, int, str]] = []
    for order, entity in enumerate(entities):
        start, end = 2 * entity.offset, 2 * (entity.offset + entity.length)
        if entity.type == "text_link":
            opener, closer = "[", f"]({entity.url})"
        elif entity.type == "pre" and end - start < len(units):
            opener, closer = f"```{entity.language or ''}\n", "\n```"
        else:
            opener = closer = _DELIMITERS.get(entity.type, "")
        inserts += [(start, 1, order, opener), (end, 0, -order, closer)]
    for at, _, _, markup in sorted(inserts, reverse=True):
        units = units[:at] + markup.encode("utf-16-le") + units[at:]
    return units.decode("utf-16-le")


def _words(text: str) -> list[str]:
    # Chinese, Japanese and Thai put no spaces between words, so each letter stands for one.
    unspaced = "\u0e00-\u0e7f\u3040-\u9fff"
    return re.findall(rf"[{unspaced}]|[^\W{unspaced}]+", text.casefold())[:_WORDS_COMPARED]


def _alike(line: str, other: str) -> bool:
    return SequenceMatcher(None, _words(line), _words(other)).ratio() > 0.7


def _shared_words(text: str, draft: str) -> int:
    matcher = SequenceMatcher(None, _words(text), _words(draft), autojunk=False)
    return sum(run.size for run in matcher.get_matching_blocks() if run.size >= _RUN_OF_WORDS)


def _has_sources(text: str) -> bool:
    return any(citation.quote for citation in Draft.parse(text).citations)
