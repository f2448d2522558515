"""How one table spells its numbers and dates."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from signoff.sources.tables.cells import Mark

_SAMPLE_SIZE = 1000

Order = Literal["day_first", "month_first"]


class Ambiguous(Exception):
    """A column can be read in two ways. The message names a value, and the option to set."""

    def __init__(self, value: str, why: str, options: str) -> None:
        super().__init__(f'"{value}" is ambiguous: {why}; set {options}')
        self.value = value


@dataclass
class Conventions:
    """What the user set holds for every column. What one column shows is a hint for the others."""

    mark: Mark | None
    order: Order | None
    mark_hint: Mark | None = None
    order_hint: Order | None = None


def sample_of(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values from all along a column, so that most kinds of column are ruled out cheaply."""
    picks = []
    for chunk in cells.chunks:
        if filled := len(chunk := chunk.drop_null()):
            size = min(filled, 1 + _SAMPLE_SIZE * len(chunk) // (len(cells) - cells.null_count))
            picks.append(chunk.take(np.linspace(0, filled - 1, size, dtype=int)))
    return pa.chunked_array(picks, cells.type)


def matching(cells: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def count(mask: pa.ChunkedArray) -> int:
    return int(pc.sum(mask).as_py() or 0)
