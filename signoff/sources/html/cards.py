"""Price cards: boxes that each hold one plan's name, price and features."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise

from signoff.sources.html.parts import Part
from signoff.sources.html.runs import PRICE, Line, numbers_in
from signoff.sources.units import CURRENCY

_MOST_LINES = 80
_LONGEST_NAME = 80
_LONGEST_PRICE = 70
_CARD = re.compile(r"card|plan\b|tier\b|package\b", re.I)
_NAME = re.compile(r"name|title|heading", re.I)
_BADGE = re.compile(
    r"badge|ribbon|popular|recommended|best (?:value|seller)|^(?:new|sale)$|\bsave\b", re.I
)
_SIGN = re.compile(CURRENCY)
_WHOLE_PRICE = re.compile(rf"{CURRENCY}\s?[\d,]+")


def mend_prices(lines: list[Line]) -> None:
    """A price is often set as a row of boxes: its sign, its amount and its cents."""
    for above, line in pairwise(lines):
        if line.kind == "row" or not line.text[0].isdigit() or len(above.text) > 12:
            continue
        if _SIGN.fullmatch(above.text):
            above.extend(line, glue="")
            line.text, line.struck, line.unsure = above.text, above.struck, above.unsure
            line.added, line.priced, above.text = above.added, True, ""
        elif len(line.text) == 2 and line.text.isdigit() and _WHOLE_PRICE.fullmatch(above.text):
            for one in (above, line):
                one.unsure += numbers_in(one.text)


def name_cards(lines: list[Line], parts: list[Part]) -> list[Part]:
    """Gives each line of a card the card's name, and returns the cards."""
    prices = list(accumulate(map(_is_price, lines), initial=0))
    priced = {part for part in parts if prices[part.end] > prices[part.start]}
    cards: dict[Part, str] = {}
    # Parts that hold real cards. A label over a price, such as "Yearly", may be inside one.
    holders: set[Part] = set()
    for part in filter(priced.__contains__, parts):
        if not holders.isdisjoint(part.children):
            holders.add(part)
        boxes = [c for c in part.children if 1 < c.end - c.start <= _MOST_LINES]
        for row in _rows([box for box in boxes if box not in holders], priced):
            for card, (name, is_real) in _names(row, lines).items():
                cards[card] = name
                holders.update([part] * is_real)
    for card, name in cards.items():
        for line in lines[card.start : card.end]:
            line.card = name
    for part in filter(priced.__contains__, parts):
        own = lines[part.start : part.end] if 1 < part.end - part.start <= _MOST_LINES else []
        if own and _CARD.search(part.names) and not any(line.card for line in own):
            for name, _ in _names([part], lines).values():
                cards[part] = name
                for line in own:
                    line.card = name
    return list(cards)


def _rows(boxes: list[Part], priced: set[Part]) -> Iterator[list[Part]]:
    """Boxes of a kind, of which several have a price. One may say "Contact us" in its place."""
    by_tag: defaultdict[str, list[Part]] = defaultdict(list)
    for box in boxes:
        by_tag[box.tag].append(box)
    for alike in by_tag.values():
        kinds = {_kind(box) for box in alike if box in priced}
        row = [box for box in alike if _kind(box) in kinds]
        count = sum(box in priced for box in row)
        if len(row) > 1 and count * 3 >= len(row) and (count > 1 or _CARD.search(row[0].names)):
            yield row


def _kind(box: Part) -> tuple[str, ...]:
    return tuple((box.attributes.get("class") or "").split()[:1])


def _is_price(line: Line) -> bool:
    return line.kind != "row" and len(line.text) <= _LONGEST_PRICE and line.priced


def _names(row: list[Part], lines: list[Line]) -> dict[Part, tuple[str, bool]]:
    """A card's first heading, or what is marked as its name, or else the line that it opens with.

    With each goes whether the card is more than a label over a price.
    """
    openings = {card: range(card.start, min(card.end, card.start + 8)) for card in row}
    # What most of them say, such as "Quick view", names none.
    said = Counter(text for own in openings.values() for text in {lines[at].text for at in own})
    names = {}
    for card, opening in openings.items():
        price = next((at for at in opening if _is_price(lines[at])), card.end)
        fit = [
            at
            for at in opening
            if 0 < len(_before_price(lines[at])) <= _LONGEST_NAME
            and not _BADGE.search(lines[at].text)
            and said[lines[at].text] <= max(1, len(row) / 2)
        ]
        marked = [at for at in fit if lines[at].level and at <= price + 2]
        marked += [at for at in _marked_as_names(card) if at in fit]
        if found := marked or [at for at in fit if at <= price]:
            names[card] = _before_price(lines[found[0]]), bool(marked) or len(opening) > 2
    return names


def _before_price(line: Line) -> str:
    """The "Pro" of "Pro: $49". Nothing for "From $49"."""
    if not (price := PRICE.search(line.text)):
        return line.text if any(map(str.isalpha, line.text)) else ""
    start = line.text[: price.start()].rstrip("0123456789.,:–—-( ")
    return start if line.kind == "heading" else ""


def _marked_as_names(card: Part) -> list[int]:
    near = [part for child in card.children for part in (child, *child.children)]
    return [part.start for part in near if part.end == part.start + 1 and _NAME.search(part.names)]
