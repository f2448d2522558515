"""Every count that a data-quality report needs, so that the model counts nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from signoff.sources.tables.codes import mix, shared
from signoff.sources.tables.column import Column, Type
from signoff.sources.tables.options import TableOptions
from signoff.sources.tables.table import Table
from signoff.sources.tables.words import folded, written

# Tukey's outer fences: the inner ones flag too much of any skewed column.
OUTLIER_SPREADS = 3
COMMONEST_SHOWN = 5
# With fewer values, a range and a median would give away much of the column.
FEWEST_FOR_A_RANGE = 11

_NAMES_AN_IDENTIFIER = re.compile(
    r"(\b(id|key|no|nr|number|code|zip|postcode|ssn|pin|account|card|iban|mobile|tel)|phone)\W*$"
    r"|birth|\bdob\b"
)


@dataclass
class ColumnProfile:
    type: Type
    nulls: int
    distinct: int
    # Cells that hold something other than the column's type.
    misfits: int
    unit: str = ""
    # Numbers, or dates as text.
    min: float | str | None = None
    max: float | str | None = None
    median: float | None = None
    mean: float | None = None
    outliers: int = 0
    commonest: dict[str, int] = field(default_factory=dict)


@dataclass
class Profile:
    rows: int
    blank_rows: int
    duplicate_rows: int
    nulls: dict[str, int]
    columns: dict[str, ColumnProfile]


def profile_of(table: Table, visible: Table, options: TableOptions) -> Profile:
    """`visible` lacks the hidden columns, which count only in telling rows apart."""
    keys = [table.find(name) for name in options.key]
    columns = {
        column.name: _column_profile(column, options.shows_rows, any(column is k for k in keys))
        for column in visible.columns
    }
    blank = np.ones(table.rows, bool)
    for column in table.columns:
        blank &= column.empty
    some_column_is_unique = any(column.distinct == table.rows for column in columns.values())
    return Profile(
        rows=table.rows,
        blank_rows=int(blank.sum()),
        duplicate_rows=0 if some_column_is_unique else len(repeats(table.columns)),
        nulls={name: column.nulls for name, column in columns.items()},
        columns=columns,
    )


def names_an_identifier(name: str) -> bool:
    return bool(_NAMES_AN_IDENTIFIER.search(folded(re.sub("(?<=[a-z])I[Dd]$", " id", name))))


def repeats(columns: Sequence[Column]) -> NDArray[np.int64]:
    """The rows that repeat an earlier one in all these columns."""
    hashes = np.zeros(len(columns[0].empty), np.uint64)
    for column in columns:
        mix(hashes, column.identity.view(np.uint64))
    # Hashes only rule rows out: those that share one are then compared in full.
    rows = np.flatnonzero(shared(hashes))
    alike = pd.DataFrame({i: column.identity[rows] for i, column in enumerate(columns)})
    return rows[alike.duplicated().to_numpy()]


def _column_profile(column: Column, shows_rows: bool, is_key: bool) -> ColumnProfile:
    profile = ColumnProfile(
        column.type, int(column.empty.sum()), 0, len(column.misfits), column.unit
    )
    if column.type not in ("number", "date"):
        profile.distinct = int(column.identity.max(initial=-1)) + 1
        if shows_rows:
            commonest = column.values.value_counts().head(COMMONEST_SHOWN)
            profile.commonest = {written(v)[:80]: int(n) for v, n in commonest.items() if n > 1}
        return profile
    ordered = _in_order(column)
    profile.distinct = int((ordered[1:] != ordered[:-1]).sum()) + bool(len(ordered))
    identifies = (is_key and column.type == "number") or _identifies(column, ordered)
    if len(ordered) and (shows_rows or not (identifies or len(ordered) < FEWEST_FOR_A_RANGE)):
        _add_range(profile, ordered, is_quantity=not identifies)
    return profile


def _in_order(column: Column) -> np.ndarray[Any, Any]:
    values, gaps = column.values.to_numpy(), int(column.empty.sum()) + len(column.misfits)
    if column.type == "date":
        # NumPy sorts integers several times faster than dates. No date at all is the least.
        return np.sort(values.view("int64"))[gaps:].view(values.dtype)
    return np.sort(values)[: len(values) - gaps]


def _identifies(column: Column, ordered: np.ndarray[Any, Any]) -> bool:
    """Whether its least and greatest values would each point to someone."""
    named = names_an_identifier(column.name)
    if column.type == "date" or not len(ordered):
        return named
    long_and_alike = ordered[0] >= 10**8 and len(f"{ordered[0]:.0f}") == len(f"{ordered[-1]:.0f}")
    return (named or long_and_alike) and bool((ordered == np.trunc(ordered)).all())


def _add_range(profile: ColumnProfile, ordered: np.ndarray[Any, Any], is_quantity: bool) -> None:
    if profile.type == "date":
        profile.min, profile.max = (written(pd.Timestamp(ordered[end])) for end in (0, -1))
        return
    profile.min, profile.max = float(ordered[0]), float(ordered[-1])
    if not is_quantity:
        return
    low, median, high = (_quantile(ordered, share) for share in (0.25, 0.5, 0.75))
    mean = float(ordered.mean())
    profile.median = float(f"{median:.15g}")
    profile.mean = round(mean, 2) if abs(mean) >= 1 else float(f"{mean:.3g}")
    # With no spread, every value but the usual one would count.
    if reach := OUTLIER_SPREADS * (high - low):
        profile.outliers = int(((ordered < low - reach) | (ordered > high + reach)).sum())


def _quantile(ordered: np.ndarray[Any, Any], share: float) -> float:
    below, part = divmod(share * (len(ordered) - 1), 1)
    return float(np.interp(part, [0, 1], ordered[[int(below), int(below) + bool(part)]]))
