"""One sheet of an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from signoff.core.errors import suggest
from signoff.sources.fetcher import Unreadable
from signoff.sources.tables.cells import MAX_COLUMNS, Cells, as_columns, check_size
from signoff.sources.tables.header import ROWS_TO_SEARCH, find_header

MAX_UNPACKED_BYTES = 250_000_000
MAX_CELLS = 5_000_000

_PADDED_WITH_ZEROS = re.compile("00+")


def read_workbook(path: Path, sheet: str | None, header_row: int | None) -> Cells:
    try:
        with ZipFile(path) as archive:
            # Python never unpacks more than the size that an entry declares.
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 1_000_000
                raise Unreadable(f"it unpacks to more than the limit of {limit} MB; save it as CSV")
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            rows = list(_rows(_choose(book, sheet)))
    except Unreadable:
        raise
    except Exception:  # A damaged file fails in any of zip, XML and openpyxl's own ways.
        raise Unreadable(
            "it is not an XLSX workbook, or is damaged or has a password; save it again"
        ) from None
    first = [["" if cell is None else str(cell) for cell in row] for row in rows[:ROWS_TO_SEARCH]]
    index = find_header(first, header_row)
    body = [row for row in rows[index + 1 :] if row]
    names = first[index] if index >= 0 else []
    width = max(map(len, [names, *body]))
    check_size(len(body), width, MAX_CELLS)
    return Cells(names + [""] * (width - len(names)), as_columns(body, width))


def _choose(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is None:
        filled = [s for s in sheets.values() if s.sheet_state == "visible" and any(_rows(s))]
        shown = [sheet for sheet in filled if _holds_a_table(sheet)] or filled
        if len(shown) > 1:
            titles = ", ".join(sheet.title for sheet in shown)
            raise Unreadable(f"it has several sheets ({titles}); choose one with `sheet`")
        return (shown or book.worksheets)[0]
    if name not in sheets:
        raise Unreadable(f'it has no sheet "{name}". {suggest(name, sheets)}'.rstrip("."))
    return sheets[name]


def _holds_a_table(sheet: Any) -> bool:
    """Notes have one cell to a row."""
    rows = islice(_rows(sheet), ROWS_TO_SEARCH)
    return sum(len(row) - row.count(None) > 1 for row in rows) > 1


def _rows(sheet: Any) -> Iterator[list[Any]]:
    # Many programs record the wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    visited = 0
    for number, cells in enumerate(sheet.iter_rows()):
        visited += len(cells)
        row = [_value(cell) for cell in cells]
        while row and row[-1] is None:
            row.pop()
        if visited > MAX_CELLS:
            raise Unreadable(f"it has more than the limit of {MAX_CELLS:,} cells; save it as CSV")
        if len(row) > MAX_COLUMNS or not number % 10_000:
            check_size(number, len(row))
        yield row


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and _PADDED_WITH_ZEROS.fullmatch(cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value
