"""A table whose columns have names and types."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from signoff.core.text import clean
from signoff.sources.fetcher import Unreadable
from signoff.sources.tables.cells import Cells, DecimalMark
from signoff.sources.tables.column import Column, tidied
from signoff.sources.tables.conventions import Ambiguous, Conventions
from signoff.sources.tables.margins import ends_in_totals, starts_with_units
from signoff.sources.tables.spec import TableSource
from signoff.sources.tables.words import folded

MAX_NAME_CHARACTERS = 200


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    # Whether a first row of units, and a last row of totals, were left out.
    had_units: bool
    had_totals: bool

    @classmethod
    def of(cls, cells: Cells, source: TableSource) -> "Table":
        """Empties `cells` as it goes, so that a large table is not in memory twice."""
        had_units, had_totals = starts_with_units(cells), ends_in_totals(cells)
        conventions = Conventions(source.decimal, source.dates)
        names = _distinct_names(cells.names)
        columns: dict[str, Column] = {}
        unclear: dict[str, pa.ChunkedArray] = {}
        for name, heading in zip(names, cells.names, strict=True):
            values = cells.columns.pop(0)[int(had_units) : -1 if had_totals else None]
            values = tidied(values, source.missing, cells.marked)
            if heading.strip() or values.null_count < len(values):
                try:
                    columns[name] = Column.of(name, values, conventions)
                except Ambiguous:
                    unclear[name] = values
        for name, values in unclear.items():
            try:
                columns[name] = _settled(name, values, conventions, cells.likely_mark)
            except Ambiguous as doubt:
                raise Unreadable(_explain(doubt, name, values, source.share_rows)) from None
        if not columns:
            raise Unreadable("it is empty")
        return cls([columns[name] for name in names if name in columns], had_units, had_totals)

    @property
    def rows(self) -> int:
        return len(self.columns[0].values)

    @property
    def frame(self) -> pd.DataFrame:
        """For queries and the user's own schema, with whole numbers as integers."""
        return pd.DataFrame({column.name: _natural(column) for column in self.columns}, copy=False)

    def find(self, name: str) -> Column | None:
        exact = (column for column in self.columns if column.name == name)
        loose = (column for column in self.columns if folded(column.name) == folded(name))
        return next(exact, None) or next(loose, None)


def _settled(
    name: str, values: pa.ChunkedArray, conventions: Conventions, likely_mark: DecimalMark | None
) -> Column:
    """Read a column by what the others showed. Raises `Ambiguous`."""
    try:
        return Column.of(name, values, conventions)
    except Ambiguous as doubt:
        # Where points are usual 1.234 is a decimal, but 1,234 may still be either.
        if likely_mark != "." or "," in doubt.value:
            raise
    return Column.of(name, values, Conventions(".", conventions.order))


def _explain(doubt: Ambiguous, name: str, values: pa.ChunkedArray, share_rows: bool) -> str:
    """The writer is told why a source failed, so the cell is quoted only if rows are shared."""
    row = pc.index(pc.match_substring(values, doubt.value.lstrip("+-")), True).as_py() + 1
    value = f'"{doubt.value}"' if share_rows else "the value"
    return f'{value} in column "{name}", data row {row}, is ambiguous: {doubt}'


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
    if column.type != "number" or (values % 1).any() or values.abs().max() >= 2**63:
        return values
    return values.astype("Int64" if values.hasnans else "int64")
