"""Holds a report to its metrics: each value to its row and period, and each change to its sign.

Totals, changes, shares and averages are worked out from the exact cells. Where the words name
nothing that a table has, there is no ruling here, and the figure is held like any other.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from signoff.core.document import Span
from signoff.core.draft import Claim
from signoff.core.period import Period
from signoff.grading.facts.aims import WAY, WAYS, Aims
from signoff.grading.facts.fact import Fact, Proof, Ruling
from signoff.grading.facts.figure import Figure, Reading
from signoff.grading.facts.labels import Labels
from signoff.grading.facts.metrics import WHOLE, Amount, Metric, Subject, metrics_in
from signoff.grading.facts.results import Result, averages_of, results_of
from signoff.grading.facts.source import Source
from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.timing import Timing
from signoff.grading.facts.vocabulary import PERCENT
from signoff.grading.facts.words import stems

_SHARE = re.compile(r"\b(?:share|mix|of (?:the )?total)\b", re.I)
_CHANGE = re.compile(r"\b(?:change|growth|diff\w*|delta|wow|mom|qoq|trend|vs)\b|[Δ±]|w/w", re.I)
_OF_THE_CHANGE = re.compile(rf" of (?:the|that|this) (?:\S+ ){{0,2}}(?:change|{WAY.pattern})")
_EACH = re.compile(r"\b(?:averag\w+|avg|mean|aov|per|each|basket)\b", re.I)
_WAY_AFTER = re.compile(r"(?: points?| pts?)?(?: [a-z]+s)? (\w+)\b(?! (?:to|from)\b)")
_NO_TREND = re.compile(r"\b(?:short|above|below|ahead|behind|more|less|added|made up|per)\b", re.I)
_REASON = re.compile(r"\b(?:because|after|due|amid|despite|following|thanks|on)\b|\Z", re.I)
_ON = re.compile(r"(?: \w+ly)? (?:on|from|to|than|versus|vs|against|week|month)\b")
_MOST_LABELS = 300


class Compared(NamedTuple):
    figures: dict[Mention, Ruling]
    # The words of movement that are wrong.
    trends: dict[Statement, list[tuple[Span, Ruling]]]


class Comparer:
    def __init__(self, sources: Sequence[Source], period: Period | None, report: str) -> None:
        self._period, self._timing = period, Timing(period, report)
        self._metrics = metrics_in(sources, period)
        self._labels = Labels(label for metric in self._metrics for label in metric.labels)
        self._compared: dict[Claim, Compared] = {}

    def rule(
        self, claim: Claim, statements: Iterable[Statement], sources: Sequence[Source]
    ) -> Compared:
        """A whole paragraph, item or row, against the tables among these sources."""
        if claim in self._compared:
            return self._compared[claim]
        metrics = [metric for metric in self._metrics if metric.source in sources]
        figures, trends = compared = Compared({}, {})
        shown: list[Result] = []
        for statement in statements if metrics else ():
            aims = Aims(statement, self._labels, self._metrics, self._period)
            shown = shown if statement.headers else []
            for mention in statement.mentions:
                if ruling := _hold(mention, aims, self._timing, metrics, shown):
                    figures[mention] = ruling
            if all(figures[m].state == "proved" for m in statement.mentions if m in figures):
                trends[statement] = list(_wrong_trends(aims, self._timing, metrics, shown))
        return self._compared.setdefault(claim, compared)

    def with_names_proved(self, statement: Statement, facts: list[Fact]) -> list[Fact]:
        """No source need spell out "week 50" for the period, or "North America" for a row NA."""
        if all(fact.state == "proved" for fact in facts):
            return facts
        rows = [name[:2] for name in self._labels.in_(statement.text)]
        periods = self._timing.own_in(statement.text)

        def proved(fact: Fact) -> Fact:
            if any(start < fact.span[1] <= end for start, end in periods):
                return Fact("date", fact.text, fact.span, "proved")
            is_row = any(start <= fact.span[0] and fact.span[1] <= end for start, end in rows)
            return (
                Fact("name", fact.text, fact.span, "proved")
                if is_row and fact.kind == "name"
                else fact
            )

        return [
            fact if fact.state == "proved" and fact.kind != "figure" else proved(fact)
            for fact in facts
        ]


def _hold(
    mention: Mention, aims: Aims, timing: Timing, metrics: Sequence[Metric], shown: list[Result]
) -> Ruling | None:
    """`shown` is what its sentence or row has given so far, and is added to."""
    said, headers = mention.figure, mention.statement.headers
    span = said.start, said.end
    if "%" in headers and not said.kinds:
        said = replace(said, kinds=PERCENT)
    if aims.is_elsewhere(span) or said.period or (said.kinds and not (said.money or said.percent)):
        return None
    subjects, is_named = aims.subjects(span)
    subjects += [] if is_named else [result.subject for result in shown[-1:]]
    clause, way = aims.clause(span), _way(mention)
    times, kinds = timing.of(mention, clause), _kinds(mention, way, aims.text[slice(*clause)])
    among = [metric for metric in metrics if not (said.money and metric.counts)]
    meant = aims.metrics(span, among, [result.metric for result in shown])
    averaged = metrics if _EACH.search(f"{headers} {aims.text[: clause[1]]}") else ()

    def results(subjects: Sequence[Subject]) -> list[Result]:
        found = [r for s in subjects for metric in meant for r in results_of(metric, s, said)]
        found += [r for s in subjects for r in averages_of(averaged, s, said)]
        return [result for result in found if result.kind in kinds]

    own = results(subjects)
    # Once this period's value is given, another may be the previous one's with no word to say so.
    given = {(r.kind, r.metric, r.subject) for r in shown if r.when == "now" and times == {"now"}}
    right = [
        r
        for r in own
        if r.kind == "change" or r.when in times or (r.kind, r.metric, r.subject) in given
    ]
    if equal := [result for result in right if result.is_written(said)]:
        if not (result := next((r for r in equal if _has_its_sign(mention, way, r)), None)):
            return _refuted("goes the other way", equal[0], timing)
        shown.append(result)
        return _proved(said, result)
    if mistimed := next((result for result in own if result.is_written(said)), None):
        like = (r for r in right if r.is_like(mistimed) and r.subject == mistimed.subject)
        fault = f"is the value for {timing.label(mistimed.when)}"
        return _refuted(fault, next(like, mistimed), timing)
    # Two digits could be another row's by chance, where the words may mean something else.
    is_exact = len(re.sub(r"\D", "", said.text).strip("0")) > 2
    is_clear = is_exact or headers or aims.is_plain(clause)
    is_sure = is_clear if is_named else aims.is_all_plain
    labels = sorted({label for metric in meant for label in metric.labels})[:_MOST_LABELS]
    for other in results([WHOLE, *(frozenset([label]) for label in labels)]):
        if not other.is_written(said):
            continue
        if is_sure and (result := next(filter(other.is_like, right), None)):
            return _refuted(f"is the figure for {_subject(other)}", result, timing)
        # "Our largest region made $812k, up 3%": the value says which row the rest is about.
        if is_exact and not is_named and other.kind == "value" and other.when in times:
            shown.append(other)
            break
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
    if _OF_THE_CHANGE.match(mention.statement.text, mention.figure.end):
        return {"share of change", "change"}
    if way and not (mention.figure.negative and not mention.figure.percent):
        return {"change"}
    if headers and _CHANGE.search(headers) and len(mention.statement.mentions) == 1:
        return {"change"}
    if _SHARE.search(headers) or mention.statement.text.startswith(" of ", mention.figure.end):
        return {"share", "value"}
    moved = _CHANGE.search(wording) or WAY.search(wording) or " by " in wording
    is_level = not (way or mention.figure.percent or moved)
    return {"value"} if is_level and not mention.worked_out else {"value", "share", "change"}


def _has_its_sign(mention: Mention, way: int, result: Result) -> bool:
    value, statement = result.amount.value, mention.statement
    if result.kind != "change":
        return (way < 0) == (value < 0) or not (way or statement.headers)
    # In a column of changes a bare figure is a rise, unless its row says otherwise.
    is_bare = _CHANGE.search(statement.headers) and not WAY.search(statement.sentence.claim.text)
    return (way or bool(is_bare)) * value >= 0


def _wrong_trends(
    aims: Aims, timing: Timing, metrics: Sequence[Metric], shown: list[Result]
) -> Iterator[tuple[Span, Ruling]]:
    """Such as "EMEA revenue fell", where it rose. Only plain words can be held by code."""
    for word in WAY.finditer(aims.text):
        span, way = word.span(), WAYS.get(word[0].lower(), 0)
        if not (_is_trend(word, aims, bool(shown)) and timing.is_now(aims.text)):
            continue
        meant = aims.metrics(span, metrics, [result.metric for result in shown])
        for subjects in [[each] for each in aims.listed(span)] or [aims.subjects(span)[0]]:
            results = (r for s in subjects for m in meant for r in results_of(m, s, None))
            changes = [result for result in results if result.kind == "change"]
            if changes and all(way * change.amount.value < 0 for change in changes):
                yield span, _refuted("is the wrong way", changes[0], timing)


def _is_trend(word: re.Match[str], aims: Aims, after_a_figure: bool) -> bool:
    """Whether it says of a named row or metric, and of nothing else, that it rose or fell."""
    text, statement = aims.text, aims.statement
    start, end = aims.clause(word.span())
    reason = _REASON.search(text, word.end(), end)
    if not aims.is_plain((start, reason.start() if reason else end)):
        return False
    against_a_row = text.startswith(" than", word.end()) and len(aims.names) > 1
    if against_a_row or aims.is_elsewhere(word.span()) or _NO_TREND.search(text, start, end):
        return False
    if statement.headers:
        return not statement.mentions and aims.subjects(word.span())[1]
    if not (lead := stems(text[start : word.start()])):  # "$586k, down on the week before".
        return after_a_figure and bool(_ON.match(text, word.end()))
    return bool(lead & aims.measures) or any(start <= name.start < end for name in aims.names)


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
