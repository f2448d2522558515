"""One figure, and when another one bears it out."""

from dataclasses import dataclass
from functools import cached_property
from math import isclose
from typing import NamedTuple

from signoff.grading.numbers.vocabulary import CODES, COUNTED, PEOPLE, PERCENT, TIMES

# However round "about 100" or "over 100" looks, it does not stand for 149.
_MOST_ABOUT = 0.1
_MOST_BEYOND = 0.25


class Reading(NamedTuple):
    value: float
    # What the last written digit is worth: 100,000 in "1.2M".
    step: float

    def times(self, factor: float) -> "Reading":
        return Reading(self.value * factor, self.step * factor)


@dataclass(frozen=True)
class Figure:
    text: str
    start: int
    end: int
    # Without the sign. "1.200" has two readings, and most numbers have one.
    readings: tuple[Reading, ...]
    # The currencies or the unit that it may be in. A plain number has none.
    kinds: frozenset[str] = frozenset()
    # Its unit in the kind's base unit: 12 for years, which are counted in months.
    size: float = 1
    # What a plain number may stand for, such as the currency in its column's heading.
    open_to: frozenset[str] = frozenset()
    period: str = ""
    # The word that follows, if that may say what is counted.
    noun: str = ""
    sign: str = ""
    # "about", "over" or "under".
    hedge: str = ""

    @classmethod
    def exactly(cls, value: float, kinds: frozenset[str] = frozenset()) -> "Figure":
        return cls(f"{value:,.10g}", 0, 0, (Reading(abs(value), 0),), kinds)

    @property
    def value(self) -> float:
        return self.readings[0].value

    @property
    def money(self) -> bool:
        return bool(self.kinds & CODES)

    @property
    def percent(self) -> bool:
        return self.kinds == PERCENT

    @property
    def counts_things(self) -> bool:
        return not self.kinds and is_plural(self.noun)

    def conflict(self, other: "Figure") -> str | None:
        """What keeps the two from being the same quantity, even if their numbers are equal."""
        if self.sign and other.sign and self.sign != other.sign:
            return "sign"
        if self.kinds and other.kinds and not self.kinds & other.kinds:
            return "currency" if self.money and other.money else "unit"
        if bool(self.kinds) != bool(other.kinds):
            typed, plain = (self, other) if self.kinds else (other, self)
            strict = typed.money or typed.percent or typed.kinds == TIMES
            if not typed.kinds & plain.open_to and (strict or plain.counts_things):
                return "unit"
        if not self.kinds and len({COUNTED.get(f.noun) for f in (self, other)} - {None}) > 1:
            return "what it counts"
        if self.period and other.period and self.period != other.period:
            return "period"
        return None

    def borne_out_by(self, other: "Figure") -> bool:
        if other.text.lower() == "one" and not (other.noun and other.noun == self.noun):
            return False  # Mostly a pronoun.
        factor = other.size / self.size if self.kinds and other.kinds else 1
        if not self._may_round(other):
            return self.same_number(other) and not self.conflict(other)
        close = any(self.rounds(reading.value * factor) for reading in other.readings)
        return close and not self.conflict(other)

    def _may_round(self, other: "Figure") -> bool:
        """Neither is "5 offices" a rating of 4.8, nor "11 minutes" a bare 11.30."""
        if self.kinds:
            return bool(self.kinds & (other.kinds | other.open_to))
        return not self.counts_things or self.value >= 10 or bool(self.hedge or other.open_to)

    def same_number(self, other: "Figure") -> bool:
        pairs = ((a.value, b.value) for a in self.readings for b in other.readings)
        return any(isclose(a, b, rel_tol=1e-12) for a, b in pairs)

    def rounds(self, exact: float) -> bool:
        """Whether this is a fair way to write that value, at the precision that it states."""
        return any(low <= exact <= high for low, high in self.spans)

    @cached_property
    def spans(self) -> list[tuple[float, float]]:
        """The true values that each reading may stand for."""
        leeways = ((v, *_leeway(v, step, self.hedge, self.money)) for v, step in self.readings)
        return [(v * (1 - 1e-12) - below, v * (1 + 1e-12) + above) for v, below, above in leeways]


def is_plural(word: str) -> bool:
    return word in PEOPLE or (len(word) > 2 and word[-1] == "s" and word[-2] not in "sui")


def _leeway(value: float, step: float, hedge: str, money: bool) -> tuple[float, float]:
    """How far below and above the written value the true one may lie."""
    if not value or not step:
        return 0, 0
    digits = str(round(value / step))
    significant = digits.rstrip("0")
    zeros = len(digits) - len(significant)
    coarse = step * 10**zeros
    if not hedge:
        # 19,500 is a rounded number, but 50 and 500 claim to be exact.
        half = (coarse if zeros >= 2 and len(significant) >= 2 else step) / 2
        if money and step == 1:  # $3 will do for $2.99, but $2 is another price than $2.49.
            half = min(half, value * _MOST_ABOUT)
        return half, half
    if hedge == "about":
        half = max(step / 2, min(coarse / 2, value * _MOST_ABOUT))
        return half, half
    reach = max(step, min(coarse, value * _MOST_BEYOND)) * 0.999
    return (0, reach) if hedge == "over" else (reach, 0)
