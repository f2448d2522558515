"""Pieces of text that stand side by side, joined as a person reads them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from signoff.core.document import BlockKind, Cell, Span
from signoff.core.folding import RAISED_DIGITS
from signoff.sources.units import CURRENCY

# How a run looks, and what it is in. Plain bits, as every text of the page carries them.
STRUCK, RAISED, LIFTED, ICON, LINK, CODE, COLLAPSED, UNSEEN = (1 << bit for bit in range(8))
PRE, ITEM, CELL, CONTROL = (1 << bit for bit in range(8, 12))
# What lies between a run and the one before: elements that end or begin, of which one may be
# styled from elsewhere, is a box of its own, or has room around it.
CLOSED, OPENED, UNKNOWN, BOXED, SPACED = (1 << bit for bit in range(5))

_AFTER_AMOUNT = rf"(?:{CURRENCY}|(?:zł|kr|Kč)\b|[円元])"
PRICE = re.compile(rf"{CURRENCY}\s?\d|\d\s?{_AFTER_AMOUNT}")
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_WHOLE_AMOUNT = re.compile(rf"({CURRENCY}\s?)?(?<![\d.,])(\d{{1,3}}(?:[.,]\d{{3}})+|\d+)([.,]?)$")
_CENTS = re.compile(rf"\d\d(?=(\s?{_AFTER_AMOUNT})|[*†]*\s*$|\s?/| per )")
_CURRENCY_FIRST, _CURRENCY_LAST = re.compile(rf"\s?{_AFTER_AMOUNT}"), re.compile(rf"{CURRENCY}\s?$")
_NOTE_NUMBERS = re.compile(r"\d{1,3}(?:[,–-] ?\d{1,2})*\)?")
_NOTE_MARK = re.compile(r"[\[(].{1,20}[\])]|[*†‡§]+|[a-h]\)?|TM|SM")
# Far quicker than `PRICE`, and most lines fail it.
_MAY_BE_MONEY = re.compile(r"[$£¥₠-₿A-Zkłč円元](?:[A-Z]{2}|(?<=k)r\b|(?<![A-Zk]))")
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
    doubtful: bool = False
    card: str = ""
    struck: tuple[Span, ...] = ()
    unsure: tuple[Span, ...] = ()
    added: tuple[Span, ...] = ()
    table: int | None = None
    cells: tuple[Cell, ...] = ()

    def extend(self, other: "Line", glue: str = " ", *, optional: bool = False) -> None:
        start = len(self.text) + len(glue) if self.text else 0
        self.text = f"{self.text}{glue}{other.text}" if self.text else other.text
        self.linked += other.linked
        self.struck += shifted(other.struck, start)
        self.unsure += shifted(other.unsure, start)
        self.added += shifted([(0, len(other.text))] if optional else other.added, start)


def shifted(spans: Iterable[Span], by: int) -> tuple[Span, ...]:
    return tuple((start + by, end + by) for start, end in spans)


def numbers_in(text: str) -> tuple[Span, ...]:
    return tuple(number.span() for number in NUMBER.finditer(text))


class _Marks:
    """Those of a line that is still being joined."""

    def __init__(self) -> None:
        self.struck: list[Span] = []
        self.unsure: list[Span] = []
        self.added: list[Span] = []
        self.linked = 0


def has_price(text: str) -> bool:
    if not _DIGIT.search(text):
        return False
    signs = (sign.start() for sign in _MAY_BE_MONEY.finditer(text))
    return any(PRICE.search(text, max(at - 4, 0), at + 8) for at in signs)


def joined(runs: Sequence[Run]) -> Line:
    if len(runs) == 1 and not runs[0].look & (STRUCK | RAISED | ICON | UNSEEN):
        text, look = runs[0].text, runs[0].look
        text = " ".join((text if text.isascii() else _visible(text)).split()).strip("\u200b ")
        linked = len(text) if look & (LINK | CONTROL) else 0
        return Line(text, "text", 0, linked, False, bool(look & COLLAPSED))
    line = _Marks()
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
    text = "".join(parts)
    if doubts:
        edges = {*doubts, *(at + 1 for at in doubts)}
        line.unsure += [span for span in numbers_in(text) if not edges.isdisjoint(span)]
    return Line(
        text,
        linked=line.linked,
        collapsed=bool(before.look & COLLAPSED),
        struck=tuple(line.struck),
        unsure=tuple(line.unsure),
        added=tuple(line.added),
    )


def _visible(text: str) -> str:
    return text.replace("\u00ad", "").replace("\ufeff", "")


def _note(line: _Marks, text: str, look: int, span: Span) -> None:
    if look & STRUCK:
        goes_on = line.struck and span[0] - line.struck[-1][1] <= 1
        line.struck.append((line.struck.pop()[0], span[1]) if goes_on else span)
    if look & ICON or (look & RAISED and _NOTE_MARK.fullmatch(text)):
        line.added.append(span)
    # Within a line that shows, a class often hides a mere counter.
    if look & UNSEEN and (look & COLLAPSED or has_price(text)):
        line.unsure += shifted(numbers_in(text), span[0])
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
    # A style sheet that we lack may set siblings apart, or a title from the sentence after it.
    after_title = " " in before.text.strip() and last.islower() and first.isupper()
    apart = seam & CLOSED and seam & UNKNOWN and (seam & OPENED or after_title)
    return " " if parted or seam & SPACED or (words and (apart or seam & BOXED)) else "", False


def _is_one_amount(tail: str, text: str) -> bool:
    if text[0].isdigit():
        return bool(_CURRENCY_LAST.search(tail)) or (tail[-1] in ".," and tail[-2:-1].isdigit())
    return tail[-1].isdigit() and text in ("k", "K", "M", "B", "bn", "€")
