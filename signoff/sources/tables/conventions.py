"""How one table spells its numbers and dates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signoff.sources.tables.cells import DecimalMark

_SAMPLE_SIZE = 1000

Order = Literal["day_first", "month_first"]


class Ambiguous(Exception):
    """A column can be read in two ways. The message names the option to set, and quotes no cell."""

    def __init__(self, value: str, why: str, options: str) -> None:
        super().__init__(f"{why}; set {options}")
        self.value = value


@dataclass
class Conventions:
    """What the user set holds for every column. What one column shows is a hint for the others."""

    mark: DecimalMark | None
    order: Order | None
    mark_hint: DecimalMark | None = None
    order_hint: Order | None = None


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values from all along a column, so that most kinds of column are ruled out cheaply."""
    picks = [pa.array([], cells.type)]
    for chunk in cells.chunks:
        if filled := len(chunk) - chunk.null_count:
            size = min(filled, 1 + _SAMPLE_SIZE * filled // (len(cells) - cells.null_count))
            rows = np.linspace(0, filled - 1, size, dtype=int)
            if chunk.null_count:
                rows = np.flatnonzero(chunk.is_valid().to_numpy(zero_copy_only=False))[rows]
            picks.append(chunk.take(rows))
    # In one chunk, since Arrow compiles a pattern anew for each.
    return pa.chunked_array([pa.concat_arrays(picks)])


def matching(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def count(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask).as_py() or 0)


def may_hold(cells: pa.ChunkedArray, *parts: str | bytes) -> bool:
    """Searches the column's bytes in one sweep, which is far quicker than cell by cell."""
    wanted = [part.encode() if isinstance(part, str) else part for part in parts]
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    stored = (buffer.to_pybytes() for buffer in buffers if buffer)
    return any(part[0] in data and part in data for data in stored for part in wanted)
