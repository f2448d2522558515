"""Which lines of two texts have stayed, in order."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from rapidfuzz.distance import Indel, Levenshtein

# Exact alignment takes a bit of memory for each pair of lines.
_MAX_EXACT_PAIRS = 400_000_000
# Beyond that, it takes time for each line and each edit.
_MAX_EXACT_EDITS = 4000


def matches(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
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
