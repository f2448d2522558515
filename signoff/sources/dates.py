"""A date as a page, a feed or a search result writes it."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime

# What a date leaves out would otherwise be taken from today, and so change with each run.
_NO_DATE = datetime.fromisoformat("0001-01-01")
_LONGEST = 80
# Trying every language that dateparser knows takes seconds.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ru uk tr".split()  # noqa: SIM905

_TWELVE_HOUR = re.compile(r"\b(\d\d?)((?::\d\d){1,2}) ?([ap])\.?m\b\.?", re.I)
_YEAR_MONTH_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
_DAYS_IN = {"second": 0, "minute": 0, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_AGO = re.compile(rf"(\d{{1,3}}|an?) ({'|'.join(_DAYS_IN)})s? ago", re.I)


def moment_in(written: str, language: str = "", day_first: bool | None = None) -> datetime | None:
    """With the zone that it was written in, if any. `language` is a tag such as `en-GB`.

    `day_first` says how to read 03/12/2026. By default the language does.
    """
    from dateutil.parser import parse

    text = " ".join(written[:_LONGEST].split())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _YEAR_MONTH_DAY.sub(r"\1-\2-\3 ", _TWELVE_HOUR.sub(_in_24_hours, text))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text)
    if day_first is None:
        day_first = language.lower().replace("_", "-") not in ("", "en", "en-us")
    numeric = _YEAR_LAST.search(text)
    with suppress(ValueError, OverflowError):
        dayfirst = bool(numeric and (day_first or numeric[2] == "."))
        moment: datetime = parse(text, default=_NO_DATE, dayfirst=dayfirst)
        return None if moment.year == _NO_DATE.year else moment
    return _in_another_language(text, language[:2].lower()) if re.search(r"\d{4}", text) else None


def day_comes_first(dates: list[str]) -> bool | None:
    """What a list of dates in one format shows of it: 25/12 can be read in one way only."""
    for numeric in filter(None, map(_YEAR_LAST.search, dates)):
        if max(int(numeric[1]), int(numeric[3])) > 12:
            return int(numeric[1]) > 12
    return None


def day_of_age(age: str, today: date) -> date | None:
    """A search result's age is a date, or words such as "3 weeks ago"."""
    if ago := _AGO.fullmatch(age.strip()):
        count = int(ago[1]) if ago[1].isdecimal() else 1
        return today - timedelta(days=count * _DAYS_IN[ago[2].lower()])
    moment = moment_in(age)
    return moment.date() if moment else None


def _in_24_hours(time: re.Match[str]) -> str:
    hour = int(time[1])
    return f"{hour if hour > 12 else hour % 12 + 12 * (time[3] in 'pP'):02}{time[2]}"


def _in_another_language(text: str, language: str) -> datetime | None:
    from dateparser import parse
    from dateparser.data.languages_info import language_order

    own = [language] if language in language_order else []
    # A weekday adds nothing, and Spanish "mar," would be read as March.
    text = re.sub(r"^[^\W\d]+\.?, ", "", text)
    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    with suppress(ValueError, OverflowError):
        for languages in filter(None, (own, _LANGUAGES)):
            moment: datetime | None = parse(text, languages=languages, settings=settings)
            if moment:
                return moment
    return None
