"""A date as a page, a feed or a search result writes it."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache

# Words that label a date as that of an update.
UPDATED = re.compile(
    r"modif|updat|edited|revis|reviewed|aktuali[sz]|geändert|bearbeitet|mise? à jour"
    r"|actuali[sz]|aggiorn|atualiz|bijgewerkt|обновл|更新",
    re.I,
)
# What a date leaves out would otherwise be taken from today, and so change with each run.
_NO_DATE = datetime.fromisoformat("0001-01-01")
_LONGEST = 80
# Trying every language that dateparser knows takes seconds.
_LANGUAGES = "en de fr es it pt nl sv da nb fi pl cs ru uk tr".split()  # noqa: SIM905
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905

_TWELVE_HOUR = re.compile(r"\b(\d\d?)((?::\d\d){1,2}) ?([ap])\.?m\b\.?", re.I)
_YEAR_MONTH_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
_YEAR_LAST = re.compile(r"(?<![\d./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)\b")
_DAY_WORD_YEAR = re.compile(r"\b(\d\d?)(?:\.|er|º)?[ -](?:de )?([^\W\d]+)\.?,?[ -](?:de )?(\d{4})")
_WORD_DAY_YEAR = re.compile(r"^([^\W\d]+)\.? (\d\d?),? (\d{4})")
_TIME = re.compile(r"\d\d?(?::\d\d){1,2}(?: [+-]\d{4}| [A-Z]{2,4})?")
_DAYS_IN = {"second": 0, "minute": 0, "hour": 1 / 24, "day": 1, "week": 7, "month": 30, "year": 365}
_AGO = re.compile(rf"(\d{{1,3}}|an?) ({'|'.join(_DAYS_IN)})s? ago", re.I)


def moment_in(written: str, language: str = "", day_first: bool | None = None) -> datetime | None:
    """With the zone that it was written in, if any. `language` is a tag such as `en-GB`.

    `day_first` says how to read 03/12/2026. By default the language does, and plain English
    or none leaves it unread.
    """
    from dateutil.parser import parse

    text = " ".join(written[:_LONGEST].split())
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _YEAR_MONTH_DAY.sub(r"\1-\2-\3 ", _TWELVE_HOUR.sub(_in_24_hours, text))
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text)
    if day_first is None and language.lower() not in ("", "en"):
        day_first = language.lower().replace("_", "-") != "en-us"
    numeric = _YEAR_LAST.search(text)
    if numeric and numeric[2] != "." and day_first is None:
        low, high = sorted((int(numeric[1]), int(numeric[3])))
        if low < high <= 12:
            return None
    with suppress(ValueError, OverflowError):
        dayfirst = bool(numeric and (day_first or numeric[2] == "."))
        moment: datetime = parse(text, default=_NO_DATE, dayfirst=dayfirst)
        return None if moment.year == _NO_DATE.year else moment
    return _in_another_language(text, language[:2].lower())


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
    """Word by word, since a feed has many dates and only twelve months."""
    # A weekday adds nothing, and Spanish "mar," would be read as March.
    text = _WORD_DAY_YEAR.sub(r"\2 \1 \3", re.sub(r"^[^\W\d]+\.?, ", "", text))
    if not (found := _DAY_WORD_YEAR.search(text)) or not (month := _month(found[2], language)):
        return None
    time = _TIME.search(text, found.end())
    with suppress(ValueError):
        return parsedate_to_datetime(f"{found[1]} {month} {found[3]} {time[0] if time else '0:00'}")
    return None


@lru_cache(maxsize=1024)
def _month(word: str, language: str) -> str:
    from dateparser import parse
    from dateparser.data.languages_info import language_order

    settings = {"STRICT_PARSING": True, "PARSERS": ["absolute-time"]}
    for languages in ([language] if language in language_order else _LANGUAGES, _LANGUAGES):
        if moment := parse(f"15 {word} 2000", languages=languages, settings=settings):
            return _MONTHS[int(moment.month) - 1]
    return ""
