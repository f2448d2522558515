"""What PDFium finds on a page: runs of letters, each with its place."""

from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_double, create_string_buffer
from dataclasses import dataclass
from math import atan2, hypot, pi
from typing import Any

import pypdfium2.raw as pdfium

from signoff.sources.download import Unreadable

MAX_PAGE_CHARACTERS = 100_000

# The first two are PDFium's own, for one that ends a line.
_HYPHENS = dict.fromkeys((0x02, 0xFFFE, 0xAD, 0x2010), "-")
_THICKEST_STRIKE = 2.5

# Left, top, right and bottom in points, with y growing downwards.
Box = tuple[float, float, float, float]


@dataclass(slots=True, eq=False)
class Piece:
    """Letters drawn one after another at one size, with no space among them."""

    letters: list[str]
    # Where each letter starts.
    lefts: list[float]
    left: float
    right: float
    baseline: float
    size: float
    bold: bool
    # Its place in the order of drawing.
    drawn: int
    after_space: bool
    struck: bool = False


def pieces_on(page: Any) -> list[list[Piece]]:
    """One list for each direction of writing, the commonest first, turned to read from the left."""
    text = page.get_textpage()
    if (count := text.count_chars()) > MAX_PAGE_CHARACTERS:
        limit = f"the limit is {MAX_PAGE_CHARACTERS:,}"
        raise Unreadable(f"a page of the PDF has {count:,} characters; {limit}")
    by_turn: defaultdict[int, list[Piece]] = defaultdict(list)
    for turn, piece in _pieces(text.raw, count):
        by_turn[turn].append(piece)
    strokes = list(_strokes(page))
    for turn, pieces in by_turn.items():
        left, top, right, bottom = _turned(page.get_bbox(), turn)
        pieces[:] = (
            p for p in pieces if left < p.right and p.left < right and top < p.baseline <= bottom
        )
        _mark_struck(pieces, [_turned(stroke, turn) for stroke in strokes])
        for piece in pieces:
            piece.baseline -= top
    return sorted(filter(None, by_turn.values()), key=len, reverse=True)


def _pieces(text: Any, count: int) -> Iterator[tuple[int, Piece]]:
    """The hot loop: it asks PDFium only for each letter's code and box."""
    rect, styles = pdfium.FS_RECTF(), _Styles(text)
    piece: Piece | None = None
    turn, spaced, top, bottom = 0, False, 0.0, 0.0
    for index in range(count):
        code = pdfium.FPDFText_GetUnicode(text, index)
        letter = _HYPHENS.get(code) or (chr(code) if 0 < code < 0x110000 else "\ufffd")
        if letter.isspace():
            piece, spaced = None, True
            continue
        pdfium.FPDFText_GetLooseCharBox(text, index, rect)
        box = (rect.left, rect.bottom, rect.right, rect.top)
        x0, y0, x1, y1 = _turned(box, turn)
        level = abs(y0 - top) + abs(y1 - bottom) < 0.1
        if piece and level and -0.01 < x0 - piece.right < 0.3 * piece.size:
            piece.letters.append(letter)
            piece.lefts.append(x0)
            piece.right = x1
            continue
        turn, baseline, size, bold = styles.at(index)
        x0, top, x1, bottom = _turned(box, turn)
        piece = Piece([letter], [x0], x0, x1, baseline, size, bold, index, spaced)
        spaced = False
        yield turn, piece


class _Styles:
    def __init__(self, text: Any) -> None:
        self._text = text
        self._matrix = pdfium.FS_MATRIX()
        self._x, self._y = c_double(), c_double()
        self._font = create_string_buffer(128)
        self._known: dict[bytes, tuple[int, float, bool]] = {}

    def at(self, index: int) -> tuple[int, float, float, bool]:
        """A letter's quarter turns, baseline, size and boldness."""
        drawn_by = bytes(pdfium.FPDFText_GetTextObject(self._text, index))
        if drawn_by not in self._known:
            self._known[drawn_by] = self._style(index)
        turn, size, bold = self._known[drawn_by]
        pdfium.FPDFText_GetCharOrigin(self._text, index, self._x, self._y)
        x, y = self._x.value, self._y.value
        return turn, _turned((x, y, x, y), turn)[1], size, bold

    def _style(self, index: int) -> tuple[int, float, bool]:
        text, matrix = self._text, self._matrix
        pdfium.FPDFText_GetMatrix(text, index, matrix)
        pdfium.FPDFText_GetFontInfo(text, index, self._font, len(self._font), None)
        turn = round(atan2(matrix.b, matrix.a) / pi * 2) % 4
        size = abs(pdfium.FPDFText_GetFontSize(text, index)) * hypot(matrix.c, matrix.d)
        return turn, max(size, 0.1), b"bold" in self._font.value.lower()


def _turned(box: Box, turn: int) -> Box:
    """From PDF's left, bottom, right and top, in which y grows upwards."""
    left, bottom, right, top = box
    if turn == 0:
        return left, -top, right, -bottom
    if turn == 1:
        return bottom, left, top, right
    if turn == 2:
        return -right, bottom, -left, top
    return -top, -right, -bottom, -left


def _strokes(page: Any) -> Iterator[Box]:
    for path in page.get_objects([pdfium.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, bottom, right, top = box = path.get_bounds()
        if min(right - left, top - bottom) <= _THICKEST_STRIKE:
            yield box


def _mark_struck(pieces: list[Piece], strokes: list[Box]) -> None:
    """A strike runs through the middle of words and ends with them. A chart's grid does not."""
    by_height: defaultdict[int, list[Piece]] = defaultdict(list)
    for piece in pieces if strokes else ():
        low, high = piece.baseline - 0.45 * piece.size, piece.baseline - 0.18 * piece.size
        for height in range(round(low), min(round(high), round(low) + 50) + 1):
            by_height[height].append(piece)
    for left, top, right, bottom in strokes:
        crossed = [
            piece
            for piece in by_height.get(round((top + bottom) / 2), ())
            if left < (piece.left + piece.right) / 2 < right
        ]
        if crossed and bottom - top <= _THICKEST_STRIKE:
            start, end = min(p.left for p in crossed), max(p.right for p in crossed)
            if max(abs(start - left), abs(end - right)) < 0.6 * crossed[0].size:
                for piece in crossed:
                    piece.struck = True
