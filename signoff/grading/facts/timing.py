"""Whether a figure is given as this period's or as the previous one's."""

import re
from typing import NamedTuple

from signoff.core.document import Span
from signoff.core.period import Period
from signoff.grading.facts.metrics import When
from signoff.grading.facts.periods import namings
from signoff.grading.facts.statement import Mention

Times = frozenset[When]

_NOW: Times = frozenset(["now"])
_BEFORE: Times = frozenset(["before"])
_OTHER: Times = frozenset(["other"])
_EITHER = _NOW | _BEFORE

_SPAN = r"(?:day|week|wk|month|quarter|period)"
_EARLIER = re.compile(
    rf"\b(?:(?:previous(?:ly)?|prev|prior|preceding)(?: {_SPAN})?"
    rf"|{_SPAN} (?:before(?: last)?|earlier|ago)|(?:before|earlier)(?! \w))\b",
    re.I,
)
_THIS = re.compile(rf"\b(?:this {_SPAN}|current)\b", re.I)
RELATIVE = re.compile(
    rf"(?P<before>{_EARLIER.pattern})|\b(?P<last>last(?: {_SPAN})?|yesterday)\b|{_THIS.pattern}"
    r"|\bnow\b",
    re.I,
)
_AGAINST = re.compile(
    r"(?:\b(?:from|on|than|over|vs\.?|versus|against|compared (?:with|to)|above|below|after|beat\w*"
    r"|(?:ahead|short|from(?: \w+){1,3}) of)|\(was|\bhad been)"
    r" (?:(?:in|the|an?|about|around|just|its) )*\Z",
    re.I,
)
# From a period to its own figure, as in "on last week's $5M" and "on the week before ($5M)".
_ITS_FIGURE = re.compile(r"'s (?:[a-z]+ ){0,3}| \(|,? (?:when|at|of) [\w' ]*")
_JOINS = re.compile(r" (?:(?:in|for) )?(?:the |an? )?")
_ARROW = re.compile(r" ?(?:→|->)")
_OPENING = re.compile(r"(?:(?:in|for|during) )?(?:the |an? )?", re.I)


class _Phrase(NamedTuple):
    start: int
    end: int
    times: Times


class Timing:
    """To one analyst "last week" is the period, and to another the week before "this week"."""

    def __init__(self, period: Period | None, report: str) -> None:
        self._period = period
        self._last = _EITHER if _THIS.search(report) else _NOW

    def of(self, mention: Mention, clause: Span) -> Times:
        """The periods whose value may stand in this place."""
        statement, figure = mention.statement, mention.figure
        text, claim = statement.text, statement.sentence.claim
        if statement.headers and not mention.others:
            beside = " | ".join(claim.columns)
            last = _BEFORE if _THIS.search(beside) else _NOW if _EARLIER.search(beside) else _EITHER
            if headed := self._phrases(statement.headers, last):
                return headed[0].times
        others = [other.figure for other in mention.others]
        start = max([clause[0], *(other.end for other in others if other.end <= figure.start)])
        end = min([clause[1], *(other.start for other in others if other.start >= figure.end)])
        if _ARROW.match(text, figure.end):
            return _BEFORE
        compared = _AGAINST.search(text, 0, figure.start)
        last = _BEFORE if _THIS.search(text) else _EITHER if compared else self._last
        leading = []
        for phrase in self._phrases(text, last):
            # In "$5M last week to $6M", the phrase is taken.
            if start > clause[0] and _JOINS.fullmatch(text, start, phrase.start):
                continue
            if not _AGAINST.search(text, 0, phrase.start):
                if start <= phrase.start < end:
                    return phrase.times
                leading += [phrase] * (phrase.end <= figure.start)
            elif _ITS_FIGURE.fullmatch(text, phrase.end, figure.start):
                return phrase.times | _BEFORE
        if compared or not statement.english:
            return _EITHER
        # "In the week before, EMEA made $569k".
        if leading and all(o.start > figure.start for o in others):
            first = leading[0]
            if _OPENING.fullmatch(text, 0, first.start) and text.startswith((",", ":"), first.end):
                return leading[-1].times
        above = self._phrases(" ".join([*claim.headings[1:][-1:], statement.headers]), self._last)
        return _NOW.union(*(phrase.times for phrase in leading or above)) - _OTHER

    def is_now(self, text: str) -> bool:
        """Whether words that tell of a change may be telling of this period's."""
        said = self._phrases(text, _EITHER)
        return all("now" in p.times or _AGAINST.search(text, 0, p.start) for p in said)

    def own_in(self, text: str) -> list[Span]:
        """Where it names the period, or the one before, by the calendar."""
        period = self._period
        own = (period, period.previous) if period else ()
        return [(n.start, n.end) for each in own for n in namings(text, each) if n.is_(each)]

    def label(self, when: When) -> str:
        if not self._period:
            return "this period" if when == "now" else "the previous period"
        return (self._period if when == "now" else self._period.previous).label

    def _phrases(self, text: str, last: Times) -> list[_Phrase]:
        """`last` is what "last week" means here."""
        found = [
            _Phrase(*word.span(), _BEFORE if word["before"] else last if word["last"] else _NOW)
            for word in RELATIVE.finditer(text)
        ]
        if period := self._period:
            for each in (n for n in namings(text, period) if n.is_as_long_as(period)):
                times = (
                    _NOW if each.is_(period) else _BEFORE if each.is_(period.previous) else _OTHER
                )
                found.append(_Phrase(each.start, each.end, times))
        return sorted(found, key=lambda phrase: phrase.start)
