"""The steps of arithmetic on figures, with their units and periods."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

from signoff.grading.numbers.figure import Figure

_PER_YEAR = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}
_IN_BASE_UNIT = {
    "time": {"minute": 60, "hour": 3_600, "day": 86_400, "week": 604_800},
    "months": {"month": 1, "quarter": 3, "year": 12},
}


class Term(NamedTuple):
    # In its kind's base unit.
    value: float
    period: str
    # The amount that it starts from comes first.
    used: tuple[Figure, ...]

    @classmethod
    def of(cls, figure: Figure) -> "Term":
        return cls(figure.value * figure.size, figure.period, (figure,))


def per(period: str, wanted: str) -> float:
    """The factor from one period to another, or 0 where there is no agreed one."""
    if period == wanted:
        return 1
    return _PER_YEAR[period] / _PER_YEAR[wanted] if {period, wanted} <= set(_PER_YEAR) else 0


def scaled(terms: Sequence[Term], factors: Sequence[Figure], period: str) -> list[Term]:
    """Each term times or over each factor, and restated for that period."""
    results = []
    for term in terms:
        for factor in factors:
            if not any(factor.start == used.start for used in term.used):
                results += [
                    Term(term.value * by, left, (*term.used, factor))
                    for by, left in _multipliers(factor, term.period)
                ]
        for start in [term.period] if term.period else ["month", "year"]:
            if start != period and (by := per(start, period)):
                results.append(Term(term.value * by, period, term.used))
            if (start, period) == ("month", "day"):
                results.append(Term(term.value / 30, period, term.used))
    return results


def combined(terms: Sequence[Term]) -> list[Term]:
    """The sum and the difference of each two terms."""
    return [
        Term(value, a.period or b.period, a.used + b.used)
        for a, b in comparable(terms)
        for value in (a.value + b.value, abs(a.value - b.value))
    ]


def totals(amounts: Sequence[Term]) -> Iterator[Term]:
    """The sum and the mean of three or more amounts that stand in a row."""
    in_order = sorted(amounts, key=lambda term: term.used[0].start)
    for first, last in combinations(range(len(in_order) + 1), 2):
        if len(run := in_order[first:last]) > 2:
            total, used = sum(term.value for term in run), tuple(term.used[0] for term in run)
            yield from (Term(value, run[0].period, used) for value in (total, total / len(run)))


def wholes(amounts: Sequence[Term], factors: Sequence[Figure]) -> Iterator[Term]:
    """What each amount is a percentage of, or was before a change by that percentage."""
    for term, factor in product(amounts, (factor for factor in factors if factor.percent)):
        for by, period in _multipliers(factor, term.period):
            if by:
                yield Term(term.value / by, period, (*term.used, factor))


def comparable(terms: Sequence[Term]) -> Iterator[tuple[Term, Term]]:
    """Each two terms for the same period that are made from different figures."""
    for a, b in combinations(terms, 2):
        same_period = a.period == b.period or not (a.period and b.period)
        if same_period and a.used[0] is not b.used[0] and a.used[-1] is not b.used[-1]:
            yield a, b


def in_unit_of(other: Figure, figure: Figure) -> Figure:
    """The 7.6 of "fell 0.3 MB, from 7.6" is in MB. Money and percentages have to be marked."""
    if figure.kinds or not other.kinds:
        return figure
    bare = not (figure.noun or other.money or other.percent)
    takes_it = bare or other.kinds & figure.open_to
    return replace(figure, kinds=other.kinds, size=other.size) if takes_it else figure


def same_kind(first: Figure, second: Figure) -> bool:
    a, b = in_unit_of(second, first), in_unit_of(first, second)
    return bool(a.kinds & b.kinds) or not (a.kinds or b.kinds)


def _multipliers(factor: Figure, period: str) -> list[tuple[float, str]]:
    """What the factor may multiply an amount by, and the period that the result is for."""
    if factor.percent:
        share = factor.value / 100
        return [(by, period) for by in (share, 1 - share, 1 + share)]
    left = factor.period or period
    ways = [(factor.value, left), (1 / factor.value, period)]
    for kind in factor.kinds & _IN_BASE_UNIT.keys():
        # Two years of a monthly price are 24 payments.
        if length := _IN_BASE_UNIT[kind].get(period or "month"):
            return [(factor.value * factor.size / length, factor.period), *([] if period else ways)]
    if factor.value >= 10_000:  # Such quantities are priced by the thousand.
        ways.append((factor.value / 1_000, left))
    return ways
