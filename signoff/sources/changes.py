"""What differs between two readings of a source."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from signoff.core.passages import pieces
from signoff.core.snapshot import Kind, Snapshot
from signoff.sources.feeds import entry_texts
from signoff.sources.noise import quota_moved, steady

_LONG_LINE = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
# Exact alignment takes a bit of memory for each pair of lines.
_MAX_EXACT_PAIRS = 400_000_000


class Line(NamedTuple):
    text: str
    # `old` stood in the earlier reading only, and `new` stands in the later one only.
    mark: Literal["", "new", "old"] = ""


def compare(old: Snapshot | None, new: Snapshot) -> list[Line]:
    """The new reading line by line, with the lines that it lost set where they stood."""
    if old is None:
        return [Line(text) for text in _lines(new.text)]
    if old.kind == new.kind == "feed":
        return list(_compare_feeds(old, new))
    return list(_compare(old.text, new.text, new.kind))


def _compare_feeds(old: Snapshot, new: Snapshot) -> Iterator[Line]:
    """Entries are matched by id. One that has dropped off the end, or come back, is not news."""
    before, seen = entry_texts(old), set(old.facts["seen"])
    for entry, text in entry_texts(new).items():
        if entry in seen:
            yield from _compare(before.get(entry, text), text, "feed")
        else:
            yield from (Line(line, "new") for line in _lines(text))


def _compare(old_text: str, new_text: str, kind: Kind) -> Iterator[Line]:
    old, new = _lines(old_text), _lines(new_text)
    if old == new:
        yield from map(Line, new)
        return
    old_at = new_at = 0
    for i, j in _matches(_keys(old, kind), _keys(new, kind)):
        if old[i] != new[j] and quota_moved(old[i], new[j]):
            continue
        yield from (Line(text, "old") for text in old[old_at:i])
        yield from (Line(text, "new") for text in new[new_at:j])
        yield Line(new[j])
        old_at, new_at = i + 1, j + 1
    yield from (Line(text, "old") for text in old[old_at:])
    yield from (Line(text, "new") for text in new[new_at:])


def _lines(text: str) -> list[str]:
    """A very long line goes by sentences, so that a small edit stays a small change."""
    return [
        piece
        for line in text.split("\n")
        for part in (_SENTENCE_END.split(line) if len(line) > _LONG_LINE else [line])
        for piece in pieces(part)
    ]


def _keys(lines: list[str], kind: Kind) -> list[str]:
    """What each line is compared by. In data, counts are the news; in a table, so are dates."""
    if kind == "table":
        return lines
    return [
        steady(" ".join(line.split()), above, counters=kind in ("page", "feed"))
        for above, line in pairwise(["", *lines])
    ]


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The positions of the lines that stayed, in order. Order matters: two prices can swap."""
    numbers = {key: number for number, key in enumerate(set(old) & set(new))}
    # Without the lines that only one side has, the two are mostly equal, which aligns at once.
    old_at = [i for i, key in enumerate(old) if key in numbers]
    new_at = [j for j, key in enumerate(new) if key in numbers]
    a, b = [numbers[old[i]] for i in old_at], [numbers[new[j]] for j in new_at]
    exact = len(a) * len(b) <= _MAX_EXACT_PAIRS
    edits = Indel.editops(a, b) if exact else Levenshtein.editops(a, b, score_hint=64)
    for block in edits.as_matching_blocks():
        for step in range(block.size):
            yield old_at[block.a + step], new_at[block.b + step]
