"""A wide table as pictures, for a chat that has no tables."""

from itertools import accumulate

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text
from signoff.editions.canvas import MUTED, TINT, Canvas
from signoff.editions.tables import alignments, struck_in_words

# Telegram shrinks a photo to this on its longer side, so a long table goes on in another.
_PIXELS = 1280
_NARROWEST, _WIDEST, _WRAPS_PAST = 420, 900, 480
_TEXT, _LEADING, _PAD = 13, 17, 10
_MOST_PICTURES = 3
_MOST_CHARACTERS = 6000


def draw_table(table: tree.Table, right_to_left: bool) -> list[bytes]:
    """Empty if it is too large to be read that way. Raises `UserError`."""
    rows = [[_text(cell) for cell in row.children] for row in table.children]
    words = " ".join(cell for row in rows for cell in row)
    if len(words) > _MOST_CHARACTERS:
        return []
    ruler = Canvas(1, words)
    bold = [[not at or _is_bold(c) for c in row.children] for at, row in enumerate(table.children)]
    if (width := sum(widths := _widths(ruler, rows))) > _WIDEST:
        return []
    wrapped = [
        [
            (ruler.wrap(cell, room - 2 * _PAD + 1, _TEXT, strong), strong)
            for cell, room, strong in zip(row, widths, weights, strict=True)
        ]
        for row, weights in zip(rows, bold, strict=True)
    ]
    pages = [wrapped[:1]]
    for row in wrapped[1:]:
        if len(pages[-1]) > 1 and sum(map(_height, [*pages[-1], row])) > 1.25 * width:
            pages.append(wrapped[:1])
        pages[-1].append(row)
    if len(pages) > _MOST_PICTURES or any(_height(row) > width for row in wrapped):
        return []
    sides = [side or ("right" if right_to_left else "left") for side in alignments(table)]
    lefts = [0, *accumulate(widths)][:-1]
    if right_to_left:
        lefts = [width - left - room for left, room in zip(lefts, widths, strict=True)]
    anchors = [
        (left + {"left": _PAD, "center": room / 2, "right": room - _PAD}[side], side)
        for left, room, side in zip(lefts, widths, sides, strict=True)
    ]
    return [_page(Canvas(width + 2 * _PAD, words), page, anchors) for page in pages]


_Row = list[tuple[list[str], bool]]


def _page(canvas: Canvas, rows: list[_Row], anchors: list[tuple[float, str]]) -> bytes:
    y = float(_PAD)
    canvas.box(_PAD, y, canvas.width - 2 * _PAD, _height(rows[0]), TINT)
    for at, row in enumerate(rows):
        for (lines, bold), (x, side) in zip(row, anchors, strict=True):
            for n, line in enumerate(lines):
                canvas.write(x + _PAD, y + 7 + (n + 0.5) * _LEADING, line, _TEXT, bold, ha=side)
        y += _height(row)
        canvas.line([_PAD, canvas.width - _PAD], [y, y], *([] if at else [MUTED]))
    return canvas.save(y + _PAD, _PIXELS)


def _widths(ruler: Canvas, rows: list[list[str]]) -> list[float]:
    """A column gets at least its longest word, and a share of what room is left."""

    def widest(texts: list[str]) -> float:
        longest = sorted(texts, key=len)[-4:]
        return 2 * _PAD + max((ruler.measure(t, _TEXT, bold=True) for t in longest), default=0)

    columns = [list(column) for column in zip(*rows, strict=True)]
    most = [widest(column) for column in columns]
    if sum(most) <= _WRAPS_PAST:
        return [width * max(1, _NARROWEST / sum(most)) for width in most]
    least = [
        width if width < 120 else min(widest(" ".join(column).split()), 160)
        for column, width in zip(columns, most, strict=True)
    ]
    share = max(0, _WRAPS_PAST - sum(least)) / max(1, sum(most) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, most, strict=True)]


def _height(row: _Row) -> float:
    return 14 + _LEADING * max(len(lines) for lines, _ in row)


def _text(cell: tree.Cell) -> str:
    spans = struck_in_words(cell.children)
    return plain_text(tree.Text(s.text) if isinstance(s, tree.Mark) else s for s in spans)


def _is_bold(cell: tree.Cell) -> bool:
    return any(isinstance(span, tree.Emphasis) and span.style == "bold" for span in cell.children)
