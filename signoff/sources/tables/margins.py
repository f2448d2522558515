"""Rows that people add to a table, and that are not data."""

import re

from signoff.sources.tables.cells import Cells

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.I)
_UNIT = re.compile(
    r"\(\D.{0,20}\)|\[\D.{0,20}\]|[dmy]{1,4}([-/.][dmy]{1,4}){2}"
    r"|(in )?([km]?[$€£¥₹][km]?|[%‰]|° ?[cf]?|usd|eur|gbp|chf|jpy|cad|aud|percent|ppm|[kmg]b"
    r"|[kcmµn]?[mglsw][23²³]?|[km]?wh|[hk]?pa|hz|lbs?|oz|ft|mph|min|h|pcs|units|count"
    r"|(second|minute|hour|day|week|month|year)s)(/\w{1,6})?",
    re.I,
)
_NO_UNIT = re.compile(r"[-–—]*|text", re.I)
_ROWS_TO_COMPARE = 100


def starts_with_units(cells: Cells) -> bool:
    """The first row holds nothing but units, such as kg or (EUR), and one stands over numbers."""
    over_numbers = False
    for column in cells.columns:
        top = ["" if c is None else str(c).strip() for c in column[:_ROWS_TO_COMPARE].to_pylist()]
        first, *below = top or [""]
        if _NO_UNIT.fullmatch(first):
            continue
        if not _UNIT.fullmatch(first) or first in below:
            return False
        over_numbers |= sum(map(_has_digits, below)) * 2 > sum(map(bool, below))
    return over_numbers


def ends_in_totals(cells: Cells) -> bool:
    """The last row starts with a word such as Total, which no row above it has."""
    filled = (column for column in cells.columns if len(column) > 1 and column[-1].as_py())
    first = next(filled, None)
    if first is None or not _TOTAL.fullmatch(str(first[-1]).strip()):
        return False
    rest = [str(column[-1].as_py() or "") for column in filled]
    only_sums = bool(rest) and all(map(_has_digits, rest))
    return only_sums and first.index(first[-1]).as_py() == len(first) - 1


def _has_digits(cell: str) -> bool:
    return any(map(str.isdigit, cell))
