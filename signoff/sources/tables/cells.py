"""A table as it is stored, before any column has a type, and the limits on its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pyarrow as pa

from signoff.sources.download import Unreadable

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
    # By column, the unit that a spreadsheet shows beside each number.
    units: dict[int, str] = field(default_factory=dict)
    # The columns in which a database gave both text and numbers, as SQLite can.
    mixed: frozenset[int] = frozenset()


def check_size(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    sizes = {"rows": (rows, MAX_ROWS), "columns": (columns, MAX_COLUMNS)}
    for what, (size, limit) in (sizes | {"cells": (rows * columns, max_cells)}).items():
        if size > limit:
            raise Unreadable(f"it has more than the limit of {limit:,} {what}; give a part of it")


def as_text(values: Sequence[Any]) -> pa.Array:
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def as_array(values: Sequence[Any]) -> pa.Array:
    """Python values as a column. One that mixes types is text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {bytes, dict, list} or (len(kinds) > 1 and kinds != {int, float}):
        return as_text(values)
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, TypeError):
        return as_text(values)
