"""The user's rules, and which of them a table breaks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from signoff.core.errors import UserError
from signoff.core.text import plural
from signoff.core.user_code import load_function
from signoff.sources.download import Unreadable
from signoff.sources.tables.column import Column
from signoff.sources.tables.options import Rule, TableOptions
from signoff.sources.tables.profile import repeats
from signoff.sources.tables.table import Table
from signoff.sources.tables.words import written


@dataclass(frozen=True)
class Outcome:
    """One rule, tried on the table. Nothing in it comes from a cell but the newest date."""

    columns: tuple[str, ...]
    # What it demands, as in "Column amount must be at least 0".
    demand: str
    # The rows that break it.
    rows: Sequence[int] = ()
    # What breaks it, where that is not rows.
    fault: str = ""

    @property
    def broken(self) -> bool:
        return bool(len(self.rows) or self.fault)


def try_rules(table: Table, options: TableOptions, root: Path, as_of: date) -> Iterator[Outcome]:
    named = dict.fromkeys([*options.key, *(rule.column for rule in options.rules)])
    for name in named:
        if not table.find(name):
            yield Outcome((name,), "exist", fault="the column is missing")
    keys = [column for name in options.key if (column := table.find(name))]
    if keys and len(keys) == len(options.key):
        names = tuple(column.name for column in keys)
        empty = np.logical_or.reduce([column.empty for column in keys])
        yield Outcome(names, "be a key with no duplicates", rows=_repeated(keys, empty))
        yield Outcome(names, "be a key with no empty cells", rows=_where(empty))
    for rule in options.rules:
        if column := table.find(rule.column):
            yield from _try_rule(rule, column, as_of)
    if options.pandera:
        yield from _try_schema(options.pandera, table, root)


def _try_rule(rule: Rule, column: Column, as_of: date) -> Iterator[Outcome]:
    name = (column.name,)
    if rule.required:
        # A database tells empty text from NULL, and neither is a value.
        blank = column.type == "text" and (column.values.str.strip() == "").to_numpy(bool)
        yield Outcome(name, "have no empty cells", rows=_where(column.empty | blank))
    if rule.unique:
        yield Outcome(name, "have no duplicates", rows=_repeated([column], column.empty))
    bounded = rule.min is not None or rule.max is not None
    aged = rule.max_age_days is not None
    kind = rule.type or ("number" if bounded else "date" if aged else None)
    if kind and column.type not in (kind, "empty"):
        yield Outcome(name, f"be of type {kind}", fault=f"it is of type {column.type}")
    elif kind and (rule.type or len(column.misfits)):
        yield Outcome(name, f"be of type {kind}", rows=column.misfits.index.tolist())
    if rule.max_age_days is not None and column.type in ("date", "empty"):
        yield _freshness(column, rule.max_age_days, as_of)
    if bounded or rule.one_of or rule.pattern:
        yield from _try_values(rule, column)


def _try_values(rule: Rule, column: Column) -> Iterator[Outcome]:
    def outcome(demand: str, passed: "pd.Series[bool]") -> Outcome:
        return Outcome((column.name,), demand, passed.index[~passed].tolist())

    values = column.values.dropna()
    if rule.min is not None and column.type == "number":
        yield outcome(f"be at least {written(rule.min)}", values >= rule.min)
    if rule.max is not None and column.type == "number":
        yield outcome(f"be at most {written(rule.max)}", values <= rule.max)
    if (rule.one_of or rule.pattern) and column.type != "text":
        values = values.astype("category").map(written).astype(str)
        values = pd.concat([values, column.misfits]).sort_index()
    if rule.one_of:
        allowed = [written(value) for value in rule.one_of]
        passed = values.isin([_as_cell(value, column) for value in allowed])
        yield outcome(f"be one of {', '.join(allowed)}", passed)
    if rule.pattern:
        yield outcome(f"match the pattern {rule.pattern}", values.str.fullmatch(rule.pattern))


def _as_cell(allowed: str, column: Column) -> str:
    """An allowed value as `written` gives the cells of this column, so that 1.50 is 1.5."""
    if column.type == "number" and not np.isnan(number := pd.to_numeric(allowed, errors="coerce")):
        return written(float(number))
    return allowed.capitalize() if column.type == "true/false" else allowed


def _freshness(column: Column, days: int, as_of: date) -> Outcome:
    # One mistyped year must not make a stale table look fresh. A day allows for time zones.
    dates = pd.to_datetime(column.values.dropna())
    past = dates[dates < pd.Timestamp(as_of) + pd.Timedelta(days=2)]
    demand = f"have a date at most {plural(days, 'day')} old"
    if past.empty:
        return Outcome((column.name,), demand, fault="it is stale, with no past date")
    # The age stays out of the words, or an unchanged table would read differently each day.
    age = (as_of - (newest := past.max().date())).days
    fault = f"it is stale, with nothing after {newest}" if age > days else ""
    return Outcome((column.name,), demand, fault=fault)


def _try_schema(reference: str, table: Table, root: Path) -> Iterator[Outcome]:
    from pandera.errors import SchemaErrors

    try:
        schema: Any = load_function(reference, root)
        schema.validate(table.frame, lazy=True)
    except SchemaErrors as errors:
        yield from _schema_failures(errors.failure_cases)
    except UserError as error:
        raise Unreadable(" ".join(str(error).splitlines())) from None
    except Exception as error:
        # Only its type: the message may quote a cell.
        raise Unreadable(f"{reference} failed as a schema: {type(error).__name__}") from None
    else:
        yield Outcome((), f"pass the schema {reference}")


def _schema_failures(failures: pd.DataFrame) -> Iterator[Outcome]:
    # For these checks alone the failing value is a column's name, and not a cell.
    by_name = failures["check"].isin(["column_in_dataframe", "column_in_schema"])
    own = failures["column"].where(failures["schema_context"] == "Column", "")
    columns = own.mask(by_name, failures["failure_case"]).astype(str)
    for (column, check), cases in failures.groupby([columns, failures["check"].astype(str)]):
        rows = sorted({int(row) for row in cases["index"].dropna()})
        fault = "" if rows else "the check fails"
        yield Outcome((str(column),) if column else (), f"pass {check}", rows=rows, fault=fault)


def _where(mask: np.ndarray[Any, Any]) -> list[int]:
    return list(np.flatnonzero(mask).tolist())


def _repeated(columns: Sequence[Column], empty: np.ndarray[Any, Any]) -> list[int]:
    rows = repeats(columns)
    return list(rows[~empty[rows]].tolist())
