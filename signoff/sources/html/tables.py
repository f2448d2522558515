"""A table's lines into rows, unless the table only lays out the page."""

from signoff.sources.grid import GridCell, table_blocks
from signoff.sources.html.parts import Part
from signoff.sources.html.runs import Line, has_price

# In characters. A table with headers may hold more before its cell counts as a page's column.
_LONGEST_CELL, _LONGEST_HEADED_CELL = 600, 3000
_LEAD_IN_LINES = 4
# HTML's own limit.
_WIDEST = 1000


def rows_of(table: Part, lines: list[Line], number: int) -> list[Line] | None:
    """What takes the place of the table's lines: its caption, and then its rows."""
    own = lines[table.start : table.end]
    rows = {row: list(row.find("td", "th")) for row in table.find("tr")}
    cells = [cell for row in rows.values() for cell in row]
    if not _holds_data(own, list(rows.values()), lines):
        return None
    in_cells = {at for cell in cells for at in range(cell.start, cell.end)}
    caption = [line for at, line in enumerate(own, table.start) if at not in in_cells]
    # A span ends with its group of rows.
    left = {}
    for group in {row.parent for row in rows if row.parent}:
        left.update({row: count for count, row in enumerate(reversed(group.children), 1)})
    grid = [[_cell(cell, row, lines, left[row]) for cell in own] for row, own in rows.items()]
    lead_in = [line.text for line in (*caption, *_lead_in(lines, table.start))]
    collapsed = all(line.collapsed for line in own)
    linked = sum(line.linked for line in own) / sum(len(line.text) for line in own)
    return caption + [
        Line(
            block.text,
            "row",
            linked=int(len(block.text) * linked),
            priced=has_price(block.text),
            collapsed=collapsed,
            struck=block.struck,
            unsure=block.unsure,
            added=block.added,
            table=number,
            cells=block.cells,
        )
        for block in table_blocks(grid, number, lead_in)
    ]


def _holds_data(own: list[Line], rows: list[list[Part]], lines: list[Line]) -> bool:
    if not own or any(line.kind == "row" for line in own) or max(map(len, rows), default=0) < 2:
        return False
    cells = [cell for row in rows for cell in row]
    longest = _LONGEST_HEADED_CELL if any(cell.tag == "th" for cell in cells) else _LONGEST_CELL
    return all(sum(len(ln.text) for ln in lines[c.start : c.end]) < longest for c in cells)


def _cell(cell: Part, row: Part, lines: list[Line], rows_left: int) -> GridCell:
    own = lines[cell.start : cell.end]
    if len(own) == 1 and not own[0].collapsed:
        whole = own[0]
    else:
        whole = Line()
        for line in own:
            whole.extend(line, optional=line.collapsed)
    return GridCell(
        whole.text,
        colspan=min(_span(cell, "colspan"), _WIDEST),
        rowspan=min(_span(cell, "rowspan") or rows_left, rows_left),
        is_header=cell.tag == "th" or bool(row.parent and row.parent.tag == "thead"),
        struck=whole.struck,
        unsure=whole.unsure,
        added=whole.added,
    )


def _span(cell: Part, name: str) -> int:
    if not cell.attributes:
        return 1
    given = (cell.attributes.get(name) or cell.attributes.get(f"aria-{name}") or "").strip()
    return int(given[:9]) if given.isdecimal() else 1


def _lead_in(lines: list[Line], start: int) -> list[Line]:
    """The lines just above, back to the heading. What is above another table is that one's."""
    found = []
    for line in reversed(lines[max(0, start - _LEAD_IN_LINES) : start]):
        if line.kind == "row":
            break
        found.append(line)
        if line.kind == "heading" and len(found) > 1:
            break
    return found
