"""One figure, and when another one is the same quantity."""

import re
from dataclasses import dataclass
from functools import cached_property
from math import isclose
from typing import NamedTuple

from signoff.grading.facts.vocabulary import CODES, COUNTED, PEOPLE, PERCENT, TIMES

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
    # What its digits are multiplied by: a million in "$1.2M".
    scale: float = 1
    # What a plain number may stand for, such as the currency in its column's heading.
    open_to: frozenset[str] = frozenset()
    period: str = ""
    # What else it is charged by, such as "person".
    per: str = ""
    # The word that follows, if that may say what is counted.
    noun: str = ""
    # The capitalised word before it, if the two may be a name such as "Microsoft 365".
    name: str = ""
    negative: bool = False
    # 1 if it is the size of a rise, and -1 of a fall.
    direction: int = 0
    # "about", "over", "under", "at least" or "up to".
    hedge: str = ""

    @property
    def value(self) -> float:
        return self.readings[0].value

    @property
    def signed(self) -> float:
        return -self.value if self.negative else self.value

    @property
    def is_precise(self) -> bool:
        """With three digits of its own, it is too exact to be hit by chance."""
        return len("".join(filter(str.isdigit, self.text)).strip("0")) > 2

    @property
    def is_duration(self) -> bool:
        return bool(self.kinds & {"time", "months"})

    @property
    def money(self) -> bool:
        return bool(self.kinds & CODES)

    @property
    def percent(self) -> bool:
        return self.kinds == PERCENT

    @property
    def in_points(self) -> bool:
        """From 69% to 77% is 8 points, and a rise of 12%."""
        unit = self.text if self.percent else self.noun * (not self.kinds)
        return bool(re.search(r"point|pts|pp|punkte", unit, re.I))

    @property
    def counts_things(self) -> bool:
        return not self.kinds and is_plural(self.noun)

    def same_unit(self, other: "Figure") -> bool:
        """Whether the two could be values of one thing, whatever their numbers are."""
        if self.kinds and other.kinds:
            return bool(self.kinds & other.kinds)
        if self.kinds or other.kinds:
            typed, plain = (self, other) if self.kinds else (other, self)
            strict = typed.money or typed.percent or typed.kinds == TIMES
            return bool(typed.kinds & plain.open_to) or not (strict or plain.counts_things)
        if (self.name and other.counts_things) or (other.name and self.counts_things):
            return self.noun == other.noun
        return len({COUNTED.get(figure.noun) for figure in (self, other)} - {None}) < 2

    def alike(self, other: "Figure") -> bool:
        """Whether a writer could have put one in the other's place."""
        if self.period and other.period and self.period != other.period:
            return False
        if bool(self.kinds) != bool(other.kinds):
            return bool(self.kinds & other.open_to or other.kinds & self.open_to)
        return self.same_unit(other)

    def restates(self, other: "Figure") -> bool:
        """Whether this is a fair way to write the other's amount."""
        if self.percent and self.value == 100 and not self.hedge:  # 99.95% is not all.
            return self.same_number(other) and self.same_unit(other)
        factor = other.size / self.size if self.kinds and other.kinds else 1
        if self._may_round(other):
            close = any(self.rounds(reading.value * factor) for reading in other.readings)
        else:
            close = self.same_number(other)
        return close and self.same_unit(other)

    def _may_round(self, other: "Figure") -> bool:
        """Neither is "5 offices" a rating of 4.8, nor "11 minutes" a bare 11.30."""
        if self.kinds:
            return bool(self.kinds & (other.kinds | other.open_to))
        return self.value >= 10 or bool(self.hedge) or self.readings[0].step < 1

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


def written(value: float) -> str:
    return f"{value:,.4f}".rstrip("0").removesuffix(".")


def _leeway(value: float, step: float, hedge: str, money: bool) -> tuple[float, float]:
    """How far below and above the written value the true one may lie."""
    if not value or not step:
        return 0, 0
    digits = str(round(value / step))
    significant = digits.rstrip("0")
    zeros = len(digits) - len(significant)
    coarse = step * 10**zeros
    if hedge in ("", "up to"):
        # 19,500 is a rounded number, but 50 and 500 claim to be exact.
        half = (coarse if zeros >= 2 and len(significant) >= 2 else step) / 2
        if money and step == 1:  # $3 will do for $2.99, but $2 is another price than $2.49.
            half = min(half, value * _MOST_ABOUT)
        return half, half
    if hedge == "about":
        half = max(step / 2, min(coarse / 2, value * _MOST_ABOUT))
        return half, half
    reach = max(step, min(coarse, value * _MOST_BEYOND)) * 0.999
    return (reach, 0) if hedge == "under" else (0, reach)
