"""Where a report on a period speaks of that period, and where of the one before."""

import re
from collections.abc import Iterator
from functools import cache

from signoff.core.document import Span
from signoff.core.period import Period
from signoff.grading.facts.periods import namings

# They stand among a sentence's words, and in the labels of a metric's values.
NOW, BEFORE = "~now", "~before"

_SPAN = r"(?:day|week|wk|month|quarter|period)"
_THIS = re.compile(rf"\b(?:this {_SPAN}|current)\b", re.I)
_RELATIVE = re.compile(
    rf"\b(?:(?P<before>(?:previous(?:ly)?|prev|prior|preceding)(?: {_SPAN})?"
    rf"|{_SPAN} (?:before(?: last)?|earlier|ago)|(?:before|earlier)(?! \w))"
    rf"|(?P<last>last(?: {_SPAN})?|yesterday)|{_THIS.pattern}|now)\b",
    re.I,
)
_AGAINST = re.compile(
    r"(?:\b(?:from|on|than|over|vs\.?|versus|against|compared (?:with|to)|above|below|after|beat\w*"
    r"|(?:ahead|short|from(?: \w+){1,3}) of)|\(was|\bhad been)"
    r" (?:(?:in|the|an?|about|around|just|its) )*\Z",
    re.I,
)
# From a period to its own figure, as in "on last week's $5M" and "on the week before ($5M)".
_ITS_FIGURE = re.compile(r"(?:'s (?:[a-z]+ ){0,3}| \(|,? (?:when|of) [a-z' ]*)\W?\d", re.I)


class Timing:
    """To one analyst "last week" is the period, and to another the week before "this week"."""

    def __init__(self, period: Period | None, report: str) -> None:
        self._period = period
        self._named = cache(self._find_named)
        self._last = (NOW, BEFORE) if _THIS.search(report) else (NOW,)

    def places(self, text: str, beside: str = "") -> Iterator[tuple[str, int]]:
        """Not "up on last week", which only compares. `beside` are a table's other headers."""
        is_either = beside and not any(word["before"] for word in _RELATIVE.finditer(beside))
        last = (NOW, BEFORE) if is_either else self._last
        last = (BEFORE,) if _THIS.search(f"{text} {beside}") else last
        found = [
            (word.span(), (BEFORE,) if word["before"] else last if word["last"] else (NOW,))
            for word in _RELATIVE.finditer(text)
        ]
        found += [(span, (mark,)) for span, mark in self._named(text)]
        for (start, end), marks in found:
            if not _AGAINST.search(text, 0, start):
                yield from ((mark, start) for mark in marks)
            elif its := _ITS_FIGURE.match(text, end):
                yield from ((mark, its.end() - 3) for mark in (*marks, BEFORE))

    def marks(self, text: str, beside: str = "") -> frozenset[str]:
        return frozenset(mark for mark, _ in self.places(text, beside))

    def of(self, text: str, start: int, end: int) -> frozenset[str]:
        """A figure that is compared with, as in "up from $5M", may be the earlier one."""
        compared = _AGAINST.search(text, 0, start) or re.match(" ?(?:→|->)", text[end:])
        return frozenset([NOW, BEFORE] if compared else [])

    def own_in(self, text: str) -> list[Span]:
        return [span for span, _ in self._named(text)]

    def _find_named(self, text: str) -> list[tuple[Span, str]]:
        """Where it names either period by the calendar."""
        if not (period := self._period):
            return []
        both = ((period, NOW), (period.previous, BEFORE))
        named = namings(text, period)
        return [((n.start, n.end), mark) for n in named for each, mark in both if n.is_(each)]
