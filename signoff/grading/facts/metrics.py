"""A table as metrics: each column's value by subject, in this period and the one before."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

from signoff.core.period import Period
from signoff.grading.facts.fact import Proof
from signoff.grading.facts.figure import Figure, written
from signoff.grading.facts.periods import namings
from signoff.grading.facts.source import Entry, Source
from signoff.grading.facts.vocabulary import CODES
from signoff.grading.facts.words import stems

When = Literal["now", "before", "other"]
# The labels that pick some rows, in lower case. With none, it is the whole table.
Subject = frozenset[str]
WHOLE: Subject = frozenset()

_NOW = stems("current cur curr now latest")
_BEFORE = stems("previous prev prior before earlier ago preceding")
_LAST = stems("last")
_RELATIVE = _NOW | _BEFORE | _LAST | stems("day week wk month quarter period")
TOTAL = stems("total overall all grand")
MONEY = stems("revenue sales turnover amount")
_CHANGE = stems("change growth delta diff difference wow mom qoq vs")
_FORM = stems("pct percent percentage share sum count num number n k") | {c.lower() for c in CODES}
_NOT_ADDED = re.compile(
    r"(?<![a-z])(?:avg|average|mean|median|min|max|rate|ratio|share|margin|price|aov|rank|distinct"
    r"|unique|pct|per|percent\w*)(?![a-z])",
    re.I,
)
_SOME_ROWS = re.compile(r"\b(?:limit|fetch|having|qualify)\b", re.I)
_WHEN = re.compile(
    r"(?:\bwhere|\band) +[\w.]+ *[<>]=? *(?:date )?(?::\w+|'[\d: -]{10,}')|\b(?:where|and)\b"
)
_MOST_WORKED = 8


class Amount(NamedTuple):
    """An exact value, the cells that it comes from, and how."""

    value: float
    cells: tuple[Entry, ...]
    working: str = ""

    def __str__(self) -> str:
        return written(self.value)

    @property
    def proofs(self) -> tuple[Proof, ...]:
        return tuple(cell.proof for cell in self.cells[: 2 * _MOST_WORKED])


@dataclass(eq=False)
class Metric:
    """A column, together with the one that gives its previous values."""

    source: Source
    words: frozenset[str]
    # Its values are changes, which the query has worked out.
    is_change: bool = False
    # Such as a rate or a mean.
    is_ratio: bool = False
    cells: list[tuple[Subject, When, Entry]] = field(default_factory=list)
    _amounts: dict[tuple[Subject, When], Amount | None] = field(default_factory=dict)

    @property
    def figure(self) -> Figure:
        return self.cells[0][2].figure

    @cached_property
    def adds_up(self) -> bool:
        return _is_whole(self.source) and not (self.is_change or self.is_ratio)

    @cached_property
    def counts(self) -> bool:
        """It may be a count, and so is no sum of money."""
        whole = all(entry.figure.value % 1 == 0 for *_, entry in self.cells)
        cell = self.cells[0][2].cell
        return whole and bool(self.words) and not (self.words & MONEY or (cell and cell.unit))

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset().union(*(subject for subject, *_ in self.cells))

    def amount(self, subject: Subject, when: When) -> Amount | None:
        """The subject's own cell, or the sum of its rows."""
        if (subject, when) not in self._amounts:
            self._amounts[subject, when] = self._amount(subject, when)
        return self._amounts[subject, when]

    def _amount(self, subject: Subject, when: When) -> Amount | None:
        rows = [(own, e) for own, time, e in self.cells if time == when and subject <= own]
        # Labels of one column, as in "NA and EMEA together".
        if not rows and subject <= self.labels:
            rows = [(own, e) for own, time, e in self.cells if time == when and subject & own]
        exact = [entry for own, entry in rows if own == subject]
        # Beside a row of subtotals, the finer rows would count twice.
        fewest = min((len(own) for own, _ in rows), default=0)
        cells = exact or [entry for own, entry in rows if len(own) == fewest]
        values = [-e.figure.value if e.figure.negative else e.figure.value for e in cells]
        if len(exact) == 1:
            return Amount(values[0], tuple(cells))
        if not (cells and self.adds_up):
            return None
        listed = " + ".join(map(written, values))
        working = listed if len(values) <= _MOST_WORKED else f"The sum of {len(values)} rows"
        return Amount(sum(values), tuple(cells), working)


def metrics_in(sources: Sequence[Source], period: Period | None) -> list[Metric]:
    """A query for one period is joined by a query for the one before that has the same shape."""
    metrics = [metric for source in sources for metric in _metrics_of(source, period)]
    times = {metric: {when for _, when, _ in metric.cells} for metric in metrics}
    for new, old in product(metrics, metrics):
        if (times[new], times[old]) == ({"now"}, {"before"}) and _shape(new) == _shape(old):
            new.cells += old.cells
            times[new].add("before")
    return metrics


def _shape(metric: Metric) -> object:
    """Its SQL without what picks the period, which no two different measures share."""
    sql = _WHEN.sub("", metric.source.snapshot.facts.get("sql", metric.source.address).lower())
    return metric.words, re.findall(r"\w+", sql)


def _metrics_of(source: Source, period: Period | None) -> list[Metric]:
    """None for a table that has nothing to do with periods."""
    facts = source.snapshot.facts
    if source.snapshot.kind != "table" and "sql" not in facts:
        return []
    columns: dict[str, dict[int, Entry]] = defaultdict(dict)
    for entry in source.entries:
        cell = entry.cell
        if cell and not cell.is_header and cell.column_headers:
            columns[cell.column_headers[0]].setdefault(entry.line, entry)
    rows = {line: e.headers[:-1] for column in columns.values() for line, e in column.items()}
    row_times = _row_times({label for labels in rows.values() for label in labels}, period)
    times = _relative_times(list(columns)) | _dated(list(columns), period)
    # The SQL says which column is the earlier one, whatever it is called.
    earlier = {name.lower() for name in facts.get("previous_columns", ())}
    if by_sql := [name for name in columns if name.lower() in earlier]:
        times = {name: "before" if name in by_sql else "now" for name in (*times, *by_sql)}
    if not (period or "before" in (*times.values(), *row_times.values())):
        return []
    bound = set(facts.get("parameters", ()))
    is_earlier = bound == {"previous_start", "start"} and not (times or row_times)
    usual: When = "before" if is_earlier else "now"
    metrics: dict[str, Metric] = {}
    for name in sorted(columns, key=lambda name: times.get(name) == "before"):
        metric = _metric(source, name, name in times, columns[name].values())
        when: When = "now" if metric.is_change else times.get(name, usual)
        partner = _partner(name, metric, list(columns), metrics) if when == "before" else None
        metric = partner or metrics.setdefault(name, metric)
        for line, entry in columns[name].items():
            dated = [row_times[label] for label in rows[line] if label in row_times]
            own = (label for label in rows[line] if label not in row_times and not _is_total(label))
            # An earlier row's earlier column is two periods back.
            past: list[When] = [each for each in (when, *dated[:1]) if each != "now"]
            time: When = "other" if past[1:] else past[0] if past else "now"
            metric.cells.append((frozenset(map(str.lower, own)), time, entry))
    return list(metrics.values())


def _metric(source: Source, name: str, is_timed: bool, entries: Iterable[Entry]) -> Metric:
    words = _words(name) - (_RELATIVE if is_timed else frozenset()) - _FORM - TOTAL
    words = frozenset(word for word in words if not word.isdigit())
    is_ratio = _NOT_ADDED.search(name) or any(entry.figure.percent for entry in entries)
    return Metric(source, words - _CHANGE, bool(words & _CHANGE), bool(is_ratio))


def _words(name: str) -> frozenset[str]:
    """`stems` leaves out "this", which here is a word that counts."""
    return stems(re.sub(r"(?<![A-Za-z])[Tt]his(?![a-z])", "current ", name))


def _is_total(label: str) -> bool:
    """Such as "All regions" and "Grand total"."""
    words = label.split()
    return len(words) < 3 and not stems(" ".join(words[:1])).isdisjoint(TOTAL)


def _is_whole(source: Source) -> bool:
    """Whether its rows are all that there are."""
    snapshot = source.snapshot
    shown = sum(bool(block.cells) for block in source.blocks) - 1
    cut = snapshot.facts.get("profile", {}).get("rows", shown) > shown
    cut |= snapshot.kind == "tool" and not source.blocks[-1].cells
    return not (cut or _SOME_ROWS.search(snapshot.facts.get("sql", "")))


def _relative_times(names: Sequence[str]) -> dict[str, When]:
    """`last_week` is the earlier one beside `this_week`, and the later one beside `week_before`."""
    words = {name: _words(name) for name in names if "year" not in _words(name)}
    times: dict[str, When] = {name: "now" for name in words if words[name] & _NOW}
    times |= {name: "before" for name in words if words[name] & _BEFORE}
    last = [name for name in words if words[name] & _LAST and name not in times]
    for name in last:
        own = words[name] - _RELATIVE
        like = {times.get(n, "now") for n in words if n not in last and words[n] - _RELATIVE == own}
        # In `revenue | last_week`, the earlier column has no measure of its own.
        is_earlier = "now" in like or not (own or like or len(last) == len(words))
        times[name] = "before" if is_earlier else "now"
    return times


def _dated(names: Sequence[str], period: Period | None) -> dict[str, When]:
    if not period:
        return {}
    spans: dict[When, Period] = {"now": period, "before": period.previous}
    times: dict[str, When] = {}
    for name in names:
        for naming in namings(name.replace("_", " "), period)[:1]:
            first, last = naming.readings[0]
            within = (when for when, p in spans.items() if p.start <= first and last < p.end)
            times[name] = next(within, "other")
    return times


def _row_times(labels: set[str], period: Period | None) -> dict[str, When]:
    """For the labels that say when, such as "previous" or a date."""
    relative = [label for label in labels if _words(label) and _words(label) <= _RELATIVE]
    times = _relative_times(relative)
    numbered = [label for label in labels if re.search(r"\d", label)]
    if period and period.length == "week":
        weeks = {f"week {label}": label for label in numbered if label.isdigit()}
        found = _dated(list(weeks), period)
        if {"now", "before"} <= set(found.values()):
            times |= {weeks[name]: when for name, when in found.items()}
    return times | _dated(numbered, period)


def _partner(
    name: str, earlier: Metric, order: list[str], metrics: dict[str, Metric]
) -> Metric | None:
    """The column whose previous values these are: its namesake, or else its neighbour."""

    def distance(other: str) -> tuple[bool, bool, int]:
        gap = order.index(name) - order.index(other)
        return metrics[other].words != earlier.words, gap < 0, abs(gap)

    free = [
        other
        for other, metric in metrics.items()
        if not metric.is_change and metric.is_ratio == earlier.is_ratio
        if all(entry.headers[-1] == other for *_, entry in metric.cells)
    ]
    return metrics[min(free, key=distance)] if free else None
