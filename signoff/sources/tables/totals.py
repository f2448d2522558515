"""Rows of totals and subtotals, told by their adding up."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from signoff.sources.download import Unreadable
from signoff.sources.tables.column import Column

# Odds against rows adding up by chance. From the first we ask, and from the second we are sure.
DOUBTFUL, SURE = 10, 200
# Subtotals are looked for in tables up to this long, and a last row of totals in any.
MAX_ROWS_FOR_SUBTOTALS = 100_000

# A label proves nothing, since a company can be called Total. It only raises the odds.
_LABEL = r"(?i)total|\bsum\b|summe|gesamt"
_ASK = "set `totals: true` to leave it out, or `totals: false` to keep every row"

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class _Total:
    at: int
    odds: float


def total_rows(columns: Sequence[Column], declared: bool | None) -> list[int]:
    """`declared` is what the user said of them. Raises `Unreadable` where it is in doubt."""
    numeric = [column for column in columns if column.type == "number"]
    if declared is False or not numeric:
        return []
    rows = np.flatnonzero(np.logical_or.reduce([c.values.notna().to_numpy() for c in numeric]))
    if len(rows) < 2:
        return []
    if len(rows) > MAX_ROWS_FOR_SUBTOTALS:
        if not any(_ends_in_its_sum(column, rows[-1]) for column in numeric) and not declared:
            return []
        orders = [rows]
    else:
        # Totals stand below their rows, or else above them.
        orders = [rows, rows[::-1]]
    sheets = [_Sheet(columns, order) for order in orders]
    for sheet in sheets:
        totals = sheet.totals()
        odds = prod(total.odds for total in totals)
        if totals and (declared or odds >= SURE):
            return sorted(int(sheet.rows[total.at]) for total in totals)
        if odds >= DOUBTFUL and sheet is sheets[0]:
            raise Unreadable(f"data row {rows[-1] + 1} is the sum of rows above it; {_ASK}")
    if declared:
        return [int(rows[-1])]
    if sheets[0].labelled[-1] and sheets[0].has_gaps[-1]:
        raise Unreadable(f"data row {rows[-1] + 1} looks like totals, but does not add up; {_ASK}")
    return []


def _ends_in_its_sum(column: Column, last: int) -> bool:
    values = column.values.to_numpy()
    return bool(np.isclose(np.nansum(values[:last]), values[last], rtol=1e-3))


class _Sheet:
    """The rows that hold a number, in the order in which they are added."""

    def __init__(self, columns: Sequence[Column], rows: Rows) -> None:
        numeric = [column for column in columns if column.type == "number"]
        self.rows = rows
        self.values = np.column_stack([column.values.to_numpy()[rows] for column in numeric])
        self.steps = np.array([10.0 ** -(6 if c.places is None else c.places) for c in numeric])
        self.labelled = np.logical_or.reduce([_labelled(column)[rows] for column in columns])
        # A cell is left empty, or holds a word, where most rows have a value.
        gaps = [column.values.isna().to_numpy()[rows] for column in columns]
        self.has_gaps = np.logical_or.reduce([gap & (gap.mean() <= 0.5) for gap in gaps])

    def totals(self) -> list[_Total]:
        """The likeliest rows are tried first, or a chance match would hide the true total."""
        labelled = self._walk(self.labelled)
        others = [
            self._walk(self.labelled | self.has_gaps),
            self._walk(np.ones_like(self.rows) > 0),
        ]
        # With no label to go by, every row must be counted in some total.
        whole = [found for found in others if found and found[-1].at == len(self.rows) - 1]
        return max([labelled, *whole], key=len)

    def _walk(self, likely: Mask) -> list[_Total]:
        last = len(self.rows) - 1
        tried = likely.copy() if last < MAX_ROWS_FOR_SUBTOTALS else np.zeros_like(likely)
        tried[last] = True
        is_data = np.ones(last + 1, bool)
        starts, found = [0], list[_Total]()

        def over_groups(at: int) -> _Total | None:
            """A total of several groups, such as a year's below its last quarter's."""
            for start in (*starts[:-13:-1], 0):
                if total := self._total(at, self.values[start:at][is_data[start:at]]):
                    return total
            return None

        while starts[-1] <= last:
            total = over_groups(starts[-1]) if found and tried[starts[-1]] else None
            total = total or self._next(starts[-1], tried)
            total = total or (over_groups(last) if found else None)
            if not total:
                break
            found.append(total)
            is_data[total.at] = False
            starts.append(total.at + 1)
        return found

    def _next(self, start: int, tried: Mask) -> _Total | None:
        """The first row that is the sum of those from `start`. Groups are mostly short."""
        for size in (64, 4096, len(self.rows)):
            if not (wanted := tried[start + 1 : start + size]).any():
                continue
            window = self.values[start : start + size]
            sums = np.nancumsum(window[:-1], axis=0)
            near = np.isclose(window[1:], sums, rtol=0.005, atol=0) & (sums != 0)
            for at in np.flatnonzero(near.any(axis=1) & wanted)[:100] + start + 1:
                if total := self._total(int(at), self.values[start:at]):
                    return total
        return None

    def _total(self, at: int, above: NDArray[np.float64]) -> _Total | None:
        row, count = self.values[at], len(above)
        labelled, has_gaps = self.labelled[at], self.has_gaps[at]
        if count < (1 if labelled else 2):
            return None
        sums = np.nansum(above, axis=0)
        slack = self.steps / 100 + abs(sums) * 1e-12
        if labelled:
            # Figures are often rounded for show after they were added.
            slack += np.minimum(self.steps * (count + 1) / 2, abs(sums) * 0.005)
        terms = (np.nan_to_num(above) != 0).sum(axis=0)
        adds = (abs(row - sums) <= slack) & (sums != 0)
        telling = adds & (terms >= (1 if labelled else 2))
        # Beside its sums, a row of totals holds means and ratios.
        between = (np.fmin.reduce(above) <= row) & (row <= np.fmax.reduce(above))
        if not telling.any() or not (labelled or (adds | between | np.isnan(row)).all()):
            return None
        if labelled:
            return _Total(at, SURE)
        # Round numbers add up by chance more often than others, and two more often than three.
        whole = np.rint(np.nan_to_num(above[:, telling] / self.steps[telling])).clip(-1e18, 1e18)
        grain = np.gcd.reduce(whole.astype(np.int64)).clip(1)
        odds = float(np.prod(np.clip(abs(whole.sum(axis=0)) / grain, 1, SURE))) * (count - 1) ** 2
        if count == 2 and telling.sum() == 1:
            odds = min(odds, SURE - 1)
        return _Total(at, min(odds * (SURE / 2 if has_gaps else 1), SURE))


def _labelled(column: Column) -> Mask:
    if column.type == "text":
        return column.values.str.contains(_LABEL, na=False).to_numpy(bool)
    found = np.zeros(len(column.values), bool)
    found[column.misfits.index] = column.misfits.str.contains(_LABEL)
    return found
