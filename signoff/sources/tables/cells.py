"""A table as it is stored, before any column has a type, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from signoff.sources.fetcher import Unreadable

MAX_ROWS = 5_000_000
MAX_COLUMNS = 500
MAX_CELLS = 100_000_000

DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class Cells:
    # A blank name is a column with no heading.
    names: list[str]
    columns: list[pa.Array | pa.ChunkedArray]
    # The decimal mark to assume where no value shows it.
    likely_mark: DecimalMark | None = "."
    # The reader has already made nulls of the empty cells.
    marked: bool = False


def check_size(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS)}
    for what, (size, limit) in (sizes | {"cells": (rows * columns, max_cells)}).items():
        if size > limit:
            raise Unreadable(f"it has more than the limit of {limit:,} {what}; give a part of it")


def as_columns(rows: Sequence[Sequence[Any]], width: int) -> list[pa.Array]:
    """Python values as columns. One that mixes types is text."""
    return [_array([row[i] if i < len(row) else None for row in rows]) for i in range(width)]


def as_text(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _array(values: list[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {bytes, dict, list} or (len(kinds) > 1 and kinds != {int, float}):
        return as_text(values)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError):
        return as_text(values)
