"""One column, in the type that most of its cells have."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from signoff.sources.tables.cells import as_text
from signoff.sources.tables.codes import text_codes
from signoff.sources.tables.conventions import (
    Ambiguous,
    Conventions,
    count,
    matching,
    may_hold,
    sample_of,
)
from signoff.sources.tables.dates import from_numbers, read_dates
from signoff.sources.tables.numbers import LARGEST_EXACT, finite, read_numbers
from signoff.sources.units import in_label

Type = Literal["number", "date", "true/false", "text", "empty"]

_ISO_DATE = r"\d{4}-\d\d-\d\d([T ]\d\d:.*)?"
_MAX_PLACES = 6
_SPACES = " \t\r\n\0\u00a0\u200b\ufeff"


@dataclass(frozen=True)
class Column:
    name: str
    type: Type
    # Missing where a cell is empty, or does not fit the type.
    values: "pd.Series[Any]"
    empty: NDArray[np.bool_]
    # The text of each cell that does not fit the type, by its row.
    misfits: "pd.Series[str]"
    unit: str = ""
    # What a row of units says of it.
    declared: str = ""
    # A database's own numbers, where a float may not hold every digit.
    exact: pa.ChunkedArray | None = None

    @classmethod
    def of(cls, name: str, cells: pa.ChunkedArray, conventions: Conventions) -> "Column":
        """Takes cells from `tidied`. Raises `Ambiguous`."""
        kind, values, unit = _typed(cells, conventions)
        if kind == "number" and not unit and (dates := from_numbers(name, values)) is not None:
            kind, values = "date", dates
        return cls._from(name, cells, kind, values, unit)

    @classmethod
    def as_given(cls, name: str, array: pa.Array) -> "Column":
        """In the type that a database gave it. SQLite's dates are text in ISO form."""
        cells = pa.chunked_array([array])
        if pa.types.is_string(cells.type):
            if pc.all(matching(sample_of(cells), _ISO_DATE)).as_py():
                for moment in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
                    with suppress(pa.ArrowInvalid):
                        return cls._from(name, cells, "date", cells.cast(moment).to_numpy())
            return cls._from(name, cells, "text", _text(cells))
        is_decimal = pa.types.is_decimal(cells.type)
        floats = tidied(cells, ())
        column = cls._from(name, floats, *_typed(floats, Conventions(".", None)))
        if is_decimal and cells.type.precision <= 38:
            return replace(column, exact=cells.cast(pa.decimal128(38, cells.type.scale)))
        return replace(column, exact=cells) if pa.types.is_integer(cells.type) else column

    @classmethod
    def _from(
        cls, name: str, cells: pa.ChunkedArray, kind: Type, values: Any, unit: str = ""
    ) -> "Column":
        series = pd.Series(values, name=name, copy=False)
        empty = cells.is_null(nan_is_null=True).to_numpy()
        rows = np.flatnonzero(series.isna().to_numpy() & ~empty)
        misfits = pd.Series(cells.take(rows).to_pylist() if len(rows) else [], rows, dtype=str)
        return cls(name, kind, series, empty, misfits, unit)

    def measured_in(self, unit: str) -> "Column":
        return replace(self, declared=unit, unit=self.unit or "%" * (unit == "%")) if unit else self

    def only(self, keep: NDArray[np.bool_], conventions: Conventions) -> "Column":
        rows = int(keep.sum())
        values = self.values.iloc[:rows] if keep[:rows].all() else self.values[keep]
        if self.type == "text":
            # A label such as Total may have been all that kept it from another type.
            with suppress(Ambiguous):
                cells = pa.chunked_array(values).cast(pa.string())
                if (retyped := Column.of(self.name, cells, conventions)).type != "text":
                    return retyped
        misfits = self.misfits[keep[self.misfits.index]]
        misfits.index = np.cumsum(keep)[misfits.index] - 1
        values = values.reset_index(drop=True)
        return replace(self, values=values, empty=self.empty[keep], misfits=misfits)

    def cell(self, row: int) -> object:
        if self.empty[row]:
            return None
        if self.exact is not None:
            return self.exact[row].as_py()
        return self.misfits[row] if row in self.misfits.index else self.values.iat[row]

    @cached_property
    def measure(self) -> tuple[str, int]:
        """The unit and scale that its cells, its name or a row of units give."""
        found = in_label(f"{self.name.replace('_', ' ')} ({self.declared.strip('()[]')})")
        return self.unit or found.unit, found.scale or 1

    @cached_property
    def places(self) -> int | None:
        """How many decimal places its numbers need. None if they are not short decimals."""
        if self.type != "number":
            return None
        values = self.values.dropna().to_numpy()
        for places in range(_MAX_PLACES + 1):
            if all((part.round(places) == part).all() for part in (values[:100], values)):
                return places if abs(values).max(initial=0) * 10**places < LARGEST_EXACT else None
        return None

    @cached_property
    def identity(self) -> NDArray[np.int64]:
        """Equal for equal cells, whether they fit the type or not. Text counts up from 0."""
        if self.type in ("number", "date") and self.misfits.empty:
            bits = self.values.to_numpy().view("int64")
            return np.where(self.empty, -1, bits) if self.empty.any() else bits
        if self.type == "text":
            return text_codes(pa.chunked_array(self.values))
        codes = pd.factorize(self.values)[0].astype("int64", copy=False)
        codes[self.misfits.index] = -2 - pd.factorize(self.misfits)[0]
        return codes

    def checksum(self) -> int:
        """Changes with any cell, which the profile need not."""
        parts: list[Any] = [self.empty, "\n".join(self.misfits).encode()]
        if self.type == "text":
            text = pa.chunked_array(self.values)
            parts += [
                pc.binary_length(text).to_numpy(),
                *(c.buffers()[2] or b"" for c in text.chunks),
            ]
        else:
            values = self.values.astype(float) if self.type == "true/false" else self.values
            parts.append(np.ascontiguousarray(values).view("int64"))
        return reduce(lambda total, part: crc32(part, total), parts, 0)


def tidied(
    cells: pa.Array | pa.ChunkedArray, missing: Sequence[str], marked: bool = False
) -> pa.ChunkedArray:
    """Floats, timestamps, durations, or trimmed text in which every empty cell is null."""
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return tidied(cells.cast(kind.value_type), missing)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(kind):
        return cells.cast(pa.duration("us"), safe=False)
    if pa.types.is_float64(kind):
        return cells
    if pa.types.is_integer(kind):
        floats = cells.cast(pa.float64(), safe=False)
        if (pc.max(pc.abs(floats)).as_py() or 0) < LARGEST_EXACT:
            return floats
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # By way of text, or 0.1 in 32 bits would gain digits.
        return cells.cast(pa.string()).cast(pa.float64())
    try:
        text = cells.cast(pa.string())
    except pa.ArrowException:
        return tidied(as_text(cells.to_pylist()), missing)
    if may_hold(text, *_SPACES):
        text = pc.utf8_trim(text, _SPACES)
    elif marked:
        return text
    blank = pc.is_in(text, pa.array(["", *missing]))
    return pc.if_else(blank, None, text) if count(blank) else text


def _typed(cells: pa.ChunkedArray, conventions: Conventions) -> tuple[Type, Any, str]:
    if cells.null_count == len(cells):
        return "empty", np.full(len(cells), np.nan), ""
    if pa.types.is_timestamp(cells.type):
        return "date", cells.to_numpy(), ""
    if pa.types.is_duration(cells.type):
        return "number", cells.to_numpy() / np.timedelta64(1, "h"), "hours"
    if pa.types.is_floating(cells.type):
        return "number", finite(cells.to_numpy()), ""
    sample = sample_of(cells)
    if (dates := read_dates(cells, sample, conventions)) is not None:
        return "date", dates, ""
    if numbers := read_numbers(cells, sample, conventions):
        return "number", *numbers
    if all(_are_truths(values) for values in (sample, cells)):
        return (
            "true/false",
            pc.equal(pc.utf8_lower(cells), "true").to_pandas().astype("boolean"),
            "",
        )
    if may_hold(cells, "\u00a0"):
        cells = pc.replace_substring(cells, "\u00a0", " ")
    # These bytes start the accents that macOS stores apart from their letters.
    if may_hold(cells, b"\xcc", b"\xcd", b"\xe1", b"\xe3"):
        cells = pc.utf8_normalize(cells, "NFC")
    return "text", _text(cells), ""


def _text(cells: pa.ChunkedArray) -> Any:
    return pd.array(cells.cast(pa.large_string()), dtype="str")


def _are_truths(cells: pa.ChunkedArray) -> bool:
    return bool(pc.all(matching(cells.unique(), "(?i)true|false")).as_py())
