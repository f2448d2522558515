"""A table whose columns have names and types."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from signoff.core.period import Period
from signoff.core.text import clean, digest
from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import Cells, DecimalMark
from signoff.sources.tables.column import Column, tidied
from signoff.sources.tables.conventions import Ambiguous, Conventions
from signoff.sources.tables.header import ROWS_TO_SEARCH, is_plainly_a_name
from signoff.sources.tables.margins import notes_below, units_row
from signoff.sources.tables.missing import NA, may_name_something, sure_markers, without_na
from signoff.sources.tables.options import TableOptions
from signoff.sources.tables.totals import total_rows
from signoff.sources.tables.words import folded

# A table is late once it has missed this many of its usual steps, and never over a long weekend.
_PATIENCE, _LONG_WEEKEND = 3, timedelta(days=4)
_DAYS_FOR_A_PACE = 5

MAX_NAME_CHARACTERS = 200

_NAMES_WITHHELD = (
    "The first row could be names or data, so it is neither shown nor counted. "
    "Setting `header_row` settles that."
)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    # How it was read, where a person might have expected otherwise.
    notes: tuple[str, ...] = ()

    @classmethod
    def from_database(cls, cells: Cells, options: TableOptions) -> Self:
        """Every row and value as the database gave it. Only the user's options reread text."""
        missing = options.missing if "missing" in options.model_fields_set else ()
        conventions = Conventions(options.decimal or ".", options.dates)
        told = bool(missing or options.decimal or options.dates)
        columns = []
        for at, name in enumerate(_distinct_names(cells.names)):
            values = cells.columns[at]
            if at in cells.mixed or (told and pa.types.is_string(values.type)):
                columns.append(_settled(name, tidied(values, missing), conventions, ".", options))
            else:
                columns.append(Column.as_given(name, values))
        return cls(columns)

    @classmethod
    def from_file(cls, cells: Cells, options: TableOptions, totals: bool | None) -> Self:
        """Without the rows that people add and that are not data."""
        units = units_row(cells)
        columns, notes = _typed(cells, units, options)
        notes += ["A row of units under the header was left out."] * bool(units)
        sums = total_rows(columns, totals)
        below = notes_below(columns, sums)
        if sums:
            which = "A last row" if sums == [len(columns[0].empty) - len(below) - 1] else ""
            which = which or ("A row" if len(sums) == 1 else "Each row")
            notes.append(f"{which} of totals was left out.")
        notes += ["Notes below the table were left out."] * bool(below)
        if sums or below:
            keep = np.ones(len(columns[0].empty), bool)
            if sums:
                # In a sheet laid out with totals, blank rows are only spacing.
                keep = ~np.logical_and.reduce([column.empty for column in columns])
            keep[[*sums, *below]] = False
            columns = [c.only(keep, Conventions(options.decimal, options.dates)) for c in columns]
        return cls(columns, tuple(notes))

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @cached_property
    def digest(self) -> str:
        return digest([column.checksum() for column in self.columns])

    @property
    def frame(self) -> pd.DataFrame:
        """For the user's own schema, with whole numbers as integers."""
        return pd.DataFrame({column.name: _natural(column) for column in self.columns}, copy=False)

    def find(self, name: str) -> Column | None:
        exact = (column for column in self.columns if column.name == name)
        loose = (column for column in self.columns if folded(column.name) == folded(name))
        return next(exact, None) or next(loose, None)

    def reaches(self, period: Period, names: Sequence[str] | None = None) -> bool | None:
        """Whether any date, in these columns or in all, is as late as the period. None if none."""
        columns = self.columns if names is None else filter(None, map(self.find, names))
        dates = [column.values for column in columns if column.type == "date"]
        return any(days.max() >= pd.Timestamp(period.start) for days in dates) if dates else None

    def stops_short_of(self, period: Period) -> date | None:
        """Its newest day, if that is before the period ends, after one with no day missed."""
        before = set(pd.date_range(period.previous.start, period.previous.last_day).date)
        newest = max((days[-1] for days in self._days), default=period.end)
        is_daily = any(before <= set(days) for days in self._days)
        return newest if is_daily and period.start <= newest < period.last_day else None

    def next_rows_due(self, as_of: date) -> date | None:
        """When a table that is still growing should have a newer date, at its usual pace."""
        due = [
            days[-1] + max(_PATIENCE * (days[-1] - days[0]) / (len(days) - 1), _LONG_WEEKEND)
            for days in self._days
            if len(days) >= _DAYS_FOR_A_PACE and days[-1] <= as_of
        ]
        return min((day for day in due if day >= as_of), default=None)

    @cached_property
    def _days(self) -> list[list[date]]:
        """The distinct days of each column of dates, in order."""
        dated = (column.values.dropna() for column in self.columns if column.type == "date")
        return [
            sorted(day.date() for day in each.dt.normalize().unique())
            for each in dated
            if len(each)
        ]

    def without_doubtful_names(self, options: TableOptions) -> Self:
        """Over text alone the first row may be data, and rows are not to be shared."""
        named = (*options.key, *options.hide, *(rule.column for rule in options.rules))
        if options.share_rows or options.pandera or any(map(self.find, named)) or not self.rows:
            return self
        for column in self.columns:
            below = column.values.dropna().head(ROWS_TO_SEARCH)
            if is_plainly_a_name(column.name, list(map(str, below)), column.type == "text"):
                return self
        columns = [replace(c, name=f"column {n}") for n, c in enumerate(self.columns, 1)]
        return replace(self, columns=columns, notes=(*self.notes, _NAMES_WITHHELD))

    def visible(self, options: TableOptions) -> Self:
        """A hidden column that is not there may have been renamed, so that is an error."""
        for name in options.hide:
            if not self.find(name):
                raise Unreadable(f'it has no column "{name}" to hide; correct `hide`')
        columns = [column for column in self.columns if not options.hides(column.name)]
        if not columns:
            raise Unreadable("`hide` leaves no column")
        return replace(self, columns=columns)


def _typed(
    cells: Cells, units: Sequence[str], options: TableOptions
) -> tuple[list[Column], list[str]]:
    """Empties `cells` as it goes, so that a large table is not in memory twice."""
    conventions = Conventions(options.decimal, options.dates)
    names = _distinct_names(cells.names)
    markers = sure_markers(options)
    columns: dict[str, Column] = {}
    unclear: dict[str, pa.ChunkedArray] = {}
    with_na: dict[str, pa.ChunkedArray] = {}
    for name, heading in zip(names, cells.names, strict=True):
        values = tidied(cells.columns.pop(0)[bool(units) :], markers, cells.marked)
        if markers != options.missing and (rest := without_na(values, cells.marked)) is not None:
            with_na[name], values = values, rest
        if heading.strip() or values.null_count < len(values):
            try:
                columns[name] = Column.of(name, values, conventions)
            except Ambiguous:
                unclear[name] = values
    for name, values in unclear.items():
        columns[name] = _settled(name, values, conventions, cells.likely_mark, options)
    if not columns:
        raise Unreadable("it is empty")
    notes = []
    with_na = {name: values for name, values in with_na.items() if name in columns}
    is_the_custom = any(columns[name].type in ("number", "date") for name in with_na)
    for name, values in with_na.items():
        if may_name_something(columns[name], options, is_the_custom):
            columns[name] = Column.of(name, values, conventions)
        elif not is_the_custom and not options.hides(name):
            notes.append(f"In column {name}, {NA} was counted as an empty cell.")
    declared = dict(zip(names, units, strict=False)) | {names[n]: u for n, u in cells.units.items()}
    return [columns[n].measured_in(declared.get(n, "")) for n in names if n in columns], notes


def _settled(
    name: str,
    values: pa.ChunkedArray,
    conventions: Conventions,
    likely_mark: DecimalMark | None,
    options: TableOptions,
) -> Column:
    """Read a column by what the others showed."""
    try:
        return Column.of(name, values, conventions)
    except Ambiguous as doubt:
        # Where points are usual 1.234 is a decimal, but 1,234 may still be either.
        if likely_mark == "." and "," not in doubt.value:
            return _settled(name, values, Conventions(".", conventions.order), None, options)
        row = pc.index(pc.match_substring(values, doubt.value.lstrip("+-")), True).as_py() + 1
        # The writer may be told why a source failed.
        may_quote = options.shows_rows and not options.hides(name)
        value = f'"{doubt.value}"' if may_quote else "the value"
        where = f'{value} in column "{name}", data row {row}'
        raise Unreadable(f"{where}, is ambiguous: {doubt}") from None


def _distinct_names(headings: list[str]) -> list[str]:
    names: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        name = " ".join(unicodedata.normalize("NFC", clean(heading)).split())
        if len(name) > MAX_NAME_CHARACTERS:
            raise Unreadable(
                f"the name of column {number} is over the limit of {MAX_NAME_CHARACTERS} "
                "characters; shorten it, or set `header_row`"
            )
        name = name or f"column {number}"
        while name.casefold() in names:
            name = f"{name} ({number})"
        names[name.casefold()] = name
    return list(names.values())


def _natural(column: Column) -> "pd.Series[Any]":
    values = column.values
    if column.type != "number" or column.places != 0:
        return values
    return values.astype("Int64" if values.hasnans else "int64")
