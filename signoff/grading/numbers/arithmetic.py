"""Figures worked out from other figures in the same claim.

Every result that is allowed is one more number that a wrong figure could hit by chance. So a figure
passes if it is the plain result that its wording points to, or if it is any result at all and too
exact for that to be chance.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from math import ceil, floor

from signoff.grading.numbers import cues
from signoff.grading.numbers.expressions import (
    Term,
    combined,
    comparable,
    in_unit_of,
    per,
    same_kind,
    scaled,
    totals,
    wholes,
)
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.vocabulary import TIMES

_NEAREST = 4
_MOST_TERMS = 8
# Characters on each side of a figure within which a word is surely said of it.
_BESIDE = 18
# The share of the numbers around a figure that may pass with no help from the wording.
_MOST_CHANCE = 0.025
_AROUND = 1.5

Result = tuple[float, Sequence[Figure]]


@dataclass(frozen=True)
class Sum:
    """One attempt to work a figure out."""

    target: Figure
    # The claim, in which the target and the operands stand.
    text: str
    known: Sequence[Figure]
    # In a table, the header of the target's column.
    column: str = ""

    def operands(self) -> Sequence[Figure] | None:
        """What the target can be worked out from, if anything."""
        for value, used in self._as_worded():
            if self._is(value):
                return used
        if self._chance(1) > _MOST_CHANCE:
            return None
        near: dict[float, Sequence[Figure]] = {}
        low, high = self.target.value / _AROUND, self.target.value * _AROUND
        for results in self._however_worded():
            near = {round(v, 9): used for v, used in results if low < v < high} | near
            if self._chance(len(near)) > _MOST_CHANCE:
                break
            if hit := next((used for value, used in near.items() if self._is(value)), None):
                return hit
        return None

    def _chance(self, results: int) -> float:
        """How likely a wrong figure of this size and precision is to hit one of so many results."""
        low, high = self.target.spans[0]
        around = self.target.value * (_AROUND - 1 / _AROUND)
        # Round inputs give round results, which a round guess is likelier to hit.
        zeros = len(digits := f"{self.target.value:.0f}") - len(digits.rstrip("0"))
        width = max(high - low, 10 ** (zeros - 1) if zeros > 2 else 0)
        return results * width / around if around else 1

    def _as_worded(self) -> Iterator[Result]:
        if self.target.kinds == TIMES:
            yield from ((high / low, used) for low, high, used in self._pairs(_NEAREST))
            return
        yield from self._sums()
        if self.target.percent:
            yield from self._percentages()
        else:
            yield from self._products()
            yield from self._break_even()

    def _however_worded(self) -> Iterator[Iterable[Result]]:
        """Ever longer workings, the simplest first."""
        relative = self.target.percent or self.target.kinds == TIMES
        if not self.target.money:
            yield self._relative(self._pairs(_MOST_TERMS))
        amounts, factors = self._amounts(_MOST_TERMS - 2), self._factors()
        sums, products = combined(amounts), scaled(amounts, factors, self._period)
        yield self._results(sums + products)
        if relative:
            prices = [Term.of(f) for f in self._nearest([f for f in self.known if f.money], 2)]
            terms = prices + scaled(prices, [f for f in factors if not f.percent], "")
            yield self._relative(
                (min(a.value, b.value), max(a.value, b.value), a.used + b.used)
                for a, b in comparable(terms)
            )
            return
        yield self._results([*totals(amounts), *wholes(amounts, factors)])
        nearest = amounts[:_NEAREST]
        fees = scaled(nearest, [factor for factor in factors if factor.percent], "")
        yield self._results(combined(nearest + fees))
        yield self._results(scaled(sums, factors, self._period))
        yield self._results(scaled(products, factors, self._period))
        yield self._results(combined(nearest + scaled(nearest, factors, self._period)))

    def _relative(self, pairs: Iterable[tuple[float, float, Sequence[Figure]]]) -> Iterator[Result]:
        up, down = self._says(cues.UP, _BESIDE), self._says(cues.DOWN, _BESIDE)
        for low, high, used in (pair for pair in pairs if pair[0] > 0):
            if not self.target.percent:
                yield high / low, used
                continue
            if up or not down:
                yield 100 * (high - low) / low, used
            if down or not up:
                yield 100 * (high - low) / high, used
            if not (up or down):
                yield 100 * low / high, used

    def _is(self, value: float) -> bool:
        if self.target.counts_things and not self.target.hedge and self.target.value < 10:
            return self.target.same_number(Figure.exactly(value))
        return value > 0 and self.target.rounds(value)

    def _sums(self) -> Iterator[Result]:
        alike = self._nearest([f for f in self._alike if self._in_period(f.period)], _MOST_TERMS)
        total, change = self._says(cues.TOTAL), self._says(cues.CHANGE)
        for a, b in combinations(alike[: _NEAREST if total or change else 2], 2):
            if total or not change:
                yield self._own(a) + self._own(b), (a, b)
            if change or not total:
                yield abs(self._own(a) - self._own(b)), (a, b)
        if change:
            in_order = sorted(alike, key=lambda figure: figure.start)
            for a, b in pairwise(in_order):
                if cues.PAIRED.fullmatch(self.text, a.end, b.start):
                    yield abs(self._own(a) - self._own(b)), (a, b)
        before = sorted((f for f in alike if f.start < self.target.start), key=lambda f: -f.start)
        after = [f for f in alike if f.start > self.target.start]
        for run in [side[:n] for side in (before, after) for n in range(2, len(side) + 1)]:
            if total:
                yield sum(map(self._own, run)), run
            if self._says(cues.AVERAGE):
                yield sum(map(self._own, run)) / len(run), run

    def _percentages(self) -> Iterator[Result]:
        up, down = self._says(cues.UP, _BESIDE), self._says(cues.DOWN, _BESIDE)
        share = self._says(cues.SHARE, 6) and not self.text.startswith(" off", self.target.end)
        shares = self._nearest(self._alike, 2)
        if shares and (share or self._says(cues.REST)):
            yield 100 - self._own(shares[0]), shares[:1]
        if share and len(shares) == 2:
            yield self._own(shares[0]) * self._own(shares[1]) / 100, shares
        if not (up or down or share):
            up, down = self._says(cues.UP), self._says(cues.DOWN)
        for low, high, used in self._pairs(_NEAREST if up or down or share else 2):
            if up or not (down or share):
                yield 100 * (high - low) / low, used
            if down or not (up or share):
                yield 100 * (high - low) / high, used
            first, second = sorted(used, key=lambda figure: figure.start)
            part_of = cues.PART_OF.fullmatch(self.text, first.end, second.start)
            if not first.percent and (share or part_of or not (up or down)):
                yield 100 * low / high, used
            # "Up $10 to $59" and "$40 off, now $80" give the change itself as an operand.
            if (up or down) and any(self._is_a_change(figure) for figure in used):
                yield 100 * low / high, used
                yield 100 * low / (high - low if up else high + low), used

    def _break_even(self) -> Iterator[Result]:
        """How many of one price make another: a $100 pass pays for itself in 4 visits at $30."""
        if not self.target.money and self._says(cues.BREAK_EVEN):
            prices = self._nearest([f for f in self.known if f.money and f.value], 2)
            if len(prices) == 2:
                low, high = sorted(price.value for price in prices)
                yield from ((whole(high / low), prices) for whole in (floor, ceil))

    def _products(self) -> Iterator[Result]:
        amounts = self._amounts(_NEAREST - 1)
        # A count divides only where the wording says "each".
        each = self._says(cues.EACH, 20) or self.target.period
        for term in scaled(amounts, self._factors(), self._period):
            base, factor = term.used[0], term.used[-1]
            plain = factor.percent or factor is base or each or term.value > base.value * base.size
            if plain and (factor is base or self._with(factor)):
                # Seats times a monthly price are often given for a year.
                restated = scaled([term], [], self.target.period) if term.period else []
                yield from self._results([term, *restated])
        if self._says(cues.CHANGE):
            gaps = combined(amounts[:2])[1:]
            yield from self._results(scaled(gaps, self._factors()[:1], self._period))

    def _results(self, terms: Iterable[Term]) -> Iterator[Result]:
        size = self.target.size
        return ((term.value / size, term.used) for term in terms if self._in_period(term.period))

    def _in_period(self, period: str) -> bool:
        return not (period and self.target.period) or period == self.target.period

    @cached_property
    def _period(self) -> str:
        """The period that a price may have been restated for."""
        if self.target.period or not self.target.money:
            return self.target.period
        return "year" if self._says(cues.YEARLY) else "month" if self._says(cues.MONTHLY) else ""

    @cached_property
    def _alike(self) -> list[Figure]:
        """The operands that are, or may be, in the target's unit."""
        in_unit = (in_unit_of(self.target, figure) for figure in self.known)
        return [figure for figure in in_unit if same_kind(figure, self.target)]

    def _amounts(self, count: int) -> list[Term]:
        return [Term.of(figure) for figure in self._nearest(self._alike, count)]

    def _factors(self) -> list[Figure]:
        usable = [f for f in self.known if not f.money and f.value > (0 if f.percent else 1)]
        return self._nearest([f for f in usable if not f.percent or self._with(f)], _NEAREST - 1)

    def _with(self, figure: Figure) -> bool:
        """Whether it is in the target's sentence."""
        start, end = sorted((figure.start, self.target.start))
        return not cues.FULL_STOP.search(self.text, start, end)

    def _pairs(self, nearest: int) -> Iterator[tuple[float, float, Sequence[Figure]]]:
        """Comparable operands, the lower value first."""
        paired = [f for f in self.known if any(g is not f and same_kind(f, g) for g in self.known)]
        for first, second in combinations(self._nearest(paired, nearest), 2):
            a, b = in_unit_of(second, first), in_unit_of(first, second)
            scale = per(b.period, a.period) if a.period and b.period else 1
            low, high = sorted((a.value * a.size, b.value * b.size * scale))
            if same_kind(a, b) and 0 < low < high:
                yield low, high, (a, b)

    def _is_a_change(self, figure: Figure) -> bool:
        before = self.text[max(figure.start - 8, 0) : figure.start]
        after = self.text[figure.end : figure.end + 10]
        return bool(
            re.search(r"(?:up|down|by|rose|fell|saves?|[+-]) ?\Z", before)
            or re.match(" (?:off|more|less|rise|increase|cut|discount|saving)", after)
        )

    def _own(self, figure: Figure) -> float:
        """Its value in the target's unit."""
        return figure.value * figure.size / self.target.size

    def _nearest(self, figures: Sequence[Figure], count: int) -> list[Figure]:
        return sorted(figures, key=lambda figure: abs(figure.start - self.target.start))[:count]

    def _says(self, cue: re.Pattern[str], reach: int = 60) -> bool:
        """In a table, the figure's own cell and its header speak for it, and no other cell."""
        start, end = max(self.target.start - reach, 0), self.target.end + reach
        if self.column:
            start = max(start, self.text.rfind(" | ", 0, self.target.start))
            end = min(end, f"{self.text} | ".find(" | ", self.target.end))
        return bool(cue.search(self.text, start, end) or cue.search(self.column.lower()))
