"""A page may set its table out twice, once for phones. What changed in both is one change."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from signoff.core.change import WITHIN
from signoff.sources.changes.difference import Difference

# A difference is held against at most so many with the same values.
_MOST_ALIKE = 200


def once_each(found: Sequence[Difference]) -> list[Difference]:
    """The first copy stays, and accounts for the lines of the others."""
    kept: list[Difference] = []
    alike: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
    for one in found:
        group = alike[one.kind, one.was, one.now] if one.is_set_out else []
        earlier = (at for at in group[:_MOST_ALIKE] if _is_copy(kept[at], one))
        if (first := next(earlier, None)) is None:
            group.append(len(kept))
            kept.append(one)
        else:
            kept[first] = replace(kept[first], lines=kept[first].lines + one.lines)
    return kept


def _is_copy(first: Difference, second: Difference) -> bool:
    """The same row and column, in either order, under no heading that tells the two apart."""
    fewer, more = sorted((set(one.subject.split(WITHIN)) for one in (first, second)), key=len)
    return len(fewer) > 1 and fewer <= more and not set(first.lines) & set(second.lines)
