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
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

from signoff.core.errors import suggest
from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import MAX_COLUMNS, Cells, as_array, check_size
from signoff.sources.tables.header import ROWS_TO_SEARCH, find_header
from signoff.sources.tables.words import written

MAX_UNPACKED_BYTES = 250_000_000
MAX_CELLS = 5_000_000

_PADDED_WITH_ZEROS = re.compile("00+")
# A sign in quotes or after a backslash is only shown, and scales nothing.
_LITERAL = re.compile(r'"[^"]*"|[\\_*].')
_TOO_LARGE = f"it has more than the limit of {MAX_CELLS:,} cells; save it as CSV"


class _Percent(float):
    """The number that the cell shows, such as 12.5 for 0.125."""


def read_workbook(path: Path, sheet: str | None, header_row: int | None) -> Cells:
    try:
        with ZipFile(path) as archive:
            # Python never unpacks more than the size that an entry declares.
            if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
                limit = MAX_UNPACKED_BYTES // 1_000_000
                raise Unreadable(f"it unpacks to more than the limit of {limit} MB; save it as CSV")
        warnings.filterwarnings("ignore", module="openpyxl")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            chosen = _Sheet(_choose(book, sheet))
            rows = list(chosen.rows())
    except Unreadable:
        raise
    except Exception:  # A damaged file fails in any of zip, XML and openpyxl's own ways.
        raise Unreadable(
            "it is not an XLSX workbook, or is damaged or has a password; save it again"
        ) from None
    if chosen.unsaved:
        raise Unreadable(
            f"the formula in {chosen.unsaved} has no saved value; open the workbook in a "
            "spreadsheet and save it, or have the program that made it write values"
        )
    first = [["" if cell is None else str(cell) for cell in row] for row in rows[:ROWS_TO_SEARCH]]
    index, names = find_header(first, header_row)
    chosen.fill_merged(rows, below=index)
    body = [row for row in rows[index + 1 :] if row]
    width = max(map(len, [names, *body]))
    check_size(len(body), width, MAX_CELLS)
    cells = Cells(names + [""] * (width - len(names)), [])
    for at in range(width):
        values = [row[at] if at < len(row) else None for row in body]
        kinds = set(map(type, values)) - {type(None)}
        if kinds == {_Percent}:
            cells.units[at] = "%"
        elif _Percent in kinds:
            values = [f"{written(v)}%" if type(v) is _Percent else v for v in values]
        cells.columns.append(as_array(values))
    return cells


def _choose(book: Any, name: str | None) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if name is None:
        visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"]
        filled = [sheet for sheet in visible if any(_Sheet(sheet).rows())]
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
    rows = islice(_Sheet(sheet).rows(), ROWS_TO_SEARCH)
    return sum(len(row) - row.count(None) > 1 for row in rows) > 1


class _Sheet(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's streaming sheets drop merges and formulas, which the parser below them sees."""

    def __init__(self, sheet: Any) -> None:
        book = sheet.parent
        dates, durations = book._date_formats, book._timedelta_formats
        super().__init__(
            sheet._get_source(), sheet._shared_strings, True, book.epoch, dates, durations
        )
        custom = dict(enumerate(book._number_formats, BUILTIN_FORMATS_MAX_SIZE))
        codes = BUILTIN_FORMATS | custom
        formats = {n: codes.get(style.numFmtId, "") for n, style in enumerate(book._cell_styles)}
        self._percent = {n for n, code in formats.items() if "%" in _LITERAL.sub("", code)}
        self._digits = {n: len(c) for n, c in formats.items() if _PADDED_WITH_ZEROS.fullmatch(c)}
        # The first formula that no program has worked out.
        self.unsaved = ""

    def parse_cell(self, element: Any) -> tuple[int, Any]:
        cell = super().parse_cell(element)
        value, style = cell["value"], cell["style_id"]
        if value is None:
            # A formula that gave empty text is saved as text.
            if element.find(FORMULA_TAG) is not None and element.get("t") != "str":
                self.unsaved = self.unsaved or f"{get_column_letter(cell['column'])}{cell['row']}"
        elif style in self._percent and type(value) in (int, float):
            value = _Percent(f"{value * 100:.15g}")
        elif style in self._digits and type(value) is int:
            value = str(value).zfill(self._digits[style])
        return cell["column"], value

    def rows(self) -> Iterator[list[Any]]:
        visited = done = 0
        with self.source:
            for number, cells in self.parse():
                values = {column: value for column, value in cells if value is not None}
                width = max(values, default=0)
                if (visited := visited + max(width, len(cells))) > MAX_CELLS:
                    raise Unreadable(_TOO_LARGE)
                if width > MAX_COLUMNS or number > done + 1:
                    check_size(number, width)
                yield from ([] for _ in range(number - done - 1))
                yield [values.get(column) for column in range(1, width + 1)]
                done = number

    def fill_merged(self, rows: list[list[Any]], below: int) -> None:
        """A label merged downwards is on each of its rows. A number would be counted again."""
        filled = 0
        for merge in self.merged_cells.mergeCell if self.merged_cells else ():
            top, at = merge.min_row - 1, merge.min_col - 1
            if not below < top < len(rows) or at >= len(rows[top]):
                continue
            covered = rows[top + 1 : merge.max_row]
            if (filled := filled + len(covered)) > MAX_CELLS:
                raise Unreadable(_TOO_LARGE)
            value = rows[top][at]
            if isinstance(value, int | float) and any(type(v) is str for v in rows[top][:at]):
                continue
            for row in filter(None, covered):
                row += [None] * (at + 1 - len(row))
                row[at] = value
