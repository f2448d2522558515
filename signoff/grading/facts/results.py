"""What follows from a metric's exact cells: values, totals, changes, shares and averages."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Literal, NamedTuple

from signoff.grading.facts.figure import Figure
from signoff.grading.facts.metrics import WHOLE, Amount, Metric, Subject, When

_TIMES: tuple[When, ...] = ("now", "before")
_POINTS = ("point", "points", "pts", "pp", "ppt", "percentage")


class Result(NamedTuple):
    """Something that follows from a metric."""

    kind: Literal["value", "share", "change", "share of change"]
    amount: Amount
    metric: Metric
    subject: Subject
    when: When = "now"

    def is_like(self, other: "Result") -> bool:
        return (self.kind, self.metric) == (other.kind, other.metric)

    def is_written(self, said: Figure) -> bool:
        """Whether that is its size, at the precision that it is given in."""
        amount, cell = self.amount, self.amount.cells[0]
        if not amount.working:  # A cell of 0.029 is also read as 2.9%.
            readings = (e.figure for e in cell.source.by_line[cell.line] if e.cell == cell.cell)
            return any(map(said.restates, readings))
        is_count = not said.kinds and said.value < 10 and said.readings[0].step == 1
        return said.value == abs(amount.value) if is_count else said.rounds(abs(amount.value))


def results_of(metric: Metric, subject: Subject, said: Figure | None) -> Iterator[Result]:
    """Those that could be written as `said` is: in percent, or in the metric's own unit."""
    # A query may be about one region and have no column that says so.
    picked = re.findall(r"= *'([^']*)'", metric.source.snapshot.facts.get("sql", "").lower())
    rows = frozenset(own for own in subject if own in metric.labels or own not in picked)
    amounts = {when: amount for when in _TIMES if (amount := metric.amount(rows, when))}
    percent = bool(said and said.percent)
    points = bool(said and (said.noun in _POINTS or said.text.endswith(_POINTS)))
    if metric.is_change:
        yield from [Result("change", amounts["now"], metric, subject)] if "now" in amounts else ()
        return
    in_percent = metric.figure.percent
    fits = not said or said.same_unit(metric.figure) or (points and in_percent)
    if fits and (metric.is_ratio or not percent):
        yield from (Result("value", amount, metric, subject, w) for w, amount in amounts.items())
    if fits or percent:
        # A rate that rose by 2% may have risen by 2 points.
        for as_percent in {percent and not points, percent and not metric.is_ratio}:
            yield from (Result("change", c, metric, subject) for c in _change(amounts, as_percent))
    if not (metric.adds_up and (percent or points)):
        return
    for whole in dict.fromkeys([WHOLE, *(rows - {label} for label in rows)]):
        totals = {when: total for when in amounts if (total := metric.amount(whole, when))}
        shares = {w: _ratio(amounts[w], t, 100) for w, t in totals.items() if t.value}
        yield from (Result("share", share, metric, subject, w) for w, share in shares.items())
        for own, overall in zip(_change(amounts, False), _change(totals, False), strict=False):
            if overall.value:
                yield Result("share of change", _ratio(own, overall, 100), metric, subject)
        if points:
            yield from (Result("change", c, metric, subject) for c in _change(shares, False))


def averages_of(metrics: Sequence[Metric], subject: Subject, said: Figure) -> Iterator[Result]:
    """One sum for each of a count, as an average order is."""
    for top, count in permutations((metric for metric in metrics if metric.adds_up), 2):
        if not count.counts or top.source is not count.source:
            continue
        pairs = {when: (top.amount(subject, when), count.amount(subject, when)) for when in _TIMES}
        means = {when: _ratio(a, b) for when, (a, b) in pairs.items() if a and b and b.value}
        if not said.percent:
            yield from (Result("value", mean, top, subject, when) for when, mean in means.items())
        yield from (Result("change", c, top, subject) for c in _change(means, said.percent))


def _ratio(part: Amount, whole: Amount, times: int = 1) -> Amount:
    working = f"{part} / {whole}" + f" × {times}" * (times > 1)
    return Amount(times * part.value / whole.value, (*part.cells, *whole.cells), working)


def _change(amounts: dict[When, Amount], percent: bool) -> Iterator[Amount]:
    if not ((new := amounts.get("now")) and (old := amounts.get("before"))):
        return
    cells = (*new.cells, *old.cells)
    if not percent:
        yield Amount(new.value - old.value, cells, f"{new} - {old}")
    elif old.value > 0:
        yield Amount(100 * (new.value / old.value - 1), cells, f"({new} / {old} - 1) × 100")
