"""Which line that went has become which line that came."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Indel

from signoff.core.views import unmarked
from signoff.sources.changes.lines import Line
from signoff.sources.changes.tokens import shape

# Lines that share less of their words than this are two lines, not one that was edited.
ALIKE = 0.6
_MAX_CANDIDATES = 2500


@dataclass(frozen=True, eq=False)
class Marked:
    line: Line
    # Its place among the compared lines, and that of the last unmarked line above it.
    index: int
    gap: int
    subject: tuple[str, ...]

    @property
    def is_named(self) -> bool:
        """Its subject tells it from its like wherever it stands."""
        block = self.line.block
        return bool(block.card or (block.cells and block.cells[-1].row_headers))


Pair = tuple[Marked | None, Marked | None]
_Key = Callable[[Marked], Hashable]


def likeness(old: str, new: str) -> float:
    return Indel.normalized_similarity(shape(old), shape(new))


def paired(marked: list[Marked]) -> list[Pair]:
    """Surest pairs first, and each line in one pair. A line that has no other stands alone."""
    free = dict.fromkeys(marked)
    pairs: list[Pair] = []

    def groups(key: _Key) -> Iterator[tuple[list[Marked], list[Marked]]]:
        found: defaultdict[Hashable, tuple[list[Marked], list[Marked]]]
        found = defaultdict(lambda: ([], []))
        for one in free:
            if (name := key(one)) is not None:
                found[name][one.line.mark == "new"].append(one)
        return iter(found.values())

    def take(old: Marked, new: Marked) -> None:
        if old in free and new in free:
            del free[old], free[new]
            pairs.append((old, new))

    def in_order(key: _Key) -> None:
        for olds, news in groups(key):
            for old, new in zip(olds, news, strict=True) if len(olds) == len(news) else ():
                take(old, new)

    in_order(lambda m: (m.subject, unmarked(m.line.meaning)))
    in_order(lambda m: (m.gap, m.subject, shape(m.line.meaning)))
    in_order(lambda m: (m.subject, shape(m.line.meaning)) if m.is_named else None)
    in_order(lambda m: m.subject if m.is_named and m.line.block.cells else None)
    for olds, news in groups(lambda m: m.gap):
        for old, new in _most_alike(olds, news):
            take(old, new)
    in_order(lambda m: m.line.meaning)
    in_order(lambda m: (m.gap, m.subject))
    pairs += [(one, None) if one.line.mark == "old" else (None, one) for one in free]
    return sorted(pairs, key=lambda pair: max(one.index for one in pair if one))


def _most_alike(olds: list[Marked], news: list[Marked]) -> list[tuple[Marked, Marked]]:
    if len(olds) * len(news) > _MAX_CANDIDATES:
        return []

    def score(pair: tuple[Marked, Marked]) -> tuple[bool, float]:
        old, new = pair
        return old.subject == new.subject, Indel.normalized_similarity(old.line.text, new.line.text)

    alike = [
        (old, new)
        for old in olds
        for new in news
        if likeness(old.line.meaning, new.line.meaning) >= ALIKE
        # Two plans' prices are alike, and neither has become the other.
        and (old.subject == new.subject or not old.is_named or len(olds) == len(news))
    ]
    return sorted(alike, key=score, reverse=True)
