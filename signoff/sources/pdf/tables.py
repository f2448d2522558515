"""Tables, told by the gaps that run down through several lines."""

import re
from bisect import bisect, bisect_left, insort
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

from signoff.sources.grid import GridCell
from signoff.sources.pdf.phrases import Line, Phrase, Text, joined

# In ems: the furthest that two rows stand apart, and two lines of one cell.
_ROW_STEP, _WRAP_STEP = 3.6, 1.55
_MOST_HEADER_LINES = 5

_AMOUNT = re.compile(r"(?!(?:19|20)\d\d\W{0,3}$)\W{0,3}(?:[A-Z]{3} ?)?\d[\d.,' ]*\S{0,3}(?: \S)?")
_ITEM_MARK = re.compile(r"\(?(?:\d{1,2}(?:\.\d+)*|[a-z]|[ivx]+)[.)]|[-–*⁰¹²³⁴-⁹]+")

# Left and right.
Column = tuple[float, float]


@dataclass
class Table:
    rows: list[list[GridCell]]
    columns: list[Column]
    has_header: bool


@dataclass
class _Cell:
    phrase: Phrase
    first: int
    last: int


def tables_and_lines(lines: list[Line]) -> Iterator[Table | Phrase]:
    """The tables in a flow, and its other lines, in order."""
    lines = _with_tight_rows_split(lines)
    at = 0
    while at < len(lines):
        end = _table_end(lines, at)
        if end - at > 1 and len(columns := _columns(lines[at:end])) > 1:
            yield _table(lines[at:end], columns)
            at = end
        else:
            yield joined(lines[at])
            at += 1


def _with_tight_rows_split(lines: list[Line]) -> list[Line]:
    """The widest cells of a tight table stand as evenly as the words of a justified line."""
    split = list(lines)
    for at in (*range(len(lines)), *reversed(range(len(lines)))):
        parts = [part for phrase in split[at] for part in phrase.parts or [phrase]]
        for near in split[max(at - 1, 0) : at + 2] if len(parts) > len(split[at]) else ():
            cells = [(cell.left, cell.right) for cell in near]
            under = [list(_overlapped(part, cells)) for part in parts]
            if len(near) > 2 and under == [[n] for n in range(len(near))]:
                split[at] = parts
    return split


def _is_row(line: Line) -> bool:
    return len(line) > 2 or (len(line) == 2 and not _ITEM_MARK.fullmatch(line[0].text))


def _step(above: Line, below: Line) -> float:
    return (below[0].baseline - above[0].baseline) / max(above[0].size, below[0].size)


def _table_end(lines: list[Line], start: int) -> int:
    """Past the last line of the table that starts here."""
    if not (_is_row(lines[start]) or _is_top_header(lines[start : start + 5])):
        return start
    rows: list[Line] = []
    end = start
    for at in range(start, len(lines)):
        line = lines[at]
        step = _step(lines[at - 1], line) if at > start else 0
        if step > _ROW_STEP:
            break
        if _is_row(line):
            if len(rows) > 2 and not _fits(line, rows[-3:], 1 if step > 2 else 4):
                break
            rows.append(line)
            end = at + 1
        elif rows and (_is_outside(joined(line), rows[-3:]) or at - end > 8):
            break
        elif end == at and rows and step < _WRAP_STEP and _ends_a_cell(line[0], rows[-1]):
            end = at + 1
    return end if len(rows) > 1 else start


def _is_top_header(lines: list[Line]) -> bool:
    """A lone label above the columns of values, such as "Year ended 31 December"."""
    rows = list(filter(_is_row, lines[1:]))
    if not rows or len(lines[0]) > 1 or (step := _step(lines[0], lines[1])) > 2.2:
        return False
    if not (_is_row(lines[1]) or _is_top_header(lines[1:])):
        return False
    label, labels = lines[0][0], min((row[0] for row in rows), key=lambda phrase: phrase.left)
    is_wrapped = step < 0.9 and label.right < rows[0][-1].left
    return label.size < 1.15 * labels.size and (is_wrapped or label.left > labels.right)


def _fits(line: Line, rows: list[Line], widest: int) -> bool:
    """Most of it lies under the cells of the fullest row, and no phrase under too many."""
    model = max(rows, key=len)
    cells = [(cell.left, cell.right) for cell in model]
    counts = [len(_overlapped(phrase, cells)) for phrase in line]
    return max(counts) <= widest and (widest > 1 or sum(counts) >= min(len(line), len(model)) / 2)


def _is_outside(phrase: Phrase, rows: list[Line]) -> bool:
    """A heading, or prose that runs across the columns."""
    model = max(rows, key=len)
    is_heading = phrase.size > 1.12 * max(cell.size for row in rows for cell in row)
    crossed = [at for at, cell in enumerate(model) if _overlap(phrase, cell.left, cell.right) > 0]
    return is_heading or crossed[:2] == [0, 1] or (len(crossed) > 2 and len(rows) > 2)


def _ends_a_cell(phrase: Phrase, row: Line) -> bool:
    return phrase.text[0].islower() or phrase.left > row[0].right


def _overlap(phrase: Phrase, left: float, right: float) -> float:
    return min(phrase.right, right) - max(phrase.left, left)


def _overlapped(phrase: Phrase, columns: list[Column]) -> range:
    first = bisect(columns, phrase.left, key=itemgetter(1))
    return range(first, bisect_left(columns, phrase.right, key=itemgetter(0)))


def _columns(lines: list[Line]) -> list[Column]:
    """The fullest lines set them out, so that a header which spans several joins none."""
    columns: list[Column] = []
    for line in sorted(lines, key=lambda line: (-len(line), -line[0].baseline)):
        for before, phrase, after in zip([None, *line], line, [*line[1:], None], strict=False):
            if not (under := _overlapped(phrase, columns)):
                insort(columns, (phrase.left, phrase.right))
            elif len(under) == 1:
                left, right = columns[at := under[0]]
                if not any(other and _overlap(other, left, right) > 0 for other in (before, after)):
                    columns[at] = (min(left, phrase.left), max(right, phrase.right))
    return _merged(columns, lines)


def _merged(columns: list[Column], lines: list[Line]) -> list[Column]:
    """Neighbours that no line uses both are one: a header at the left, figures at the right."""
    used = [{_place(phrase, columns).first for phrase in line} for line in lines]
    holders = [{n for n, row in enumerate(used) if at in row} for at in range(len(columns))]
    gaps = {at: columns[at][0] - columns[at - 1][1] for at in range(1, len(columns))}
    starts = list(range(len(columns)))
    for at in sorted(gaps, key=gaps.__getitem__):
        before = starts[starts.index(at) - 1]
        if holders[before].isdisjoint(holders[at]):
            holders[before] |= holders[at]
            starts.remove(at)
    return [(columns[a][0], columns[b - 1][1]) for a, b in pairwise([*starts, len(columns)])]


def _place(phrase: Phrase, columns: list[Column]) -> _Cell:
    """In the columns that it overlaps, or else in the nearest."""
    under = _overlapped(phrase, columns)
    first, last = under.start, under.stop - 1
    if first > last or (first < last and _AMOUNT.fullmatch(phrase.text)):
        near = range(max(min(first, last), 0), min(max(first, last) + 1, len(columns)))
        first = last = max(near, key=lambda at: _overlap(phrase, *columns[at]))
    return _Cell(phrase, first, last)


def _cells(phrase: Phrase, columns: list[Column]) -> list[_Cell]:
    parts = [_place(part, columns) for part in phrase.parts]
    apart = parts and all(a.last < b.first for a, b in pairwise(parts))
    return parts if apart else [_place(phrase, columns)]


def _table(lines: list[Line], columns: list[Column]) -> Table:
    rows = _rows(lines, columns)
    first_values = next((n for n, row in enumerate(rows) if any(map(_is_value, row))), 1)
    top = min(first_values, 1)
    # A header row that leaves the corner empty groups the columns of the row below.
    while top < min(first_values, _MOST_HEADER_LINES) and rows[top][-1].last:
        if not (rows[top - 1][0].first or rows[top][0].first):
            break
        if len(rows[top - 1]) < len(rows[top]):
            _widen(rows[top - 1], columns)
        top += 1
    # The grid tells a single header row from a list of names and values by itself.
    grid = [_grid_row(row, len(columns), 1 < top > n) for n, row in enumerate(rows)]
    return Table(grid, columns, top > 0)


def _is_value(cell: _Cell) -> bool:
    return cell.first > 0 and bool(_AMOUNT.fullmatch(cell.phrase.text))


def _rows(lines: list[Line], columns: list[Column]) -> list[list[_Cell]]:
    """Lines into rows: a cell's text may wrap."""
    steps = [_step(above, below) for above, below in pairwise(lines)]
    between_rows = sorted(steps)[len(steps) * 3 // 4]
    rows: list[list[_Cell]] = []
    for line, step in zip(lines, [_ROW_STEP, *steps], strict=True):
        cells = [cell for phrase in line for cell in _cells(phrase, columns)]
        if not (rows and _goes_on(rows[-1], cells, step, between_rows)):
            rows.append([])
        for cell in cells:
            if above := next((one for one in rows[-1] if _share_a_column(one, cell)), None):
                broken = above.phrase.text.endswith("-") and above.phrase.text[-2:-1].isalpha()
                above.phrase = joined([above.phrase, cell.phrase], "" if broken else " ")
            else:
                rows[-1].append(cell)
        rows[-1].sort(key=lambda cell: cell.first)
    return rows


def _share_a_column(one: _Cell, other: _Cell) -> bool:
    return one.first <= other.last and other.first <= one.last


def _goes_on(row: list[_Cell], cells: list[_Cell], step: float, between_rows: float) -> bool:
    if step > _WRAP_STEP:
        return False
    stacked = [(a, b) for a in row for b in cells if _share_a_column(a, b)]
    if any(_is_value(b) or (a.first, a.last) != (b.first, b.last) for a, b in stacked):
        return False
    if step < 0.9 or step < 0.88 * between_rows:
        return True
    # Where rows stand as close as lines do, only the words can tell.
    unfinished = len(row) != len(cells) and bool(stacked)
    labelled = [b for b in cells if b.first == 0]
    if not labelled:
        return unfinished and row[0].first == 0 and all(a.first for a, _ in stacked)
    return unfinished and labelled[0].phrase.text[0].islower() and row[0].phrase.text[0].isupper()


def _widen(labels: list[_Cell], columns: list[Column]) -> None:
    """A header spans the columns that it is centred over, of those that are nearest to it."""

    def off_centre(label: _Cell, first: int, last: int) -> float:
        return (
            abs(columns[first][0] + columns[last][1] - label.phrase.left - label.phrase.right) / 2
        )

    own = [label for label in labels if label.first]
    nearest = {
        at: min(own, key=lambda label: off_centre(label, at, at))
        for at in range(1, len(columns) if own else 0)
    }
    for label in own:
        near = [at for at in nearest if nearest[at] is label]
        spans = [
            (first, last)
            for first in near
            for last in near
            if first <= label.first and label.last <= last
            if off_centre(label, first, last)
            < 0.22 * (columns[last][1] - columns[first][0]) / (last - first + 1)
        ]
        widest = max(spans, key=lambda span: span[1] - span[0], default=None)
        label.first, label.last = widest or (label.first, label.last)


def _grid_row(cells: list[_Cell], width: int, is_header: bool) -> list[GridCell]:
    row: list[GridCell] = []
    at = 0
    for cell in [*cells, None]:
        row += (GridCell("") for _ in range(at, cell.first if cell else width))
        if cell:
            words: Text = cell.phrase.words
            span = cell.last - max(cell.first, at) + 1
            row.append(GridCell(words.text, colspan=span, is_header=is_header, struck=words.struck))
            at = cell.last + 1
    return row
