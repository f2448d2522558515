"""Finding the column names under whatever title and notes a person put above them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, takewhile, zip_longest

from signoff.sources.download import Unreadable
from signoff.sources.tables.margins import is_unit

ROWS_TO_SEARCH = 100

_MAX_NOTES = 6
_NO_VALUE = re.compile(r"n/?a|null|nan|none|true|false|unknown|tbd|.*\d{2}.*", re.I)
_NO_NAME = re.compile(r"#?n/?a|null|nan|none|true|false|unknown|tbd|\W*|column \d+", re.I)
_LABEL = re.compile(r"(?:^|[ _])(?:name|id|title|type|status|category|description)$|^[a-z]$", re.I)
# Among so many values that all recur, a new one is unlikely.
_MANY = 20
_YEAR = re.compile(r"(19|20)\d\d")
_SHAPES = (
    re.compile(r"[-+$€£]?\d+([.,]\d+)*"),
    re.compile(r"\d{1,4}[-/]\d\d?[-/]\d{1,4}.{0,25}"),
    re.compile(r"[^@\s]{1,64}@[^@\s]+|https?://\S+"),
)

Row = Sequence[str]


def find_header(rows: Sequence[Row], header_row: int | None) -> tuple[int, list[str]]:
    """The index of its last row among the first rows, or -1 if there is none; and the names."""
    filled = [i for i, row in enumerate(rows) if _count(row)]
    if not filled:
        raise Unreadable("it is empty")
    if header_row == 0:
        return -1, []
    if header_row and header_row - 1 not in filled:
        raise Unreadable(f"`header_row` is {header_row}, but that row is empty")
    counts = sorted(_count(rows[i]) for i in filled)
    usual = counts[len(counts) * 3 // 4]
    first = next((i for i in filled if not _is_note(rows, i, usual)), filled[0])
    index = header_row - 1 if header_row else first
    for top in (index - 1, index):
        if 0 <= top < len(rows) - 2 and (names := _stacked(*rows[top : top + 3])):
            return top + 1, names
    if not header_row:
        index = _settled(rows, index, [i for i in filled if i > index], usual)
    return index, list(rows[index])


def is_plainly_a_name(name: str, below: Sequence[str], is_text: bool) -> bool:
    """It could hardly be one more of the values that stand below it."""
    if not below or name in below or _NO_NAME.fullmatch(name):
        return False
    if not is_text or _LABEL.search(name):
        return True
    signs = (_has_digits, lambda cell: "@" in cell, lambda cell: "/" in cell)
    stands_out = any(not sign(name) and all(map(sign, below)) for sign in signs)
    return stands_out or (len(below) >= _MANY and min(Counter(below).values()) > 1)


def _settled(rows: Sequence[Row], index: int, after: Sequence[int], usual: int) -> int:
    """The first row that is no plain note may still not be the header."""
    below, further, *_ = [*(rows[i] for i in after), (), ()]
    rival = _last_labels(rows, after, usual)
    above = [i for i in (index, *after) if rival and i < rival]
    if rival and len(above) > 1 and all(_count(rows[i]) < usual for i in above):
        return rival
    # A title can be as wide as a narrow table, if it holds the separator.
    set_apart = len(after) > 1 and index + 1 < after[0] == after[1] - 1
    doubtful = (set_apart or _count(rows[index]) < usual) and _count(below) == usual
    if doubtful and not _has_digits(below) and _has_digits(further):
        rival = after[0]
    if rival:
        raise Unreadable(
            f"the column names could be in row {index + 1} or {rival + 1}; set `header_row`"
        )
    # One name over text that holds the separator looks just like a title over a table.
    lone_name = index == 1 and len(rows[0]) == 1 and not _has_digits(below)
    if lone_name or _is_data(rows[index], below):
        raise Unreadable(
            f"row {index + 1} looks like data, not column names; set `header_row` to the number "
            "of the row that has the names, or to 0 if there is none"
        )
    return index


def _last_labels(rows: Sequence[Row], after: Sequence[int], usual: int) -> int | None:
    """A full row of words near the top, under which a column turns to figures for good."""
    for place, i in enumerate(after[:_MAX_NOTES]):
        row, rest = rows[i], [rows[j] for j in after[place + 1 :]]
        if _count(row) < max(usual, 2) or len(rest) < 2 or not all(map(_is_word, row[:usual])):
            continue
        before = [rows[j] for j in after[:place]]
        turning = [at for at in range(usual) if all(_is_figure(r[at : at + 1]) for r in rest)]
        if turning and not any(_is_number(r, at) for r in before for at in turning):
            return i
    return None


def _stacked(top: Row, bottom: Row, data: Row) -> list[str] | None:
    """The names of a header of two rows, whose upper cells each span several columns."""
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(top, bottom, fillvalue="")]
    while pairs and not any(pairs[-1]):
        pairs.pop()
    lower = [b for _, b in pairs if b]
    spans = any(
        a and b and next_b and next_a in ("", a) for (a, b), (next_a, next_b) in pairwise(pairs)
    )
    # Otherwise the lower row would do by itself, and the upper may be a title.
    needed = len(set(lower)) < len(lower) or any(a and not b for a, b in pairs)
    if not (spans and needed and _count(top) > 1 and all(map(any, pairs))):
        return None
    labels = all(name[0].isalpha() or _YEAR.fullmatch(name) for name in lower)
    figures = [bool(b) and _is_number(data, at) for at, (_, b) in enumerate(pairs)]
    if not labels or not any(figures) or top[0].strip().endswith(":"):
        return None
    names, group = [], ""
    for above, name in pairs:
        group = above or group
        names.append(" ".join(dict.fromkeys(filter(None, (group, name)))))
        group = group if name else ""
    return names


def _is_word(cell: str) -> bool:
    cell = cell.strip()
    return cell[:1].isalpha() and not _NO_VALUE.fullmatch(cell) and not is_unit(cell)


def _is_number(row: Row, at: int) -> bool:
    return at < len(row) and bool(_SHAPES[0].fullmatch(row[at].strip().removesuffix("%")))


def _is_figure(cells: Row) -> bool:
    return any(shape.fullmatch(cell.strip()) for cell in cells for shape in _SHAPES[:2])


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
