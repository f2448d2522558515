"""The stretch of time that a report is about."""

from datetime import date, timedelta
from typing import Any, Literal, Self

from pydantic import BaseModel

PeriodLength = Literal["day", "week", "month", "quarter"]

# What a SQL source may name, as `:start`.
PARAMETERS = ("start", "end", "previous_start")

_MOST_DAYS = {"day": 1, "week": 7, "month": 31, "quarter": 92}


class Period(BaseModel, frozen=True):
    """A calendar day, month or quarter, or a week from Monday to Sunday."""

    length: PeriodLength
    start: date

    @classmethod
    def around(cls, day: date, length: PeriodLength) -> Self:
        return cls(length=length, start=_start_of(day, length))

    @classmethod
    def before(cls, day: date, length: PeriodLength) -> Self:
        """The last one that was complete when this day began."""
        return cls.around(_start_of(day, length) - timedelta(days=1), length)

    @property
    def end(self) -> date:
        """The first day after it."""
        return _start_of(self.start + timedelta(days=_MOST_DAYS[self.length]), self.length)

    @property
    def last_day(self) -> date:
        return self.end - timedelta(days=1)

    @property
    def previous(self) -> Self:
        return self.before(self.start, self.length)

    @property
    def parameters(self) -> dict[str, date]:
        return dict(zip(PARAMETERS, (self.start, self.end, self.previous.start), strict=True))

    @property
    def label(self) -> str:
        """As a title gives it, such as "7 to 13 December 2026" or "Q3 2026"."""
        first, last = self.start, self.last_day
        if self.length == "quarter":
            return f"Q{last.month // 3} {last.year}"
        if self.length == "month":
            return f"{last:%B %Y}"
        ending = f"{last.day} {last:%B %Y}"
        if self.length == "day":
            return ending
        month = f" {first:%B}" * (first.month != last.month)
        year = f" {first.year}" * (first.year != last.year)
        return f"{first.day}{month}{year} to {ending}"

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def describe(self) -> str:
        """For a model, which should not have to work out a date."""
        return (
            f"The report is on the {self.length} {self._spelled_out}. "
            f"The {self.length} before it is {self.previous._spelled_out}."
        )

    @property
    def _spelled_out(self) -> str:
        number = f", {self.start:%G-W%V}" if self.length == "week" else ""
        return f"{self.label} ({self.start} to {self.last_day}{number})"


def _start_of(day: date, length: PeriodLength) -> date:
    starts = {
        "day": day,
        "week": day - timedelta(days=day.weekday()),
        "month": day.replace(day=1),
        "quarter": day.replace(month=day.month - (day.month - 1) % 3, day=1),
    }
    return starts[length]


def today_in_words(today: date, period: Period | None) -> str:
    return f"Today is {today:%A}, {today}." + (f" {period.describe()}" if period else "")
