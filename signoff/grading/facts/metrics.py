"""A table of a period's numbers: its cells by period, and their totals, changes, shares and means.

Each becomes a labelled value, so that a sentence is held to it as to any other.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import permutations

from signoff.core.period import Period
from signoff.grading.facts.figure import written
from signoff.grading.facts.periods import namings
from signoff.grading.facts.source import Source
from signoff.grading.facts.subjects import WHOLE
from signoff.grading.facts.timing import BEFORE, NOW
from signoff.grading.facts.value import Labels, Value, Words, resulting, worked
from signoff.grading.facts.vocabulary import CODES, PERCENT
from signoff.grading.facts.words import stems

# The labels that pick some rows. With none, it is the whole table.
Rows = frozenset[str]

_NOW = stems("current cur curr now latest")
_BEFORE = stems("previous prev prior before earlier ago preceding")
_RELATIVE = _NOW | _BEFORE | stems("last day week wk month quarter period")
_TOTAL = stems("total overall all grand")
_MONEY = stems("revenue")
_CHANGE = stems("change growth delta diff difference wow mom qoq vs")
_FORM = stems("pct percent percentage share sum count num number n k") | {c.lower() for c in CODES}
_NOT_ADDED = stems(
    "avg average mean median min max rate ratio share margin price aov rank distinct unique pct "
    "percent percentage"
)
_SOME_ROWS = re.compile(r"\b(?:limit|fetch|having|qualify)\b", re.I)
_WHEN = re.compile(
    r"(?:\bwhere|\band) +[\w.]+ *[<>]=? *(?:date )?(?::\w+|'[\d: -]{10,}')|\b(?:where|and)\b"
)
_MOST_SUBJECTS, _MOST_WORKED = 60, 8


@dataclass(eq=False)
class _Metric:
    """A column, together with the one that gives its previous values."""

    source: Source
    name: str
    words: Words
    is_change: bool
    # Not so a rate or a mean, or a result that has been cut short.
    adds_up: bool
    cells: dict[str, list[tuple[Rows, Value]]] = field(default_factory=lambda: defaultdict(list))

    def amounts(self, rows: Rows) -> dict[str, Value]:
        """For each period, these rows' own cell or the sum of theirs."""
        amounts = {}
        for when in self.cells.keys() & {NOW, BEFORE}:
            under = [(own, cell) for own, cell in self.cells[when] if rows <= own]
            # Beside a row of subtotals, the finer rows would count twice.
            fewest = min((len(own) for own, _ in under), default=0)
            cells = [cell for own, cell in under if len(own) == fewest]
            numbers = [cell.figure.signed for cell in cells]
            if len(cells) == 1 and fewest == len(rows):
                amounts[when] = cells[0]
            elif cells and self.adds_up:
                listed = " + ".join(map(written, numbers))
                how = listed if len(cells) <= _MOST_WORKED else f"The sum of {len(cells)} rows"
                amounts[when] = resulting(sum(numbers), cells[0].figure, how, *cells)
        return amounts


def with_metrics(
    sources: Sequence[Source], period: Period | None, report: Words
) -> dict[Source, list[Value]]:
    """All the values of those sources that have to do with periods."""
    metrics = [metric for source in sources for metric in _metrics_of(source, period)]
    # A query for one period is joined by a query of the same shape for the one before.
    for new, old in permutations(metrics, 2):
        if ({*new.cells}, {*old.cells}) == ({NOW}, {BEFORE}) and _shape(new) == _shape(old):
            new.cells[BEFORE], old.cells[NOW] = old.cells[BEFORE], new.cells[NOW]
    times = {NOW: "this period", BEFORE: "the previous period"}
    times |= {NOW: period.label, BEFORE: period.previous.label} if period else {}
    found: dict[Source, list[Value]] = defaultdict(list)
    for metric in metrics:
        every = dict.fromkeys(rows for cells in metric.cells.values() for rows, _ in cells)
        labels = dict.fromkeys(frozenset([label]) for rows in every for label in sorted(rows))
        # In a long table, the rows that the report names are enough.
        subjects = sorted(labels | every, key=lambda rows: not stems(" ".join(rows)) <= report)
        for rows in dict.fromkeys([Rows(), *subjects[:_MOST_SUBJECTS]]):
            who = ", ".join(sorted(rows)) or "the total"
            subject = stems(" ".join(rows)) or WHOLE
            for kind, words, when, value in _results(metric, rows, metrics):
                text = written(round(value.figure.value, 2)) + "%" * value.figure.percent
                what = f"{'average' * (words != metric.words)} {metric.name} {kind}"
                way = -1 if value.figure.negative else 1
                found[metric.source].append(
                    replace(
                        value,
                        figure=replace(value.figure, text=text, direction=way * (kind == "change")),
                        labels=Labels(subject, words, frozenset([when])),
                        names=subject,
                        words=subject | words,
                        title=f"{who}, {what.strip()}, {times[when]}",
                        layout="metric",
                        group=(metric.source, kind, kind == "share" and not rows),
                    )
                )
    for source, values in found.items():
        labelled = {value.proofs for value in values if not value.working}
        # A profile repeats a column's least and greatest cells, without their rows.
        repeated = {v.figure.value for v in values if v.figure.is_precise and not v.working}
        rest = (v for v in source.values if v.layout == "cell" or v.figure.value not in repeated)
        values += [value for value in rest if value.proofs not in labelled]
    return found


def _results(
    metric: _Metric, rows: Rows, metrics: Sequence[_Metric]
) -> Iterator[tuple[str, Words, str, Value]]:
    """Each with its kind, what it measures, and its period."""
    if not (amounts := metric.amounts(rows)):
        return
    unit, words = next(iter(amounts.values())).figure, metric.words
    percent = replace(unit, kinds=PERCENT)
    # A rate of 0.029 is also 2.9%.
    twins = {} if metric.adds_up else {v.proofs: v for v in metric.source.values}
    rates = {w: twins.get(a.proofs, a) for w, a in amounts.items()}
    series = [("", words, amounts), *[("", words, rates)] * (rates != amounts)]
    if metric.is_change:
        yield from (("change", words, NOW, v) for *_, each in series for v in each.values())
        return
    totals = metric.amounts(Rows()) if metric.adds_up else {}
    series.append(("share", words, _ratios("{} / {} × 100", amounts, totals, percent=True)))
    for count in metrics if metric.adds_up else ():
        if count is not metric and count.source is metric.source and _counts(count):
            means = _ratios("{} / {}", amounts, count.amounts(rows), percent=False)
            series.append(("", stems("average") | words | count.words, means))
    for kind, measure, each in series:
        yield from ((kind, measure, when, value) for when, value in each.items())
        if len(each) == 2:
            new, old = each[NOW], each[BEFORE]
            # The change of a share is in points, and would pass for the amount's own in percent.
            like = replace(percent, noun="points") if kind else new.figure
            yield "change", measure, NOW, worked("{} - {}", like, new, old)
            if old.figure.signed > 0 and not kind:
                yield "change", measure, NOW, worked("({} / {} - 1) × 100", percent, new, old)
    if len(amounts) == len(totals) == 2 and totals[NOW].figure.value != totals[BEFORE].figure.value:
        cells = (each[when] for each in (amounts, totals) for when in (NOW, BEFORE))
        part = worked("({} - {}) / ({} - {}) × 100", percent, *cells)
        yield "share of the change", words, NOW, part


def _ratios(
    formula: str, parts: dict[str, Value], wholes: dict[str, Value], *, percent: bool
) -> dict[str, Value]:
    return {
        when: worked(formula, replace(p.figure, kinds=PERCENT) if percent else p.figure, p, whole)
        for when, p in parts.items()
        if (whole := wholes.get(when)) and whole.figure.value
    }


def _counts(metric: _Metric) -> bool:
    figures = [cell.figure for cells in metric.cells.values() for _, cell in cells]
    are_counts = not any(figure.value % 1 or figure.kinds for figure in figures)
    return metric.adds_up and are_counts and not metric.words & _MONEY


def _shape(metric: _Metric) -> object:
    """Its SQL without what picks the period, which no two different measures share."""
    sql = _WHEN.sub("", metric.source.snapshot.facts.get("sql", metric.source.address).lower())
    return metric.words, re.findall(r"\w+", sql)


def _metrics_of(source: Source, period: Period | None) -> list[_Metric]:
    facts = source.snapshot.facts
    if source.snapshot.kind != "table" and "sql" not in facts:
        return []
    columns = source.columns
    cells = [(name, cell) for name in columns for cell in columns[name].values()]
    row_times = _row_times({row for _, c in cells for row in c.proofs[0].labels[:-1]}, period)
    times = _relative_times(list(columns)) | _dated(list(columns), period)
    # The SQL says which column is the earlier one, whatever it is called.
    earlier = {name.lower() for name in facts.get("previous_columns", ())}
    if by_sql := [name for name in columns if name.lower() in earlier]:
        times = {name: BEFORE if name in by_sql else NOW for name in (*times, *by_sql)}
    if not (period or BEFORE in (*times.values(), *row_times.values())):
        return []
    is_earlier = set(facts.get("parameters", ())) == {"previous_start", "start"}
    usual = BEFORE if is_earlier and not (times or row_times) else NOW
    metrics: dict[str, _Metric] = {}
    for name in sorted(columns, key=lambda name: times.get(name) == BEFORE):
        metric = _metric(source, name, name in times, list(columns[name].values()))
        when = NOW if metric.is_change else times.get(name, usual)
        partner = _partner(metric, list(columns), metrics) if when == BEFORE else None
        metric = partner or metrics.setdefault(name, metric)
        for value in columns[name].values():
            labels = value.proofs[0].labels[:-1]
            dated = [row_times[label] for label in labels if label in row_times]
            own = (label for label in labels if label not in row_times and not is_total(label))
            # An earlier row's earlier column is two periods back.
            past = [each for each in (when, *dated[:1]) if each != NOW]
            if metric.adds_up:
                figure = replace(value.figure, open_to=value.figure.open_to - PERCENT)
                value = replace(value, figure=figure)
            metric.cells["" if past[1:] else past[0] if past else NOW].append((Rows(own), value))
    return list(metrics.values())


def _metric(source: Source, name: str, is_timed: bool, cells: Sequence[Value]) -> _Metric:
    words = _words(name.replace("amount", "revenue")) - _FORM - _TOTAL
    words = frozenset(w for w in words if not w.isdigit() and not (is_timed and w in _RELATIVE))
    # A column that is named only for its period is taken for the money.
    measure = words - _CHANGE or _MONEY
    is_added = adds_up(name, cells) and is_whole(source)
    return _Metric(source, name, measure, bool(words & _CHANGE), is_added)


def adds_up(name: str, cells: Sequence[Value]) -> bool:
    is_ratio = re.search(r"(?<![a-z])per(?![a-z])", name.lower())
    is_percent = any(cell.figure.percent for cell in cells)
    return not (is_ratio or is_percent or _words(name) & (_NOT_ADDED | _CHANGE))


def _words(name: str) -> Words:
    """`stems` leaves out "this", which here is a word that counts."""
    return stems(re.sub(r"(?<![A-Za-z])[Tt]his(?![a-z])", "current ", name))


def is_total(label: str) -> bool:
    """Such as "All regions" and "Grand total"."""
    words = label.split()
    return len(words) < 3 and not stems(" ".join(words[:1])).isdisjoint(_TOTAL)


def is_whole(source: Source) -> bool:
    """Whether its rows are all that there are."""
    snapshot = source.snapshot
    shown = sum(bool(block.cells) for block in source.blocks) - 1
    cut = snapshot.facts.get("profile", {}).get("rows", shown) > shown
    cut |= snapshot.kind == "tool" and not source.blocks[-1].cells
    return not (cut or _SOME_ROWS.search(snapshot.facts.get("sql", "")))


def _relative_times(names: Sequence[str]) -> dict[str, str]:
    """`last_week` is the earlier one beside `this_week`, and the later one beside `week_before`."""
    words = {name: _words(name) for name in names if "year" not in _words(name)}
    times = {name: NOW for name in words if words[name] & _NOW}
    times |= {name: BEFORE for name in words if words[name] & _BEFORE}
    last = [name for name in words if "last" in words[name] and name not in times]
    for name in last:
        own = words[name] - _RELATIVE
        like = {times.get(n, NOW) for n in words if n not in last and words[n] - _RELATIVE == own}
        # In `revenue | last_week`, the earlier column has no measure of its own.
        times[name] = BEFORE if NOW in like or not (own or like or len(last) == len(words)) else NOW
    return times


def _dated(names: Sequence[str], period: Period | None) -> dict[str, str]:
    """Empty for a time that is in neither period."""
    spans = {NOW: period, BEFORE: period.previous} if period else {}
    return {
        name: next((when for when, p in spans.items() if p.start <= first and last < p.end), "")
        for name in names
        for naming in (namings(name.replace("_", " "), period)[:1] if period else ())
        for first, last in naming.readings[:1]
    }


def _row_times(labels: set[str], period: Period | None) -> dict[str, str]:
    """For the labels that say when, such as "previous", a date or a week's number."""
    relative = [label for label in labels if _words(label) and _words(label) <= _RELATIVE]
    numbered = [label for label in labels if re.search(r"\d", label)]
    weeks = _dated([f"week {label}" for label in numbered if label.isdigit()], period)
    weeks = weeks if {NOW, BEFORE} <= set(weeks.values()) else {}
    by_week = {name.removeprefix("week "): when for name, when in weeks.items()}
    return _relative_times(relative) | by_week | _dated(numbered, period)


def _partner(earlier: _Metric, order: list[str], metrics: dict[str, _Metric]) -> _Metric | None:
    """The column whose previous values these are: its namesake, or else its neighbour."""

    def distance(other: _Metric) -> tuple[bool, bool, int]:
        gap = order.index(earlier.name) - order.index(other.name)
        return other.words != earlier.words, gap < 0, abs(gap)

    like = (m for m in metrics.values() if not m.is_change and m.adds_up == earlier.adds_up)
    free = (
        m for m in like if all(c.proofs[0].labels[-1] == m.name for _, c in m.cells.get(BEFORE, ()))
    )
    return min(free, key=distance, default=None)
