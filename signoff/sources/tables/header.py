"""Finding the column names under whatever title and notes a person put above them."""

import re
from collections.abc import Sequence
from itertools import takewhile

from signoff.sources.fetcher import Unreadable

ROWS_TO_SEARCH = 100

_YEAR = re.compile(r"(19|20)\d\d")
_SHAPES = (
    re.compile(r"[-+$€£]?\d+([.,]\d+)*"),
    re.compile(r"\d{1,4}[-/]\d\d?[-/]\d{1,4}.{0,25}"),
    re.compile(r"[^@\s]{1,64}@[^@\s]+|https?://\S+"),
)

Row = Sequence[str]


def find_header(rows: Sequence[Row], header_row: int | None) -> int:
    """Its index among the first rows, or -1 for a table that has none."""
    filled = {i: row for i, row in enumerate(rows) if _count(row)}
    if not filled:
        raise Unreadable("it is empty")
    if header_row is not None:
        if header_row and header_row - 1 not in filled:
            raise Unreadable(f"`header_row` is {header_row}, but that row is empty")
        return header_row - 1
    counts = sorted(_count(row) for row in filled.values())
    usual = counts[len(counts) * 3 // 4]
    index = next((i for i in filled if not _is_note(rows, i, usual)), min(filled))
    after = [i for i in filled if i > index]
    below, further, *_ = [*(rows[i] for i in after), (), ()]
    # A title can be as wide as a narrow table, if it holds the separator.
    set_apart = len(after) > 1 and index + 1 < after[0] == after[1] - 1
    doubtful = (set_apart or _count(rows[index]) < usual) and _count(below) == usual
    if doubtful and not _has_digits(below) and _has_digits(further):
        raise Unreadable(
            f"the column names could be in row {index + 1} or {after[0] + 1}; set `header_row`"
        )
    # One name over text that holds the separator looks just like a title over a table.
    lone_name = index == 1 and len(rows[0]) == 1 and not _has_digits(below)
    if lone_name or _is_data(rows[index], below):
        raise Unreadable(
            f"row {index + 1} looks like data, not column names; set `header_row` to the number "
            "of the row that has the names, or to 0 if there is none"
        )
    return index


def _count(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _has_digits(row: Row) -> bool:
    return any(map(str.isdigit, "".join(row)))


def _is_note(rows: Sequence[Row], index: int, usual: int) -> bool:
    """A title, a line such as `Exported: today`, or the names of groups of columns."""
    row = rows[index]
    count, first = _count(row), row[0].strip()
    if first.endswith(":") and count <= 2 and not row[-1].endswith(":"):
        return True
    # A header may lack a name too, as over the index that pandas writes.
    if count >= usual or (not first and count == usual - 1):
        return False
    above_table = takewhile(lambda below: _count(below) < usual, rows[index:])
    set_apart = count <= 2 and not all(map(_count, above_table))
    return count <= usual / 2 or set_apart or first.startswith("# ")


def _is_data(row: Row, below: Row) -> bool:
    """Taken for names, a row of data would be miscounted, and shown to the model."""
    return any(
        shape.fullmatch(cell.strip()) and shape.fullmatch(under.strip())
        for cell, under in zip(row, below, strict=False)
        for shape in _SHAPES
        if not _YEAR.fullmatch(cell.strip())
    )
