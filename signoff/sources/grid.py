"""A table's cells into rows that know their headers, unit and scale, whatever file held them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from signoff.core.document import CELL_GAP, DITTO, Block, Span
from signoff.sources.download import Unreadable
from signoff.sources.units import CURRENCY, Declared, in_label, in_prose

MAX_PLACES = 1_000_000

_FIGURE = re.compile(rf"[-−–+~<>(\s]*(?:{CURRENCY})?[-−(\s]*\.?\d[\d.,'’\s]*(?:\D{{0,16}})", re.I)
_PERIOD = re.compile(r"(?<![\d$€£.,])(?:19|20)\d\d(?![.,]?\d)|\b(?:FY ?\d\d|[QH][1-4])\b")
_ONLY_CURRENCY = re.compile(CURRENCY)
_OWN_SCALE = re.compile(r"\d\)?\s?(?:%|[kmbx]\b|bn\b|bps\b|thousand|[mb]illion|trillion)", re.I)


@dataclass(eq=False, slots=True)
class GridCell:
    """A cell as its file gives it. The spans are those of `Block`, within `text`."""

    text: str
    colspan: int = 1
    rowspan: int = 1
    # The file says so. Headers are also told by their place and their text.
    is_header: bool = False
    struck: tuple[Span, ...] = ()
    unsure: tuple[Span, ...] = ()
    added: tuple[Span, ...] = ()


Row = list[GridCell]
Labels = tuple[str, ...]
Declarations = tuple[Declared, ...]
_EMPTY = GridCell("")


def table_blocks(
    rows: Sequence[Sequence[GridCell | str]], table: int, lead_in: Sequence[str] = (), **shared: Any
) -> list[Block]:
    """One block for each row that has text. Raises `Unreadable` past `MAX_PLACES`.

    `table` is its number in the document. `lead_in` is its caption and the text before it,
    nearest first. `shared` are fields for every block, such as `headings` or `page`.
    """
    grid = [row for row in _placed(rows) if any(cell.text for cell in row)]
    if not grid:
        return []
    top = _header_rows(grid)
    stub = _header_columns(grid[top:])
    columns = _column_headers(grid[:top], stub, len(grid[0]))
    notes = [text for row in grid[:top] for text in _texts(row[:stub])]
    declared = (*map(in_label, reversed(notes)), *map(in_prose, lead_in))
    section: tuple[str, ...] = ()
    blocks = []
    for index, row in enumerate(grid):
        text, spans = _written(row, grid[index - 1] if index else None)
        is_header = index < top
        if not is_header and _heads_again(row, stub):
            is_header, section, columns = True, (), _column_headers([row], stub, len(row))
        elif not is_header and (title := _section_title(row)):
            is_header, section = True, (title,)
        labels = () if is_header else section + _texts(row[:stub])
        beside = labels if _bear_on_scale(labels, columns, declared) else ()
        cells: list[dict[str, Any]] = []
        for at, (cell, span) in enumerate(zip(row, spans.pop("cells"), strict=True)):
            if is_header or at < stub:
                cells.append({"span": span, "column": at, "is_header": True})
                continue
            unit, scale = _measure(cell.text, beside, columns[at], declared)
            if at and len(row[at - 1].text) <= 3 and _ONLY_CURRENCY.fullmatch(row[at - 1].text):
                unit = row[at - 1].text
            headers = {"row_headers": labels, "column_headers": columns[at]}
            cells.append({"span": span, "column": at, "unit": unit, "scale": scale, **headers})
        row_fields = {"text": text, "kind": "row", "table": table, "cells": cells}
        blocks.append(Block.model_validate(row_fields | spans | shared))
        if not is_header and row[0].text.lower().startswith("total"):
            section = ()
    return blocks


def _placed(rows: Sequence[Sequence[GridCell | str]]) -> list[Row]:
    """Rows of one length, in which a cell stands in each place that it spans."""
    places: list[dict[int, GridCell]] = [{} for _ in rows]
    starts: set[int] = set()
    count = 0
    for top, row in enumerate(rows):
        at = 0
        for given in row:
            cell = GridCell(" ".join(given.split())) if isinstance(given, str) else given
            while at in places[top]:
                at += 1
            starts.add(at)
            covered, wide = places[top : top + max(cell.rowspan, 1)], max(cell.colspan, 1)
            count += len(covered) * wide
            if max(count, len(starts) * len(rows)) > MAX_PLACES:
                raise Unreadable(f"it has a table of more than {MAX_PLACES:,} cells")
            for below in covered:
                below.update(dict.fromkeys(range(at, at + wide), cell))
            at += wide
    # A column in which no cell starts is only the overhang of `colspan=99`.
    columns = sorted(starts)
    return [[row.get(at, _EMPTY) for at in columns] for row in places]


def _written(row: Row, above: Row | None) -> tuple[str, dict[str, Any]]:
    """The row's text, and where in it the cells and their marked parts are."""
    spans: dict[str, list[Span]] = {"cells": [], "struck": [], "unsure": [], "added": []}
    whole_width = row[0] is row[-1]
    text = ""
    for at, cell in enumerate(row):
        goes_on = at and cell is row[at - 1] and cell.text
        if at and not whole_width:
            text += CELL_GAP if text[-1:] not in ("", " ") else CELL_GAP.lstrip()
        if goes_on:
            text += "" if whole_width else DITTO
            spans["cells"].append(spans["cells"][-1])
            continue
        start, text = len(text), text + cell.text
        spans["cells"].append((start, len(text)))
        repeated = above and above[at] is cell and cell.text
        added = ((0, len(cell.text)),) if repeated else cell.added
        if cell.struck or cell.unsure or added:
            for name, own in (("struck", cell.struck), ("unsure", cell.unsure), ("added", added)):
                spans[name] += [(start + first, start + last) for first, last in own]
    text = text.rstrip()
    spans["cells"] = [(min(a, len(text)), min(b, len(text))) for a, b in spans["cells"]]
    return text, spans


def _texts(cells: Sequence[GridCell]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(cell.text for cell in cells if cell.text))


def _is_period(text: str) -> bool:
    return len(text) < 60 and bool(_PERIOD.search(text)) and not _ONLY_CURRENCY.search(text)


@lru_cache(maxsize=4096)
def _is_figure(text: str) -> bool:
    return len(text) < 60 and bool(_FIGURE.fullmatch(text)) and not _is_period(text)


def _header_rows(grid: list[Row]) -> int:
    """How many rows at the top label the columns."""
    count = 0
    for index, row in enumerate(grid[:-1]):
        first, rest = row[0], [cell for cell in row[1:] if cell.text and cell is not row[0]]
        declares = bool(in_label(first.text).scale)
        if not rest:
            # A title is one of them if more follow. Otherwise it opens a section.
            count = index + 1 if declares else count
            continue
        texts = _texts(rest)
        if not all(cell.is_header for cell in rest):
            if any(map(_is_figure, texts)) and (first.text or count):
                break
            unlabelled = not first.text or declares or (index and first is grid[index - 1][0])
            dated = len(texts) > 1 and all(map(_is_period, texts))
            if not (unlabelled or dated or (not count and _heads(row, grid[index + 1 :]))):
                break
        count = index + 1
    return count


def _heads(row: Row, below: list[Row]) -> bool:
    """Is this first row unlike the rest? In a list of names and values, it is not."""
    if row[0].is_header and below[0][0].is_header:
        return False
    return len(row) > 2 or all(_is_figure(other[1].text) for other in below if other[1].text)


def _heads_again(row: Row, stub: int) -> bool:
    """A long table repeats its header, or goes on for other years."""
    if row[0].text and not row[-1].is_header:
        return False
    rest = [cell for cell in row[max(stub, 1) :] if cell.text]
    if len(set(rest)) < 2 or any(_is_figure(cell.text) for cell in rest):
        return False
    dated = not row[0].text and all(_is_period(cell.text) for cell in rest)
    return dated or all(cell.is_header for cell in rest)


def _header_columns(body: list[Row]) -> int:
    """How many columns at the left label the rows."""
    rows = [row for row in body if len(_texts(row)) > 1]
    count = 0
    for at in range(len(rows[0]) - 1 if rows else 0):
        cells = [row[at] for row in rows if row[at].text]
        words = sum(not _is_figure(cell.text) for cell in cells) * 2 > len(cells)
        # After a rank, or a group that spans its rows, comes the row's own name.
        before = [row[at - 1] for row in rows]
        follows = not count or any(cell.rowspan > 1 for cell in before)
        if (cells and all(cell.is_header for cell in cells)) or (words and follows):
            count = at + 1
        elif at or not all(cell.text.rstrip(".").isdigit() for cell in cells):
            break
    return count


def _column_headers(rows: list[Row], stub: int, width: int) -> list[tuple[str, ...]]:
    """Many tables have lost their spans, and leave the other places of a wide header empty."""
    levels = []
    for row in rows:
        texts = [cell.text for cell in row[stub:]]
        own = _texts(row[stub:])
        if len(own) == 1 and (len(rows) > 1 or in_label(own[0]).scale):
            spanned = any(cell.colspan > 1 or cell.rowspan > 1 for cell in row)
            if not spanned and not _names_one_column(row, rows, stub):
                texts = [own[0]] * len(texts)
        elif texts and texts[0]:
            for at in range(1, len(texts)):
                texts[at] = texts[at] or texts[at - 1]
        levels.append([""] * stub + texts)
    return [tuple(dict.fromkeys(filter(None, (lv[at] for lv in levels)))) for at in range(width)]


def _names_one_column(row: Row, rows: list[Row], stub: int) -> bool:
    """A lone "%", or a year above other years, is not about every column."""
    text = _texts(row[stub:])[0]
    others = (cell.text for other in rows if other is not row for cell in other[stub:])
    return in_label(text).unit == "%" or (_is_period(text) and any(map(_is_period, others)))


def _section_title(row: Row) -> str:
    texts = _texts(row)
    if len(row) < 2 or len(texts) > 1 or _is_figure(texts[0]):
        return ""
    alone = len({cell for cell in row if cell.text}) == 1
    return texts[0] if alone and (row[0].text or in_label(texts[0]).scale) else ""


def _bear_on_scale(labels: Labels, columns: list[Labels], table: Declarations) -> bool:
    """Most rows' labels do not, so their cells can share what was worked out for the column."""
    others = {*table, *(in_label(label) for column in columns for label in column)}
    return any(
        in_label(label) != Declared() or any(other.spares(label) for other in others)
        for label in labels
    )


def _measure(text: str, beside: Labels, under: Labels, table: Declarations) -> tuple[str, int]:
    """A cell such as "12%" or "$3 million" needs no declaration."""
    measure = _nearest(beside, under, table, False)
    if measure == ("", 1) or not _is_figure(text) or _OWN_SCALE.search(text):
        return "", 1
    is_money = measure[0] == "%" and _ONLY_CURRENCY.search(text)
    return _nearest(beside, under, table, True) if is_money else measure


@lru_cache(maxsize=4096)
def _nearest(beside: Labels, under: Labels, table: Declarations, is_money: bool) -> tuple[str, int]:
    labels = (*beside[-1:], *reversed(under), *reversed(beside[:-1]))
    declared = [one for one in (*map(in_label, labels), *table) if one.unit or one.scale]
    if is_money:
        declared = [one for one in declared if one.unit != "%"]
    scaled = next((one for one in declared if one.scale or one.unit == "%"), Declared())
    if scaled.unit == "%":
        return "%", 1
    unit = next((one.unit for one in declared if one.unit not in ("", "%")), "")
    nearer = [label for label in labels if not in_label(label).scale]
    own = bool(beside) and bool(in_label(beside[-1]).scale)
    return unit, 1 if not own and any(map(scaled.spares, nearer)) else scaled.scale or 1
