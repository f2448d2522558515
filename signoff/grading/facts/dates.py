"""Finds dates, whole or in part, and the other digits that measure nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from signoff.grading.facts.vocabulary import COUNTED, MONTHS, SCALE_WORDS, UNITS, any_of

_MONTH = rf"(?P<month>{any_of(MONTHS)})\b\.?"
# Also in "Updated onFebruary 9", where a page's styles put the space.
_WORD_START = r"(?:\b|(?-i:(?<=[a-z])(?=[A-Z][a-z])))"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])"
_TH = r"(?:st|nd|rd|th|er|º)?"
_DAYS = rf"(?P<day>{_DAY}){_TH}(?:(?:\.? ?[-–] ?| to | and )(?P<last>{_DAY}){_TH})?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_START = r"(?<![\w$€£¥])(?<!\d[.,])"
_WHOLE = rf"(?![\w%+]|[.,]\d| ?(?:{any_of([*SCALE_WORDS, *UNITS])})(?!\w| ?\d))"
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_HAN = "〇一二三四五六七八九"
_HAN_DIGITS = str.maketrans(_HAN, "0123456789")
_HAN_DAY = rf"(?P<month>\d\d?|[{_HAN}十]{{1,2}})月(?:(?P<day>\d\d?|[{_HAN}十]{{1,3}})日)?"
# Longest first. Each takes the text that it matches away from the later ones.
_FORMS = [
    re.compile(form, re.I)
    for form in (
        rf"{_START}(?P<year>{_YEAR})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)(?!\d)(?:T[\d:.]+)?",
        rf"(?P<year>{_YEAR}|[{_HAN}]{{4}})年(?:{_HAN_DAY})?",
        _HAN_DAY,
        rf"{_START}(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)"
        rf"(?P<year>{_YEAR}|(?<!\.)\d\d)\b(?!\.\d)",
        rf"{_START}{_DAYS}(?:\.? | of | de |-){_MONTH}(?:(?:,? |-| de )(?P<year>{_YEAR})\b)?",
        rf"{_WORD_START}{_MONTH} {_DAYS}{_WHOLE}(?: ?,? ?(?P<year>{_YEAR})\b)?",
        rf"{_WORD_START}{_MONTH}(?:,? |-| of | de )(?P<year>{_YEAR})\b",
        rf"{_START}(?P<year>{_YEAR})-(?P<month>0[1-9]|1[0-2])\b",
        rf"{_START}(?P<month>0?[1-9]|1[0-2])/(?P<year>{_YEAR})\b",
        rf"{_START}(?P<year>{_YEAR})[ -]?Q(?P<quarter>[1-4])\b",
        rf"\bQ(?P<quarter>[1-4])\b(?: (?:of |FY ?)?(?P<year>{_YEAR})\b)?",
        rf"\b(?P<quarter>{any_of(_ORDINALS)})[ -]quarter\b(?: (?:of )?(?P<year>{_YEAR})\b)?",
        rf"\b(?:FY|F(?=\d\d\b)) ?'?(?P<year>{_YEAR}|\d\d)\b",
        rf"{_START}(?P<year>{_YEAR})[-–/](?P<next>\d\d)\b",
        rf"{_START}(?P<year>{_YEAR})(?:(?= (?:calendar )?year\b)|{_WHOLE})",
        # "May" and "March" are also verbs, and "Jan" is a name.
        r"\b(?-i:(?P<month>January|February|April|June|July|August|September|October|November"
        r"|December|(?<=[a-z][ -])(?:March|May)))\b(?! (?-i:[A-Z][a-z]))",
    )
]
# Most lines of a page have no date, and only the others are searched for each form.
_HINTS = "uary|March|April|May|June|July|August|[mo]ber|quarter|[年月]"
_LINE_TO_READ = re.compile(rf"^(?=.*?(?:\d|{_HINTS}|://)).+", re.M)
_MAY_BE_DATE = re.compile(rf"{_YEAR}|\d[-/]\d|[QFY'] ?\d|{_HINTS}|\b(?i:{any_of(MONTHS)})\b")
_ADDRESS = re.compile(r"\b(?:https?://|www\.|file:|tool:)\S+|(?<![\w.+-])[\w.+-]{1,60}@[\w.-]+")
# "Headcount is 1940" and "2000 customers" count something.
_COUNT_BEFORE = re.compile(
    r"\b(?:is|are|has|have|had|employs|serves|totals?|reached|shipped|sold|than|nearly) \Z"
)
_COUNT_AFTER = re.compile(rf" (?:{any_of([*COUNTED, 'people', 'users', 'rows', 'seats'])})\b")
_YEAR_BEFORE = re.compile(r"\b(?:in|since|by|for|its|their|the|during|until) \Z", re.I)

# Times of day, ordinals, the text's own numbering, and the base of a score or rate.
_NO_QUANTITY = re.compile(
    r"""(?<![\d$€£.,])\d\d?(?::\d\d){1,2}(?:\ ?[ap]\.?m\b)?
    | (?<![\d$€£.,])\d\d?(?:\.\d\d)?\ ?(?:[ap]\.?m\b|Uhr\b) | \b24\ ?[/x]\ ?7\b | \b1:1\b
    | \b\d+(?:st|nd|rd|th)\b | \b\d*0s\b | \#\d+\b | \[\^?\d+\] | \{\d+(?:,\d*)?\}
    | \b(?:step|section|table|figure|option|phase|priority)\ \d\b(?![.,]\d|%)
    | (?:^|(?<=[:;,.]\ )|(?<=and\ ))\(?\d\)(?=\ ) | ^\d\d?[.:](?=\ )
    | (?<=\d)(?:/|\ out\ of\ )(?:5|10|100)\b(?![.,]\d|%)
    | (?:\bper[ -]|(?<=[^\W\d])/)(?:100|1,?000|100,?000|1[KM]|1\ million)\b(?![.,]\d|%)
    """,
    re.X | re.I | re.M,
)


@dataclass(frozen=True)
class Date:
    """As much of a date as the text gives. A part that it leaves out is 0."""

    text: str
    start: int
    end: int
    year: int = 0
    quarter: int = 0
    month: int = 0
    day: int = 0

    @classmethod
    def of(cls, day: date) -> "Date":
        return cls(str(day), 0, 0, day.year, (day.month + 2) // 3, day.month, day.day)

    @property
    def parts(self) -> tuple[int, int, int, int]:
        return self.year, self.quarter, self.month, self.day

    @property
    def marks(self) -> frozenset[str]:
        """Its parts as words, so that "FY19" names the column "2019", and "Q2" a row of June."""
        return frozenset(f"@{k}{v}" for k, v in zip("yqmd", self.parts, strict=True) if v)

    def differs_from(self, other: "Date") -> bool:
        return any(a and b and a != b for a, b in zip(self.parts, other.parts, strict=True))

    def follows_from(self, other: "Date") -> bool:
        return all(a in (0, b) for a, b in zip(self.parts, other.parts, strict=True))


def time_parts(words: frozenset[str]) -> dict[str, frozenset[str]]:
    """The marks of dates among these words, under "y", "q", "m" and "d"."""
    marks = [word for word in words if word[0] == "@"]
    return {one[1]: frozenset(mark for mark in marks if mark[1] == one[1]) for one in marks}


def in_order(marks: frozenset[str]) -> tuple[int, ...]:
    """A key by which the marks of dates sort as the dates do."""
    return tuple(int(mark[2:]) for part in "yqmd" for mark in marks if mark[1] == part)


def read_dates(text: str) -> tuple[list[Date], str]:
    """The dates of a folded text, and the text without them or any other digits that are no
    quantity, at the same length. 3/4/2026 is two dates in one place."""
    dates: list[Date] = []

    def read(stretch: re.Match[str]) -> str:
        def take(found: re.Match[str]) -> str:
            read = list(_readings(found, stretch.start()))
            dates.extend(read)
            return _blank(found) if read else found[0]

        line = _ADDRESS.sub(_blank, stretch[0])
        for form in _FORMS if _MAY_BE_DATE.search(line) else ():
            line = form.sub(take, line)
        return _NO_QUANTITY.sub(_blank, line)

    rest = _LINE_TO_READ.sub(read, text)
    return sorted(dates, key=lambda found: found.start), rest


def _readings(found: re.Match[str], offset: int) -> Iterator[Date]:
    given = {part: (text or "0").lower() for part, text in found.groupdict().items()}
    year, quarter, month, day, last, after = (
        MONTHS.get(text) or _ORDINALS.get(text) or _number(text)
        for text in (given.get(p, "0") for p in ("year", "quarter", "month", "day", "last", "next"))
    )
    if (found[0].isdigit() and _counts(found)) or re.search(r"\b(?:may|mar|march)\b", found[0]):
        return
    start, end = offset + found.start(), offset + found.end()
    year += 2000 if 0 < year < 100 else 0
    days = [(month, day), *[(month, last)] * bool(last)]
    days += [(day, month)] if given.get("mark") in ("/", "-") else []
    for year_ in (year, year - year % 100 + after) if after else (year,):
        for month_, day_ in days:
            if month_ <= 12 and day_ <= 31:
                quarter_ = quarter or (month_ + 2) // 3
                yield Date(found[0].rstrip("."), start, end, year_, quarter_, month_, day_)


def _number(text: str) -> int:
    """In digits or in Chinese numerals, where 二十五 is two tens and five."""
    tens, ten, ones = text.translate(_HAN_DIGITS).partition("十")
    digits = f"{tens or 1}{ones or 0}" if ten else tens
    return int(digits) if digits.isdecimal() else 0


def _counts(year: re.Match[str]) -> bool:
    text, reach = year.string, max(year.start() - 10, 0)
    if _COUNT_AFTER.match(text, year.end()):
        return not _YEAR_BEFORE.search(text, reach, year.start())
    return bool(_COUNT_BEFORE.search(text, reach, year.start()))


def _blank(found: re.Match[str]) -> str:
    return "·" * len(found[0])
