"""What a line, a cell or a figure is about."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from signoff.core.change import WITHIN
from signoff.core.document import Block, Cell, Document
from signoff.core.text import shortened
from signoff.core.views import shown
from signoff.sources.changes.lines import Line
from signoff.sources.changes.tokens import Token, is_bare, names_a_price, without_struck

_LONGEST_NAME = 80
_LINES_UP = 3
_WORDS_BEFORE, _WORDS_AFTER = 8, 4
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|[。！？]|\s[|·•]\s")


class Part(NamedTuple):
    """A table's cell, or all of any other line."""

    text: str
    labels: tuple[str, ...] = ()
    # Its labels say that a plain number in it is money.
    money: bool = False


def subject_of(line: Line, document: Document, *, is_json: bool = False) -> tuple[str, ...]:
    """Its card or nearest heading, and for a row the row's name."""
    block = line.block
    if is_json:
        named = block.card or next((c.row_headers[0] for c in block.cells if c.row_headers), "")
        return *block.headings, named
    # A heading that holds a figure would otherwise be its own subject.
    card = "" if block.card == block.text else block.card
    heading = next(reversed(block.headings), "")
    # A card that no heading names may have been named by the wrong line.
    above = (card,) if card and card in heading else (heading, card)
    if block.cells:
        return *above, *block.cells[-1].row_headers
    if is_bare(line.meaning) and not any(above):
        earlier = document.blocks[max(0, line.position - _LINES_UP) : line.position]
        names = (b.text for b in reversed(earlier) if len(b.text) <= _LONGEST_NAME)
        return (next((name for name in names if not is_bare(name)), ""),)
    return above


def parts_of(line: Line, *, is_json: bool = False) -> dict[Hashable, Part]:
    """Each under a key that its counterpart in another reading has too."""
    block = line.block
    if not block.cells or line.text != shown(block).strip():
        return {None: Part(line.meaning)}
    parts: dict[Hashable, Part] = {}
    for cell in {cell.span: cell for cell in reversed(block.cells)}.values():
        labels = () if cell.is_header and not is_json else cell.column_headers
        money = names_a_price(
            " ".join((cell.unit, *labels, *(() if is_json else cell.row_headers)))
        )
        key = (labels, None if is_json else cell.column)
        parts[key] = Part(_text_of(cell, block), labels, money)
    return dict(reversed(parts.items()))


def around(figure: Token, text: str) -> str:
    """The words beside a figure, as in "Free tier: … downloads". Nothing if it stands alone."""
    before = _CLAUSE_END.split(without_struck(text[: figure.start]))[-1].split()[-_WORDS_BEFORE:]
    after = _CLAUSE_END.split(without_struck(text[figure.end :]))[0].split()[:_WORDS_AFTER]
    lead, tail = " ".join(before)[-_LONGEST_NAME:], " ".join(after)[: _LONGEST_NAME // 2]
    if not any(map(str.isalpha, lead + tail)):
        return ""
    if not lead and figure.kind == "price":
        return re.sub(r"^/ ?", "per ", tail)
    return f"{lead} … {tail}".strip() if tail else lead.rstrip(": ")


def named(names: Iterable[str]) -> str:
    return WITHIN.join(dict.fromkeys(shortened(name, 2 * _LONGEST_NAME) for name in names if name))


def _text_of(cell: Cell, block: Block) -> str:
    start, end = cell.span
    struck = [(max(a, start) - start, min(b, end) - start) for a, b in block.struck]
    own = tuple((a, b) for a, b in struck if a < b)
    text = block.text_of(cell.span)
    return shown(Block(text=text, struck=own)) if own else text
