"""A table whose columns have names and types."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from signoff.core.text import clean
from signoff.sources.fetcher import Unreadable
from signoff.sources.tables.cells import Cells
from signoff.sources.tables.column import Column, tidied
from signoff.sources.tables.conventions import Ambiguous, Conventions
from signoff.sources.tables.spec import TableSource
from signoff.sources.tables.words import folded

MAX_NAME_CHARACTERS = 200

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.I)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    # A last row of totals was left out.
    had_totals: bool

    @classmethod
    def of(cls, cells: Cells, source: TableSource) -> "Table":
        """Empties `cells` as it goes, so that a large table is not in memory twice."""
        had_totals = _ends_in_totals(cells)
        conventions = Conventions(source.decimal, source.dates)
        names = _distinct_names(cells.names)
        columns: dict[str, Column] = {}
        unclear: dict[str, pa.ChunkedArray] = {}
        for name, heading in zip(names, cells.names, strict=True):
            values = cells.columns.pop(0)[: -1 if had_totals else None]
            values = tidied(values, source.missing, cells.marked)
            if heading.strip() or values.null_count < len(values):
                try:
                    columns[name] = Column.of(name, values, conventions)
                except Ambiguous:
                    unclear[name] = values
        for name, values in unclear.items():
            columns[name] = _settled(name, values, conventions, cells)
        if not columns:
            raise Unreadable("it is empty")
        return cls([columns[name] for name in names if name in columns], had_totals)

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


def _settled(name: str, values: pa.ChunkedArray, conventions: Conventions, cells: Cells) -> Column:
    """Read a column by what the others showed."""
    try:
        return Column.of(name, values, conventions)
    except Ambiguous as doubt:
        # Where points are usual 1.234 is a decimal, but 1,234 may still be either.
        if cells.likely_mark == "." and "," not in doubt.value:
            with suppress(Ambiguous):
                return Column.of(name, values, Conventions(".", conventions.order))
        raise Unreadable(f'in column "{name}", {doubt}') from None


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


def _ends_in_totals(cells: Cells) -> bool:
    """The last row starts with a word such as Total, which no row above it has."""
    filled = (column for column in cells.columns if len(column) > 1 and column[-1].as_py())
    first = next(filled, None)
    if first is None or not _TOTAL.fullmatch(str(first[-1]).strip()):
        return False
    rest = [str(column[-1].as_py() or "") for column in filled]
    only_sums = bool(rest) and all(any(map(str.isdigit, cell)) for cell in rest)
    return only_sums and first.index(first[-1]).as_py() == len(first) - 1


def _natural(column: Column) -> "pd.Series[Any]":
    values = column.values
    if column.type != "number" or (values % 1).any() or values.abs().max() >= 2**63:
        return values
    return values.astype("Int64" if values.hasnans else "int64")
