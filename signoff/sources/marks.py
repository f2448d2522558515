"""Compared lines as text, with what came and what went marked."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from signoff.sources.changes.lines import Line

ABOUT_MARKS = (
    "Lines marked [new] have appeared since the last report, and lines marked [was] have gone. "
    "A mark on a line of its own holds until [/new] or [/was]. "
    "A [was] line is from its source's `earlier` address."
)

_WORDS = {"new": "new", "old": "was"}
# In a table or a menu, a mark on every line would be as long as the text.
_FEWEST_TO_SHARE = 3
# So that no line is far from the mark that says whether it still holds.
_SHARED_CHARACTERS = 1000


def marked_text(lines: list[Line]) -> str:
    """A marked line stands alone. The other parts of a long line are put together again."""
    parts: list[str] = []
    for mark, run in groupby(lines, lambda line: line.mark):
        if mark:
            parts += (_marked(_WORDS[mark], texts) for texts in _within_reach(run))
        else:
            parts.append(joined(run))
    return "\n".join(parts)


def joined(lines: Iterable[Line]) -> str:
    return "".join(line.glue + line.text for line in lines).lstrip()


def _within_reach(run: Iterator[Line]) -> list[list[str]]:
    groups: list[list[str]] = []
    room = 0
    for line in run:
        if not groups or len(line.text) > room:
            groups.append([])
            room = _SHARED_CHARACTERS
        groups[-1].append(line.text)
        room -= len(line.text) + 1
    return groups


def _marked(word: str, texts: list[str]) -> str:
    if len(texts) < _FEWEST_TO_SHARE:
        return "\n".join(f"[{word}] {text}" for text in texts)
    return "\n".join([f"[{word}]", *texts, f"[/{word}]"])
