"""Holds a report to its metrics: each value to its row and period, and each change to its sign.

Totals, changes, shares and averages are worked out from the exact cells. Where the words name
nothing that a table has, there is no ruling here, and the figure is held like any other.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from signoff.core.document import Span
from signoff.core.draft import Claim
from signoff.core.period import Period
from signoff.grading.facts.aims import WAY, WAYS, Aims
from signoff.grading.facts.fact import Fact, Proof, Ruling
from signoff.grading.facts.figure import Figure, Reading
from signoff.grading.facts.metrics import MONEY, WHOLE, Amount, Metric, Subject, metrics_of
from signoff.grading.facts.periods import namings
from signoff.grading.facts.results import Result, averages_of, results_of
from signoff.grading.facts.source import Source
from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.timing import Timing
from signoff.grading.facts.words import stems

_SHARE = re.compile(r"\b(?:share|mix|of (?:the )?total)\b", re.I)
_CHANGE = re.compile(r"\b(?:change|growth|diff\w*|delta|wow|mom|qoq|trend|vs)\b|[Δ±]|w/w", re.I)
_EACH = re.compile(r"\b(?:averag\w+|avg|mean|aov|per|each|basket)\b", re.I)
_WAY_AFTER = re.compile(r"(?: points?| pts?)?(?: [a-z]+s)? (\w+)\b(?! (?:to|from)\b)")
_NO_TREND = re.compile(r" (?:short|behind|below|into|under|within|to \w+ place)\b", re.I)
_REASON = re.compile(r"\b(?:because|after|due|amid|despite|following|thanks|on)\b|\Z", re.I)
_ON = re.compile(r"(?: \w+ly)? (?:on|from|than|versus|vs|against|week|month)\b")
_MOST_LABELS = 300


class Compared(NamedTuple):
    figures: dict[Mention, Ruling]
    # The words of movement that are wrong.
    trends: dict[Statement, list[tuple[Span, Ruling]]]


class Comparer:
    def __init__(self, sources: Sequence[Source], period: Period | None, report: str) -> None:
        self._period, self._timing = period, Timing(period, report)
        self._metrics = [metric for source in sources for metric in metrics_of(source, period)]
        self._compared: dict[Claim, Compared] = {}

    def rule(
        self, claim: Claim, statements: Iterable[Statement], sources: Sequence[Source]
    ) -> Compared:
        """A whole paragraph, item or row, against the tables among these sources."""
        if claim in self._compared:
            return self._compared[claim]
        metrics = [metric for metric in self._metrics if metric.source in sources]
        figures, trends = compared = Compared({}, {})
        shown: set[Metric] = set()
        for statement in statements if metrics else ():
            aims = Aims(statement, self._labels, self._metrics, self._period)
            shown = shown if statement.headers else set()
            for mention in statement.mentions:
                if ruling := _hold(mention, aims, self._timing, metrics, shown):
                    figures[mention] = ruling
            if all(figures[m].state == "proved" for m in statement.mentions if m in figures):
                trends[statement] = list(_wrong_trends(aims, self._timing, metrics, shown))
        return self._compared.setdefault(claim, compared)

    def with_period_proved(self, statement: Statement, facts: list[Fact]) -> list[Fact]:
        """The 50 of "week 50" needs no source, if that is the period or the one before."""
        if not (period := self._period) or all(fact.state == "proved" for fact in facts):
            return facts
        named = [
            n for n in namings(statement.text, period) if n.is_(period) or n.is_(period.previous)
        ]
        text = period.describe()
        proofs = (Proof("task", text, (0, len(text))),)
        return [
            Fact("date", fact.text, fact.span, "proved", proofs=proofs)
            if any(n.start < fact.span[1] <= n.end for n in named)
            else fact
            for fact in facts
        ]

    @cached_property
    def _labels(self) -> re.Pattern[str]:
        labels = {label for metric in self._metrics for label in metric.labels}
        named = sorted(filter(re.compile(r"[^\W\d]").search, labels), key=len, reverse=True)
        return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, named)) or '(?!)'})(?!\w)", re.I)


def _hold(
    mention: Mention, aims: Aims, timing: Timing, metrics: Sequence[Metric], shown: set[Metric]
) -> Ruling | None:
    """`shown` is the metrics that its sentence or row has given so far, and is added to."""
    said, headers = mention.figure, mention.statement.headers
    span = said.start, said.end
    if aims.is_elsewhere(span) or said.period or (said.kinds and not (said.money or said.percent)):
        return None
    subjects, is_named = aims.subjects(span)
    clause, way = aims.clause(span), _way(mention)
    times, kinds = timing.of(mention, clause), _kinds(mention, way, aims.text[slice(*clause)])
    meant = aims.metrics(span, [m for m in metrics if not (said.money and m.counts)], shown)
    averaged = metrics if _EACH.search(f"{headers} {aims.text[: clause[1]]}") else ()

    def results(subjects: Sequence[Subject]) -> list[Result]:
        found = [r for s in subjects for metric in meant for r in results_of(metric, s, said)]
        found += [r for s in subjects for r in averages_of(averaged, s, said)]
        return [result for result in found if result.kind in kinds]

    own = results(subjects)
    right = [result for result in own if result.kind == "change" or result.when in times]
    if equal := [result for result in right if result.is_written(said)]:
        if not (result := next((r for r in equal if _has_its_sign(mention, way, r)), None)):
            return _refuted("goes the other way", equal[0], timing)
        shown.add(result.metric)
        return _proved(said, result)
    if mistimed := next((result for result in own if result.is_written(said)), None):
        like = (r for r in right if r.is_like(mistimed) and r.subject == mistimed.subject)
        fault = f"is the value for {timing.label(mistimed.when)}"
        return _refuted(fault, next(like, mistimed), timing)
    # Two digits could be another row's by chance, where the words may mean something else.
    is_exact = len(re.sub(r"\D", "", said.text).strip("0")) > 2
    is_clear = is_exact or headers or aims.is_plain(clause)
    if not (is_clear if is_named else aims.is_plain((0, len(aims.text)))):
        return None
    labels = sorted({label for metric in meant for label in metric.labels})[:_MOST_LABELS]
    for other in results([WHOLE, *(frozenset([label]) for label in labels)]):
        if other.is_written(said) and (result := next(filter(other.is_like, right), None)):
            return _refuted(f"is the figure for {_subject(other)}", result, timing)
    return None


def _way(mention: Mention) -> int:
    said, text = mention.figure, mention.statement.text
    after = _WAY_AFTER.match(text, said.end)
    before = re.search(r"(\w+|[▲▼↑↓]) ?(?:by )?\Z", text[: said.start])
    is_amount = before and before[1].lower() in (
        "above",
        "below",
        "more",
        "less",
        "lower",
        "higher",
    )
    words = [before[1] if before and not is_amount else "", after[1] if after else ""]
    if re.search(r"\b(?:ma[dk]es?|making) up \Z", text[: said.start]):
        return 0
    way = said.direction or next((WAYS[word.lower()] for word in words if word.lower() in WAYS), 0)
    in_brackets = mention.statement.headers and re.fullmatch(r"\(.*\)", text)
    return way or (-1 if in_brackets else 0)


def _kinds(mention: Mention, way: int, wording: str) -> set[str]:
    headers = mention.statement.headers
    if way and not (mention.figure.negative and not mention.figure.percent):
        return {"change"}
    if headers and _CHANGE.search(headers) and len(mention.statement.mentions) == 1:
        return {"change"}
    if _SHARE.search(headers) or mention.statement.text.startswith(" of ", mention.figure.end):
        return {"share", "value"}
    is_level = not (way or mention.figure.percent or _CHANGE.search(wording) or " by " in wording)
    return {"value"} if is_level and not mention.worked_out else {"value", "share", "change"}


def _has_its_sign(mention: Mention, way: int, result: Result) -> bool:
    value, statement = result.amount.value, mention.statement
    if result.kind != "change":
        return (way < 0) == (value < 0) or not (way or statement.headers)
    # In a column of changes a bare figure is a rise, unless its row says otherwise.
    is_bare = _CHANGE.search(statement.headers) and not WAY.search(statement.sentence.claim.text)
    return (way or bool(is_bare)) * value >= 0


def _wrong_trends(
    aims: Aims, timing: Timing, metrics: Sequence[Metric], shown: set[Metric]
) -> Iterator[tuple[Span, Ruling]]:
    """Such as "EMEA revenue fell", where it rose. Only plain words can be held by code."""
    text = aims.text
    for word in WAY.finditer(text):
        start, end = aims.clause(word.span())
        reason = _REASON.search(text, word.end(), end)
        if not aims.is_plain((start, reason.start() if reason else end)):
            continue
        if aims.is_elsewhere(word.span()) or _NO_TREND.match(text, word.end()):
            continue
        subjects, is_named = aims.subjects(word.span())
        measures = MONEY.union(*(metric.words for metric in metrics))
        lead = stems(text[start : word.start()])
        has_subject = lead & measures or any(start <= n.start < end for n in aims.names)
        # "EMEA made $586k, down on the week before".
        has_subject = has_subject or (shown and not lead and _ON.match(text, word.end()))
        is_cell = aims.statement.headers and is_named and not aims.statement.mentions
        # "EMEA was ahead of APAC" and "made up 30%" tell of no change.
        compares = word[0].lower() in ("above", "below", "ahead", "behind", "more", "less", "added")
        compares |= bool(re.match(r" than", text[word.end() :]) and len(aims.names) > 1)
        if compares or "made" in text[start : word.start()] or not (has_subject or is_cell):
            continue
        if not timing.is_now(text[:end]):
            continue
        meant = aims.metrics(word.span(), metrics, shown)
        changes = [
            r for s in subjects for m in meant for r in results_of(m, s, None) if r.kind == "change"
        ]
        if changes and all(WAYS.get(word[0].lower(), 0) * r.amount.value < 0 for r in changes):
            yield word.span(), _refuted("is the wrong way", changes[0], timing)


def _proved(said: Figure, result: Result) -> Ruling:
    amount = result.amount
    value = abs(amount.value)
    value *= (
        100 if not amount.working and not said.rounds(value) and said.rounds(100 * value) else 1
    )
    way = (amount.value > 0) - (amount.value < 0) if result.kind == "change" else 0
    exact = replace(said, readings=(Reading(value, 0),), direction=way)
    working = amount.working and f"{amount.working} = {amount}"
    return Ruling("proved", "", _proofs(amount), working, exact)


def _refuted(fault: str, right: Result, timing: Timing) -> Ruling:
    amount = right.amount
    sign = "%" if amount.working.endswith("× 100") else ""
    size = f"{abs(amount.value):,.2f}".removesuffix(".00") + sign
    if right.kind == "change":
        gives = f"a {'rise' if amount.value > 0 else 'fall'} of {size}"
    else:
        gives = f"{'-' * (amount.value < 0)}{size} in {timing.label(right.when)}"
    how = f" ({amount.working})" if amount.working else ""
    fault = (
        f"{fault}: {right.metric.source.address} gives {_subject(right)} {gives}{how}. Say that."
    )
    return Ruling("contradicted", fault, _proofs(amount))


def _proofs(amount: Amount) -> tuple[Proof, ...]:
    return tuple(dict.fromkeys(amount.proofs))


def _subject(result: Result) -> str:
    spelled = (label for label in result.amount.cells[0].headers if label.lower() in result.subject)
    return ", ".join(spelled) or "the total"
