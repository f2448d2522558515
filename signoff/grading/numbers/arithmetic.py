"""Figures worked out from other figures in the same claim.

Every result that is allowed is one more number that a wrong figure could hit by chance. So the
operands must be near and of fitting kinds, and the wording decides which operations are tried.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from math import ceil, floor

from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.vocabulary import TIMES

_NEAREST = 4
_MOST_TERMS = 8
_PER_YEAR = {"day": 365, "week": 52, "month": 12, "quarter": 4, "year": 1}


def _cue(stems: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{stems})", re.I)


_UP = _cue(
    r"up\b(?! to)|ris|rose|rais|increas|more\b|higher|above|gr[eo]w|jump|hike|gain|premium\b|\+"
    r"|markup|dearer|pricier|larger|bigger|uplift|extra"
)
_DOWN = _cue(
    r"down\b|fall|fell|drop|decreas|declin|less\b|lower|below|cut|sav|discount|off\b|cheaper"
    r"|reduc|fewer|smaller|undercut|markdown|shr[aiu]nk|-\d"
)
_CHANGE = _cue(
    rf"{_UP.pattern}|{_DOWN.pattern}"
    r"|gap|differen|apart|spread|chang|remain|lea[vd]|rest\b"
)
_TOTAL = _cue(r"total|sum\b|combin|together|both|all\b|overall|add|plus|bring|comes? to|=|\+")
_AVERAGE = _cue(r"average|mean\b|midpoint")
_EACH = _cue(r"per\b|each|apiece|average|/|an? (?:seat|user|head|person|unit|ounce|hour|day|gig)")
_YEARLY = _cue(r"year|annu|yr\b|arr\b|12\b|twelve")
_MONTHLY = _cue(r"month|mo\b|mrr\b|12\b")
_BREAK_EVEN = _cue(r"pays? (?:for it|off|back)|breaks?.even|equ[ai]|worth|buys|same as")
_SHARE = _cue(r"of\b|share|rate|\(")
_SUPPOSED = re.compile(
    r"(?:\b(?:for|an?|of|at|so|if|over|times|across|with|assuming|say|(?:you|we) \w+)"
    r"|[x×*:(.;]|^) ?\Z",
    re.I,
)
_MULTIPLIER = re.compile(
    r"[ -](?:seat|user|person|people|staff|licen[cs]e|member|location|employee|device|unit)"
    r"| ?[x×*=]"
)
_WOULD_COST = re.compile(r"(?: \w+)? (?:would|will|costs?|comes? to|runs?|totals?)\b")
_SAMPLE_AMOUNT = re.compile(r" (?:sale|invoice|order|payment|transaction|purchase|budget|bill)\b")
_PART_OF = re.compile(r" (?:\w+ )?(?:out )?of (?:its |their |the |all )?")


@dataclass(frozen=True)
class Sum:
    """One attempt to work a figure out."""

    target: Figure
    # The claim, in which the target and the operands stand.
    text: str
    known: Sequence[Figure]

    def operands(self) -> Sequence[Figure] | None:
        """What the target can be worked out from, if anything."""
        if self.target.percent:
            results = (*self._percentages(), *self._sums())
        elif self.target.kinds == TIMES:
            results = (*self._ratios(),)
        else:
            results = (
                *self._sums(),
                *self._products(),
                *self._other_periods(),
                *self._break_even(),
            )
        return next((used for value, used in results if self._is(value)), None)

    def _is(self, value: float) -> bool:
        if self.target.counts_things and not self.target.hedge and self.target.value < 10:
            return self.target.same_number(Figure.exactly(value))
        return value > 0 and self.target.rounds(value)

    def _sums(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        alike = self._nearest([f for f in self.known if _addable(f, self.target)], _MOST_TERMS)
        total, change = self._says(_TOTAL), self._says(_CHANGE)
        for a, b in combinations(alike[: _NEAREST if total or change else 2], 2):
            if total or not change:
                yield self._own(a) + self._own(b), (a, b)
            if change or not total:
                yield abs(self._own(a) - self._own(b)), (a, b)
        before = sorted((f for f in alike if f.start < self.target.start), key=lambda f: -f.start)
        after = [f for f in alike if f.start > self.target.start]
        for run in [side[:n] for side in (before, after) for n in range(2, len(side) + 1)]:
            if total:
                yield sum(map(self._own, run)), run
            if self._says(_AVERAGE):
                yield sum(map(self._own, run)) / len(run), run
        if self.target.percent and alike and self._says(_cue(r"remain|rest\b|other|leav")):
            yield 100 - self._own(alike[0]), alike[:1]

    def _percentages(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        up, down = self._says(_UP, 18), self._says(_DOWN, 18)
        share = self._says(_SHARE, 6) and not self.text.startswith(" off", self.target.end)
        if not (up or down or share):
            up, down = self._says(_UP), self._says(_DOWN)
        for low, high, used in self._pairs(_NEAREST if up or down or share else 2):
            if up or not (down or share):
                yield 100 * (high - low) / low, used
            if down or not (up or share):
                yield 100 * (high - low) / high, used
            first, second = sorted(used, key=lambda figure: figure.start)
            part_of = _PART_OF.fullmatch(self.text, first.end, second.start)
            if not first.percent and (share or part_of or not (up or down)):
                yield 100 * low / high, used
            # "Up $10 to $59" and "$40 off, now $80" give the change itself as an operand.
            if (up or down) and any(self._is_a_change(figure) for figure in used):
                yield 100 * low / high, used
                yield 100 * low / (high - low if up else high + low), used

    def _ratios(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        return ((high / low, used) for low, high, used in self._pairs(_NEAREST))

    def _break_even(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        """How many of one price make another: a $100 pass pays for itself in 4 visits at $30."""
        if not self.target.money and self._says(_BREAK_EVEN):
            prices = self._nearest([f for f in self.known if f.money and f.value], 2)
            if len(prices) == 2:
                low, high = sorted(price.value for price in prices)
                yield from ((whole(high / low), prices) for whole in (floor, ceil))

    def _products(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        near = self._nearest(self.known, _NEAREST)
        for base, factor in permutations(near, 2):
            if base.kinds != self.target.kinds and not base.kinds & self.target.kinds:
                continue
            value, used = self._own(base), (base, factor)
            if factor.percent:
                part = value * factor.value / 100
                yield from ((result, used) for result in (part, value - part, value + part))
            elif not factor.money and factor.value > 1:
                yield value * factor.value, used
                if wanted := self.target.period:
                    yield value * factor.value * _per(base.period or "month", wanted), used
                if factor.kinds == {"months"} and base.period != "year":
                    yield value * factor.value * factor.size, used
                if self._says(_EACH, 20) or self._says(_cue(r"ratio|to one|:1|to 1\b"), 20):
                    yield value / factor.value, used

    def _other_periods(self) -> Iterator[tuple[float, Sequence[Figure]]]:
        wanted = self.target.period
        if not wanted:
            wanted = "year" if self._says(_YEARLY) else "month" if self._says(_MONTHLY) else ""
        alike = [f for f in self.known if _same_kind(f, self.target) and (f.money or f.period)]
        converted = [
            (self._own(f) * _per(f.period or ("month" if wanted == "year" else "year"), wanted), f)
            for f in self._nearest(alike, _NEAREST)
        ]
        yield from ((value, (f,)) for value, f in converted if value != self._own(f))
        if self._says(_CHANGE):
            for (a, first), (b, second) in combinations(converted, 2):
                if a and b:
                    yield abs(a - b), (first, second)

    def _pairs(self, nearest: int) -> Iterator[tuple[float, float, Sequence[Figure]]]:
        """Comparable operands, the lower value first."""
        paired = [f for f in self.known if any(g is not f and _same_kind(f, g) for g in self.known)]
        for a, b in combinations(self._nearest(paired, nearest), 2):
            scale = _per(b.period, a.period) if a.period and b.period else 1
            low, high = sorted((a.value * a.size, b.value * b.size * scale))
            if _same_kind(a, b) and 0 < low < high:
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
        return bool(
            cue.search(self.text, max(self.target.start - reach, 0), self.target.end + reach)
        )


def is_supposed(figure: Figure, text: str) -> bool:
    """The 10 in "for 10 seats that is $490" sets an example, and reports nothing."""
    before = text[max(figure.start - 12, 0) : figure.start].rstrip()
    if figure.money:
        return before.lower().endswith(("on a", "for a")) and bool(
            _SAMPLE_AMOUNT.match(text, figure.end)
        )
    priced = before.endswith(",") and _WOULD_COST.match(text, figure.end)
    if figure.percent or not (priced or _SUPPOSED.search(before)):
        return False
    return bool(
        figure.kinds
        or _MULTIPLIER.match(text, figure.end)
        or before.endswith(("x", "×", "*", "team of"))
    )


def _same_kind(a: Figure, b: Figure) -> bool:
    return bool(a.kinds & b.kinds) or not (a.kinds or b.kinds)


def _addable(operand: Figure, target: Figure) -> bool:
    in_points = operand.percent and "%" in target.open_to
    same_period = not (operand.period and target.period) or operand.period == target.period
    return same_period and (in_points or _same_kind(operand, target))


def _per(period: str, wanted: str) -> float:
    """The factor from one period to another, or 0 where there is no agreed one."""
    if period == wanted:
        return 1
    return _PER_YEAR[period] / _PER_YEAR[wanted] if {period, wanted} <= set(_PER_YEAR) else 0
