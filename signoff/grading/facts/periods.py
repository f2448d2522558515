"""The stretches of time that a text names, such as "week 50" or "Dec 7-13", as calendar days."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby

from signoff.core.period import Period, PeriodLength
from signoff.grading.facts.dates import Date, read_dates
from signoff.grading.facts.vocabulary import MONTHS, any_of
from signoff.grading.facts.words import fold

Days = tuple[date, date]

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_WEEK = re.compile(
    r"(?<!this )(?<!last )(?<!ious )(?<!prior )(?<!per )(?<!\ba )"
    r"\b(?:(?P<before>20\d\d)[-, ]{0,2})?(?:week|wk|woche|semaine|semana|[ck]?w)[ .#_-]{0,2}"
    r"(?P<week>\d\d?)\b(?![.,]\d|%| ?[-–] ?\d\d?\b)(?:(?:,? | of |/| \()(?P<after>20\d\d)\b)?",
    re.I,
)
# What `read_dates` leaves, since in prose it may be a name or a fraction.
_MONTH = re.compile(rf"\b(?=[A-Z])(?i:{any_of(MONTHS)})\b(?<!Jan(?='s))")
_QUARTER = re.compile(
    r"\b(?:Q([1-4])|([1-4])(?:Q|(?:st|nd|rd|th) quarter))(?: ?'|(?<=Q)| (?=20))((?:20)?\d\d)\b"
    r"|\b([1-4])(?:Q|(?:st|nd|rd|th) quarter)\b",
    re.I,
)
_SHORT_RANGE = re.compile(r"(?<![\d/])(\d\d?)/(\d\d?) ?(?:[-–—]|to) ?(\d\d?)/(\d\d?)(?![\d/])")
_DAY_BEFORE = re.compile(rf"\b(\d\d?)(?:st|nd|rd|th)? ?(?:[-–—]|to|through) ?{_WEEKDAY}\Z", re.I)
_UNTIL = re.compile(rf"\.? ?(?:[-–—→]|\.\.|to|through|thru|until|bis|au|al) ?{_WEEKDAY}", re.I)
_ANCHOR = re.compile(
    r"\b(?:(?P<length>week|month|quarter) (?:of|from|commencing|beginning|starting|"
    rf"(?P<ends>ending|ended|to))(?: on)?|w/[cb]|(?P<week_ends>w/e)):? {_WEEKDAY}\Z",
    re.I,
)
_FRIDAY = 4


@dataclass(frozen=True)
class Naming:
    start: int
    end: int
    # Its first and last day. 3/4/2026 has two readings.
    readings: tuple[Days, ...]

    def is_(self, period: Period) -> bool:
        return (period.start, period.last_day) in self.readings

    def touches(self, period: Period) -> bool:
        return any(first < period.end and period.start <= last for first, last in self.readings)

    def is_as_long_as(self, period: Period) -> bool:
        """Roughly, so that five working days are a week."""
        days = (period.end - period.start).days
        return any(0.6 < ((last - first).days + 1) / days < 1.4 for first, last in self.readings)


def namings(text: str, near: Period) -> list[Naming]:
    """In the text's order. Where no year is given, it is the one closest to `near`."""
    text = fold(text)
    found: list[Naming] = []
    for naming in _parts(text, near.start):
        if naming.readings and not any(
            n.start < naming.end and naming.start < n.end for n in found
        ):
            found.append(naming)
    joined: list[Naming] = []
    for naming in sorted(found, key=lambda naming: naming.start):
        last = joined[-1] if joined else None
        if last and (whole := _range(text, last, naming)):
            joined[-1] = whole
        else:
            joined.append(naming)
    return [_anchored(text, naming) for naming in joined]


def _parts(text: str, near: date) -> Iterator[Naming]:
    """The surest forms first, since each takes its text away from the later ones."""
    for found in _SHORT_RANGE.finditer(text):
        a, b, c, d = map(int, found.groups())
        ends = (
            (_days(near, 0, m, x), _days(near, 0, n, y))
            for m, x, n, y in [(a, b, c, d), (b, a, d, c)]
        )
        yield Naming(
            *found.span(), tuple((one[0][0], two[0][0]) for one, two in ends if one and two)
        )
    for found in _QUARTER.finditer(text):
        year = 2000 + int(found[3][-2:]) if found[3] else 0
        yield Naming(
            *found.span(), _days(near, year, quarter=int(found[1] or found[2] or found[4]))
        )
    dates = read_dates(text)[0]
    days = [each for each in dates if each.day]
    for found in _WEEK.finditer(text):
        if not any(day.start <= found.start("week") < day.end for day in days):
            year = int(found["before"] or found["after"] or 0)
            yield Naming(*found.span(), _days(near, year, week=int(found["week"])))
    for _, same in groupby(dates, lambda each: each.start):
        yield _of_dates(text, list(same), near)
    for found in _MONTH.finditer(text):
        yield Naming(*found.span(), _days(near, 0, MONTHS.get(found[0].lower(), 0)))


def _of_dates(text: str, dates: list[Date], near: date) -> Naming:
    """Two in one place are the ends of "7-13 December", or the readings of "3/4/2026"."""
    first = dates[0]
    days = tuple(d for e in dates for d in _days(near, e.year, e.month, e.day, quarter=e.quarter))
    start = first.start
    if len(days) == 2 and first.month == dates[1].month:
        days = ((days[0][0], days[1][1]),)
    # "Monday 7 to Sunday 13 December". In "Dec 7 to Dec 13" the 7 has a month of its own.
    opening = _DAY_BEFORE.search(text, max(start - 30, 0), start)
    is_bare = opening and not read_dates(text[: opening.end(1)])[0]
    if opening and is_bare and days and 0 < int(opening[1]) < first.day:
        start, days = opening.start(), ((days[0][0].replace(day=int(opening[1])), days[0][1]),)
    return Naming(start, first.end, days)


def _days(
    near: date, year: int, month: int = 0, day: int = 0, *, quarter: int = 0, week: int = 0
) -> tuple[Days, ...]:
    """Empty if the calendar has no such day."""
    options = []
    for y in [year] if year else range(near.year - 1, near.year + 2):
        with suppress(ValueError):
            if week:
                options.append(_around(date.fromisocalendar(y, week, 1), "week"))
            elif day:
                options.append(_around(date(y, month, day), "day"))
            elif month or quarter:
                first = date(y, month or 3 * quarter, 1)
                options.append(_around(first, "month" if month else "quarter"))
            elif year:
                options.append((date(y, 1, 1), date(y, 12, 31)))
    return tuple(sorted(options, key=lambda days: abs(days[0] - near))[:1])


def _around(day: date, length: PeriodLength) -> Days:
    period = Period.around(day, length)
    return period.start, period.last_day


def _range(text: str, one: Naming, other: Naming) -> Naming | None:
    """In "from November to December" revenue moves, and no two months are meant as one."""
    if not _UNTIL.fullmatch(text, one.end, other.start):
        return None
    pairs = [(a, b) for a in one.readings for b in other.readings]
    if any(a[0] != a[1] and a[1] + timedelta(days=1) == b[0] for a, b in pairs):
        return None
    alike = ((a, b) for a, b in pairs if (a[0] == a[1]) == (b[0] == b[1]))
    readings = tuple((a[0], b[1]) for a, b in alike)
    return Naming(one.start, other.end, readings) if readings else None


def _anchored(text: str, naming: Naming) -> Naming:
    """The week in "week ending 13 December"."""
    anchor = _ANCHOR.search(text, max(naming.start - 40, 0), naming.start)
    if not anchor or any(first != last for first, last in naming.readings):
        return naming
    lengths: dict[str, PeriodLength] = {"month": "month", "quarter": "quarter"}
    length = lengths.get((anchor["length"] or "").lower(), "week")
    ends = length == "week" and (anchor["ends"] or anchor["week_ends"])
    readings = tuple(
        (day - timedelta(days=6), day) if ends and day.weekday() < _FRIDAY else _around(day, length)
        for day, _ in naming.readings
    )
    return replace(naming, start=anchor.start(), readings=readings)
