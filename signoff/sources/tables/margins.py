"""Rows that people add to a table, and that are not data."""

import re
from collections.abc import Sequence

import numpy as np

from signoff.sources.tables.cells import Cells
from signoff.sources.tables.column import Column

_UNIT = re.compile(
    r"\(\D.{0,20}\)|\[\D.{0,20}\]|[dmy]{1,4}([-/.][dmy]{1,4}){2}"
    r"|(in )?([km]?[$€£¥₹][km]?|[%‰]|° ?[cf]?|usd|eur|gbp|chf|jpy|cad|aud|percent|ppm|[kmg]b"
    r"|[kcmµn]?[mglsw][23²³]?|[km]?wh|[hk]?pa|hz|lbs?|oz|ft|mph|min|h|pcs|units|count"
    r"|(second|minute|hour|day|week|month|year)s)(/\w{1,6})?",
    re.I,
)
_NO_UNIT = re.compile(r"[-–—]*|text", re.I)
_MARKS_A_NOTE = re.compile(r"^[*#†(]|[^\W\d]: ")
_ROWS_TO_COMPARE = 100
_MAX_NOTES = 30


def units_row(cells: Cells) -> list[str]:
    """The first row, if it holds only units, such as kg or (EUR), and one stands over numbers."""
    units, over_numbers = [], False
    for column in cells.columns:
        top = ["" if c is None else str(c).strip() for c in column[:_ROWS_TO_COMPARE].to_pylist()]
        first, *below = top or [""]
        units.append("" if _NO_UNIT.fullmatch(first) else first)
        if not units[-1]:
            continue
        if not _UNIT.fullmatch(first) or first in below:
            return []
        over_numbers |= sum(map(_has_digits, below)) * 2 > sum(map(bool, below))
    return units if over_numbers else []


def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(text) or _NO_UNIT.fullmatch(text))


def notes_below(columns: Sequence[Column], totals: Sequence[int]) -> range:
    """Whatever words follow the totals, or else remarks that end the table."""
    end = start = len(columns[0].empty)
    under_totals = bool(totals) and totals[-1] == _last_figure(columns)
    for row in range(end - 1, max(end - _MAX_NOTES, 0), -1):
        filled = [column for column in columns if not column.empty[row]]
        words = [cell for column in filled if isinstance(cell := column.cell(row), str)]
        if len(words) < len(filled) or row in totals:
            break
        if filled and not (under_totals or _is_remark(columns, filled, row)):
            break
        if not (filled or under_totals or start < end):
            break
        start = row
    return range(start, end)


def _last_figure(columns: Sequence[Column]) -> int:
    lasts = (c.values.last_valid_index() for c in columns if c.type == "number")
    return max((int(str(last)) for last in lasts if last is not None), default=-1)


def _is_remark(columns: Sequence[Column], filled: Sequence[Column], row: int) -> bool:
    """A lone phrase, unlike what stands above it, in a table whose other cells are filled."""
    if len(filled) > 1 or filled[0] is not columns[0] or len(columns) < 2:
        return False
    in_use = np.logical_or.reduce([~column.empty[:_ROWS_TO_COMPARE] for column in columns[1:]])
    above = [str(filled[0].cell(n)) for n in np.flatnonzero(in_use).tolist()]
    text = str(filled[0].cell(row))
    if len(above) * 2 < min(row, _ROWS_TO_COMPARE) - 2 or not above:
        return False
    if _MARKS_A_NOTE.search(text):
        return not any(map(_MARKS_A_NOTE.search, above))
    return len(text.split()) > max(len(cell.split()) for cell in above) + 2


def _has_digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))
