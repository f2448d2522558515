"""What differs between two readings of a source."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import cache, partial
from itertools import chain, pairwise
from typing import Literal, NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from signoff.core.document import Document
from signoff.core.folding import squeeze
from signoff.core.passages import pieces
from signoff.core.snapshot import Kind, Snapshot
from signoff.core.views import COLLAPSED, UNSURE, shown, unmarked
from signoff.sources.feeds import entry_texts
from signoff.sources.noise import quota_moved, steady

_LONG_LINE = 1000
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
# Exact alignment takes a bit of memory for each pair of lines.
_MAX_EXACT_PAIRS = 400_000_000
# Beyond that, it takes time for each line and each edit.
_MAX_EXACT_EDITS = 4000
_MAX_LIKENESSES = 100_000

# `old` stood in the earlier reading only, and `new` stands in the later one only.
LineState = Literal["", "new", "old"]


class Line(NamedTuple):
    text: str
    mark: LineState = ""
    # What stood before it in the text: a line break, unless it is a later part of a long line.
    glue: str = "\n"
    # Where in the later reading's document it is from.
    block: int | None = None


def compare(old: Snapshot | None, new: Snapshot) -> list[Line]:
    """The new reading line by line, with the lines that it lost set where they stood."""
    if old is None or _same_table(old, new):
        return _shown_lines(new.document)
    if old.kind == new.kind == "feed":
        return list(_compare_feeds(old, new))
    lines = _shown_lines(new.document)
    if "flat_text" in new.facts and "structured" not in old.facts:
        flat = _compare(_lines(old.text), _lines(new.facts["flat_text"]), new.kind)
        return list(_marked_like(lines, list(flat)))
    return list(_compare(_shown_lines(old.document), lines, new.kind))


def _marked_like(lines: list[Line], flat: list[Line]) -> Iterator[Line]:
    """The marks of a comparison of flat texts, carried over to the same page's own lines."""
    # Only a line that has stayed can tie the two together.
    keys = ["" if line.mark else squeeze(line.text) for line in flat]
    own = [squeeze(unmarked(line.text)) or " " for line in lines]
    flat_at = own_at = 0
    for i, j in (*_matches(keys, own), (len(flat), len(lines))):
        between = flat[flat_at:i]
        yield from (line for line in between if line.mark == "old")
        new = _newer(own[own_at:j], between)
        for at, line in enumerate(lines[own_at:j]):
            yield line._replace(mark="new") if at in new else line
        yield from lines[j : j + 1]
        flat_at, own_at = i + 1, j + 1


def _same_table(old: Snapshot, new: Snapshot) -> bool:
    """By its cells, names and broken rules, however its profile is worded."""
    if not old.kind == new.kind == "table" or "digest" not in old.facts:
        return False
    before, now = (
        (f["digest"], list(f["profile"]["columns"]), [rule["text"] for rule in f["broken_rules"]])
        for f in (old.facts, new.facts)
    )
    return before == now


def _newer(own: list[str], flat: list[Line]) -> Container[int]:
    """Which of these lines are more like a new flat line than like one that stayed."""
    new, stayed = ([squeeze(ln.text) for ln in flat if ln.mark == mark] for mark in ("new", ""))
    if not new:
        return ()
    everything = range(len(own))
    if len(own) * len(flat) > _MAX_LIKENESSES:
        return everything

    def likeness(text: str, others: list[str]) -> float:
        return max((Indel.normalized_similarity(text, other) for other in others), default=0)

    closer = {
        at for at in everything if likeness(own[at], new) > max(likeness(own[at], stayed), 0.4)
    }
    return closer or everything


def _compare_feeds(old: Snapshot, new: Snapshot) -> Iterator[Line]:
    """Entries are matched by id. One that has dropped off the end, or come back, is not news."""
    before, seen = entry_texts(old), set(old.facts["seen"])
    was_flat = "flat_text" in new.facts and "structured" not in old.facts
    flat = entry_texts(new, new.facts["flat_text"]) if was_flat else {}
    for entry, text in entry_texts(new).items():
        if entry in flat and entry in before:
            # The day that leads an entry is now read rightly from more spellings.
            then = _lines(f"{text.partition(' ')[0]} {before[entry].partition(' ')[2]}")
            yield from _marked_like(_lines(text), list(_compare(then, _lines(flat[entry]), "feed")))
        elif entry in seen:
            yield from _compare(_lines(before.get(entry, text)), _lines(text), "feed")
        else:
            yield from _marked(_lines(text), "new")


def _compare(old: list[Line], new: list[Line], kind: Kind) -> Iterator[Line]:
    if old == new:
        yield from new
        return
    # In data, counts are the news; in a table's profile, so are dates.
    key = cache(partial(steady, counters=kind in ("page", "feed")))
    old_keys, new_keys = (
        [
            line.text if kind == "table" else key(_meaning(line.text), above.text)
            for above, line in pairwise([Line(""), *lines])
        ]
        for lines in (old, new)
    )
    old_at = new_at = 0
    for i, j in _matches(old_keys, new_keys):
        if old[i].text != new[j].text and quota_moved(old[i].text, new[j].text):
            continue
        yield from _marked(old[old_at:i], "old") + _marked(new[new_at:j], "new") + [new[j]]
        old_at, new_at = i + 1, j + 1
    yield from _marked(old[old_at:], "old") + _marked(new[new_at:], "new")


def _marked(lines: list[Line], mark: LineState) -> list[Line]:
    return [Line(line.text, mark, block=line.block if mark == "new" else None) for line in lines]


def _meaning(text: str) -> str:
    """To be struck out is a change. To be folded away, or harder to read, is not."""
    return " ".join(text.removeprefix(COLLAPSED).replace(UNSURE, "").split())


def _shown_lines(document: Document) -> list[Line]:
    return [line for at, block in enumerate(document.blocks) for line in _lines(shown(block), at)]


def _lines(text: str, block: int | None = None) -> list[Line]:
    """A very long line goes by sentences, so that a small edit stays a small change."""
    lines = []
    for line in text.split("\n"):
        parts = _SENTENCE_END.split(line) if len(line) > _LONG_LINE else [line]
        end = 0
        for piece in chain.from_iterable(map(pieces, parts)):
            start = line.index(piece, end)
            lines.append(Line(piece, glue=line[end:start] if end else "\n", block=block))
            end = start + len(piece)
    return lines


def _matches(old: list[str], new: list[str]) -> Iterator[tuple[int, int]]:
    """The positions of the lines that stayed, in order. Order matters: two prices can swap."""
    numbers = {key: number for number, key in enumerate(set(old) & set(new))}
    # Without the lines that only one side has, the two are mostly equal, which aligns at once.
    old_at = [i for i, key in enumerate(old) if key in numbers]
    new_at = [j for j, key in enumerate(new) if key in numbers]
    a, b = [numbers[old[i]] for i in old_at], [numbers[new[j]] for j in new_at]
    return ((old_at[i], new_at[j]) for i, j in _aligned(a, b))


def _aligned(a: list[int], b: list[int]) -> Iterable[tuple[int, int]]:
    if len(a) * len(b) <= _MAX_EXACT_PAIRS:
        edits = Indel.editops(a, b)
    elif Levenshtein.distance(a, b, score_cutoff=_MAX_EXACT_EDITS) <= _MAX_EXACT_EDITS:
        edits = Levenshtein.editops(a, b, score_hint=64)
    else:
        return _in_rising_order(a, b)
    blocks = edits.as_matching_blocks()
    return ((block.a + step, block.b + step) for block in blocks for step in range(block.size))


def _in_rising_order(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """Pairs each line with its next copy, and keeps the most pairs that do not cross.

    That is exact unless lines repeat, and then it finds too much changed, never too little.
    """
    places: defaultdict[int, list[int]] = defaultdict(list)
    for j in reversed(range(len(b))):
        places[b[j]].append(j)
    pairs = {places[line].pop(): i for i, line in enumerate(a) if places[line]}
    # For each length, the least place in `b` at which a rising run of that length ends.
    ends: list[int] = []
    before: dict[int, int] = {}
    for j in pairs:
        length = bisect_left(ends, j)
        before[j] = ends[length - 1] if length else -1
        ends[length : length + 1] = [j]
    run, j = [], ends[-1]
    while j >= 0:
        run.append((pairs[j], j))
        j = before[j]
    return run[::-1]
