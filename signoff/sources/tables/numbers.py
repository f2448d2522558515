"""Text as numbers, in any of the ways that people write them."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signoff.sources.tables.cells import DecimalMark
from signoff.sources.tables.conventions import Ambiguous, Conventions, count, matching, may_hold

Numbers = NDArray[np.float64]

# From here on a float loses digits, and a whole number is an identifier anyway.
LARGEST_EXACT = 10**15

_GROUPED_BY: dict[DecimalMark, str] = {".": ",", ",": "."}
_WRITTEN = {
    mark: rf"[-+]?((\d+|[1-9]\d{{0,2}}([{group} '’]\d{{2,3}})*[{group} '’]\d{{3}})([{mark}]\d*)?"
    rf"|[{mark}]\d+)([eE][-+]?\d{{1,3}})?"
    for mark, group in _GROUPED_BY.items()
}
_NUMBER = "|".join(_WRITTEN.values())
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|JPY|CAD|AUD) ?"
_UNIT = (
    rf"^[-(]?(?P<before>{_CURRENCY})?-?[\d.,'’ ]*\d(?P<after> ?[%$€£¥₹]| [A-Za-zµ°]{{1,3}})?\)?$"
)
# Postcodes, account numbers and telephone numbers.
_IDENTIFIER = r"0\d+|\+\d{7,}|\d{16,}"


def read_numbers(
    cells: pa.ChunkedArray, sample: pa.ChunkedArray, conventions: Conventions
) -> tuple[Numbers, str] | None:
    """The values, NaN where a cell holds none, and their unit. None unless most cells hold one."""
    unit = _unit(pc.utf8_normalize(sample, "NFKC"))
    tidied = _tidy(sample, unit)
    if count(matching(tidied, _NUMBER)) * 2 <= len(sample):
        return None
    if not tidied.equals(sample):
        cells = _tidy(cells, unit)
    mark = conventions.mark or _mark(cells, tidied, conventions)
    values = _plain(cells, mark)
    if values is None:
        values = _any_spelling(_tidy(cells, unit), mark)
    if _has_identifiers(cells, values):
        return None
    return finite(values), "".join(unit).strip()


def finite(values: Numbers) -> Numbers:
    endless = np.isinf(values)
    return np.where(endless, np.nan, values) if endless.any() else values


def _unit(sample: pa.ChunkedArray) -> tuple[str, str]:
    """What stands before and after most of the numbers. One with another unit does not fit."""
    found = pc.extract_regex(sample, _UNIT).drop_null()
    units = Counter(zip(*(pc.struct_field(found, i).to_pylist() for i in (0, 1)), strict=True))
    unit, cells = next(iter(units.most_common(1)), (("", ""), 0))
    return unit if cells * 2 > len(found) and not all(unit) else ("", "")


def _tidy(cells: pa.ChunkedArray, unit: tuple[str, str]) -> pa.ChunkedArray:
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "−", "-")
    for part in filter(None, unit):
        cells = pc.replace_substring(cells, part, "", max_replacements=1)
    if pc.any(pc.starts_with(cells, "(")).as_py():
        cells = pc.replace_substring_regex(cells, r"^\(([\d.,]+)\)$", r"-\1")
    if pc.any(pc.ends_with(cells, "-")).as_py():
        cells = pc.replace_substring_regex(cells, r"^([\d.,]+)-$", r"-\1")
    return cells


def _mark(cells: pa.ChunkedArray, sample: pa.ChunkedArray, conventions: Conventions) -> DecimalMark:
    for values in (sample, cells):
        if not may_hold(values, *_WRITTEN):
            values = values[:0]
            continue
        point, comma = (count(matching(values, _WRITTEN[mark])) for mark in _WRITTEN)
        if point != comma:
            conventions.mark_hint = "." if point > comma else ","
            return conventions.mark_hint
    unclear = values.filter(matching(values, r"[-+]?\d{1,3}[.,]\d{3}"))
    if not len(unclear) or conventions.mark_hint:
        return conventions.mark_hint or "."
    why = "its point or comma may set off decimals or thousands"
    raise Ambiguous(unclear[0].as_py(), why, '`decimal: "."` or `decimal: ","`')


def _plain(cells: pa.ChunkedArray, mark: DecimalMark) -> Numbers | None:
    """The quick way, for a column of nothing but digits and the decimal mark."""
    if mark == ",":
        if may_hold(cells, "."):
            return None
        cells = _with_points(cells)
    try:
        return _floats(cells)
    except pa.ArrowInvalid:
        return None


def _any_spelling(cells: pa.ChunkedArray, mark: DecimalMark) -> Numbers:
    cells = pc.if_else(matching(cells, _WRITTEN[mark]), cells, None)
    for separator in {".", ",", " ", "'", "’"} - {mark}:
        if may_hold(cells, separator):
            cells = pc.replace_substring(cells, separator, "")
    return _floats(_with_points(cells) if mark == "," else cells)


def _with_points(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.replace_substring(cells, ",", ".") if may_hold(cells, ",") else cells


def _floats(cells: pa.ChunkedArray) -> Numbers:
    return np.asarray(cells.cast(pa.float64()).to_numpy())


def _has_identifiers(cells: pa.ChunkedArray, values: Numbers) -> bool:
    odd = _odd(cells, values)
    return bool(count(odd) and count(matching(cells.filter(odd), _IDENTIFIER)))


def _odd(cells: pa.ChunkedArray, values: Numbers) -> pa.ChunkedArray:
    """A cheap test that every identifier passes, and few numbers do."""
    padded = pc.and_(pc.or_(pc.starts_with(cells, "0"), pc.starts_with(cells, "+")), values >= 1)
    return pc.or_(padded, values >= LARGEST_EXACT)
