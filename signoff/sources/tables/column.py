"""One column, in the type that most of its cells have."""

from collections.abc import Sequence
from dataclasses import dataclass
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
from signoff.sources.tables.conventions import Conventions, count, matching, may_hold, sample_of
from signoff.sources.tables.dates import from_numbers, read_dates
from signoff.sources.tables.numbers import LARGEST_EXACT, finite, read_numbers

Type = Literal["number", "date", "true/false", "text", "empty"]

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

    @classmethod
    def of(cls, name: str, cells: pa.ChunkedArray, conventions: Conventions) -> "Column":
        """Takes cells from `tidied`. Raises `Ambiguous`."""
        kind, values, unit = _typed(cells, conventions)
        if kind == "number" and not unit and (dates := from_numbers(name, values)) is not None:
            kind, values = "date", dates
        series = pd.Series(values, name=name, copy=False)
        empty = cells.is_null(nan_is_null=True).to_numpy()
        rows = np.flatnonzero(series.isna().to_numpy() & ~empty)
        misfits = pd.Series(cells.take(rows).to_pylist() if len(rows) else [], rows, dtype=str)
        return cls(name, kind, series, empty, misfits, unit)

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
    """Floats, timestamps, or trimmed text in which every empty cell is null."""
    cells = cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return tidied(cells.cast(kind.value_type), missing)
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return cells.cast(pa.timestamp("us"), safe=False)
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
    return "text", pd.array(cells.cast(pa.large_string()), dtype="str"), ""


def _are_truths(cells: pa.ChunkedArray) -> bool:
    return bool(pc.all(matching(cells.unique(), "(?i)true|false")).as_py())
