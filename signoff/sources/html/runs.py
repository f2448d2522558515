"""Pieces of text that stand side by side, joined as a person reads them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from signoff.core.document import BlockKind, Cell, Span
from signoff.core.folding import RAISED_DIGITS
from signoff.sources.units import CURRENCY

# How a run looks, and what it is in. Plain bits, as every text of the page carries them.
STRUCK, RAISED, LIFTED, ICON, LINK, CODE, COLLAPSED, UNSEEN = (1 << bit for bit in range(8))
PRE, ITEM, CELL, CONTROL = (1 << bit for bit in range(8, 12))
# What lies between a run and the one before: elements that end or begin, of which one may be
# styled from elsewhere, is a box of its own, or has room around it.
CLOSED, OPENED, UNKNOWN, BOXED, SPACED = (1 << bit for bit in range(5))

PRICE = re.compile(rf"{CURRENCY}\s?\d|\d\s?{CURRENCY}")
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_WHOLE_AMOUNT = re.compile(rf"({CURRENCY}\s?)?(?<![\d.,])(\d{{1,3}}(?:[.,]\d{{3}})+|\d+)([.,]?)$")
_CENTS = re.compile(rf"\d\d(?=(\s?{CURRENCY})|\s*$|\s?/)")
_CURRENCY_FIRST, _CURRENCY_LAST = re.compile(rf"\s?{CURRENCY}"), re.compile(rf"{CURRENCY}\s?$")
_NOTE_NUMBERS = re.compile(r"\d{1,3}(?:, ?\d{1,2})*")
_NOTE_MARK = re.compile(r"[\[(].{1,20}[\])]|[*†‡§]+")
# Far quicker than `PRICE`, and most lines fail it.
_MAY_BE_MONEY = re.compile(r"[$£¥₠-₿A-Z](?:[A-Z]{2}|(?<![A-Z]))")
_DIGIT = re.compile("[0-9]")
# Cents are set at most this large beside their amount.
_SMALL = 0.8


@dataclass(slots=True)
class Run:
    text: str
    look: int
    seam: int
    size: float


@dataclass(slots=True)
class Line:
    """A block in the making."""

    text: str = ""
    kind: BlockKind = "text"
    # Of a heading.
    level: int = 0
    # How many of its characters are in links or buttons.
    linked: int = 0
    priced: bool = False
    collapsed: bool = False
    furniture: bool = False
    card: str = ""
    struck: list[Span] = field(default_factory=list)
    unsure: list[Span] = field(default_factory=list)
    added: list[Span] = field(default_factory=list)
    table: int | None = None
    cells: tuple[Cell, ...] = ()

    def extend(self, other: "Line", glue: str = " ", *, optional: bool = False) -> None:
        start = len(self.text) + len(glue) if self.text else 0
        self.text = f"{self.text}{glue}{other.text}" if self.text else other.text
        self.linked += other.linked
        added = [(0, len(other.text))] if optional else other.added
        pairs = ((self.struck, other.struck), (self.unsure, other.unsure), (self.added, added))
        for own, more in pairs:
            own += [(start + first, start + last) for first, last in more]


def has_price(text: str) -> bool:
    return bool(_DIGIT.search(text) and _MAY_BE_MONEY.search(text) and PRICE.search(text))


def joined(runs: Sequence[Run]) -> Line:
    if len(runs) == 1 and not runs[0].look & (STRUCK | RAISED | ICON | UNSEEN):
        text, look = " ".join(_visible(runs[0].text).split()).strip("\u200b "), runs[0].look
        linked = len(text) if look & (LINK | CONTROL) else 0
        return Line(text, linked=linked, collapsed=bool(look & COLLAPSED))
    line = Line()
    parts: list[str] = []
    length, tail, space, seam = 0, "", False, 0
    before = runs[0]
    doubts: list[int] = []
    for index, run in enumerate(runs):
        raw = _visible(run.text)
        text, seam = " ".join(raw.split()), seam | run.seam
        space = space or raw[:1].isspace()
        if not text.strip("\u200b"):
            continue
        gap = " " if space and length else ""
        look = run.look
        if look & ICON:
            alone = not any(other.text.strip() for other in runs[:50] if other is not run)
            text, gap = text if alone or len(text) == 1 else f"({text})", " " if length else ""
        elif text[0].isdigit() and (cents := _as_cents(tail, before, runs[index : index + 3])):
            text, gap = cents, ""
        elif look & RAISED and _NOTE_NUMBERS.fullmatch(text) and not _CURRENCY_LAST.search(tail):
            text = text.translate(RAISED_DIGITS)
        elif length and not gap and seam:
            gap, doubtful = _between(tail, before, text, look, seam)
            if doubtful:
                doubts.append(length)
            elif gap and not (tail[-1].isdigit() and text[0].isdigit()):
                line.added.append((length, length + 1))
        start, length = length + len(gap), length + len(gap) + len(text)
        if look:
            _note(line, text, look, (start, length))
        parts += (gap, text)
        tail = (tail + gap + text)[-40:]
        before, space, seam = run, raw[-1].isspace() or bool(look & ICON), 0
    line.text = "".join(parts)
    if doubts:
        edges = {*doubts, *(at + 1 for at in doubts)}
        line.unsure += [n.span() for n in NUMBER.finditer(line.text) if edges & set(n.span())]
    line.collapsed = bool(before.look & COLLAPSED)
    return line


def _visible(text: str) -> str:
    return text.replace("\u00ad", "").replace("\ufeff", "")


def _note(line: Line, text: str, look: int, span: Span) -> None:
    if look & STRUCK:
        goes_on = line.struck and span[0] - line.struck[-1][1] <= 1
        line.struck.append((line.struck.pop()[0], span[1]) if goes_on else span)
    if look & ICON or (look & RAISED and _NOTE_MARK.fullmatch(text)):
        line.added.append(span)
    if look & UNSEEN:
        line.unsure += [(span[0] + n.start(), span[0] + n.end()) for n in NUMBER.finditer(text)]
    if look & (LINK | CONTROL):
        line.linked += len(text)


def _as_cents(tail: str, before: Run, ahead: Sequence[Run]) -> str:
    """Two raised or small digits after a whole price, with their decimal mark."""
    run, text = ahead[0], ahead[0].text.strip()
    set_off = run.look & ~before.look & (RAISED | LIFTED) or run.size <= before.size * _SMALL
    # A raised link leads to a footnote.
    if not set_off or run.look & ~before.look & LINK or (run.look ^ before.look) & STRUCK:
        return ""
    if not ((cents := _CENTS.match(text)) and (amount := _WHOLE_AMOUNT.search(tail))):
        return ""
    # Small print after a space, such as "$19 12/month", is not part of the price.
    if before.text[-1].isspace() and not run.look & (RAISED | LIFTED):
        return ""
    if amount[3]:
        return text
    if amount[1] or cents[1] or _CURRENCY_FIRST.match("".join(run.text for run in ahead[1:])):
        return f"{',' if '.' in amount[2] else '.'}{text}"
    return ""


def _between(tail: str, before: Run, text: str, look: int, seam: int) -> tuple[str, bool]:
    """What parts two texts with only markup between them, and whether that is in doubt."""
    last, first = tail[-1], text[0]
    either, parted = look | before.look, (look ^ before.look) & STRUCK
    if either & CODE:
        return "", False
    if first.isdigit() and (last.isdigit() or (last in ".," and parted)):
        if parted:
            return " ", False
        if seam & (UNKNOWN | BOXED | SPACED) or (look ^ before.look) & (RAISED | LIFTED):
            could_be_cents = _CENTS.match(text) and PRICE.search(tail[-12:])
            return " ", bool(could_be_cents) or not seam & SPACED
        return "", False
    ends = last.isalnum() or last in ".,:;!?)%€"
    begins = first.isalnum() or first in "($€£¥"
    if not (ends and begins) or look & (RAISED | LIFTED) or _is_one_amount(tail, text):
        return "", False
    # Text is often cut into spans of one letter, to be animated.
    words = len(text) > 1 and len(before.text.strip()) > 1
    siblings = seam & CLOSED and seam & OPENED and seam & UNKNOWN
    return " " if parted or seam & SPACED or (words and (siblings or seam & BOXED)) else "", False


def _is_one_amount(tail: str, text: str) -> bool:
    if text[0].isdigit():
        return bool(_CURRENCY_LAST.search(tail)) or (tail[-1] in ".," and tail[-2:-1].isdigit())
    return tail[-1].isdigit() and text in ("k", "K", "M", "B", "bn", "€")
