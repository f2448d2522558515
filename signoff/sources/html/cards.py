"""Price cards: boxes that each hold one plan's name, price and features."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise

from signoff.sources.html.parts import Part
from signoff.sources.html.runs import NUMBER, PRICE, Line
from signoff.sources.units import CURRENCY

_MOST_LINES = 80
_LONGEST_NAME = 80
_LONGEST_PRICE = 70
_CARD = re.compile(r"card|plan\b|tier\b|package\b", re.I)
_NAME = re.compile(r"name|title|heading", re.I)
_BADGE = re.compile(r"badge|ribbon|popular|recommended|best (?:value|seller)|^new$|\bsave\b", re.I)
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
            line.added, above.text = above.added, ""
        elif len(line.text) == 2 and line.text.isdigit() and _WHOLE_PRICE.fullmatch(above.text):
            for one in (above, line):
                one.unsure += [number.span() for number in NUMBER.finditer(one.text)]


def name_cards(lines: list[Line], parts: list[Part]) -> list[Part]:
    """Gives each line of a card the card's name, and returns the cards."""
    prices = list(accumulate(map(_is_price, lines), initial=0))
    if not prices[-1]:
        return []
    # Each with its name, and whether it is more than a label over a price.
    cards: dict[Part, tuple[str, bool]] = {}
    settled: set[Part | None] = set()
    for part in [*parts, *(root.parent for root in parts[-1:] if root.parent)]:
        if part in settled or not settled.isdisjoint(part.children):
            settled.add(part)
        alike: defaultdict[tuple[str, ...], list[Part]] = defaultdict(list)
        for child in part.children:
            if 1 < child.end - child.start <= _MOST_LINES and child not in settled:
                alike[child.tag, *(child.attributes.get("class") or "").split()[:1]].append(child)
        priced = [c for own in alike.values() for c in own if prices[c.end] > prices[c.start]]
        for group in alike.values():
            own = [child for child in group if child in priced[:200]]
            row = len(own) > 1 or (own and sum(c.tag == own[0].tag for c in priced) > 1)
            if not (row or (own and _CARD.search(own[0].names) and len(group) > 1)):
                continue
            for child in group:
                if named := _name(child, lines):
                    cards[child] = named
                    if named[1]:
                        settled.add(part)
    for part in reversed(parts):
        alone = part not in settled and part not in cards and _CARD.search(part.names)
        if alone and prices[part.end] > prices[part.start] and part.end - part.start <= _MOST_LINES:
            covered = any(card.start <= part.start < card.end for card in cards)
            if not covered and (named := _name(part, lines)):
                cards[part] = named
    for card, (name, _) in cards.items():
        for line in lines[card.start : card.end]:
            line.card = name
    return list(cards)


def _is_price(line: Line) -> bool:
    return line.kind != "row" and len(line.text) <= _LONGEST_PRICE and bool(PRICE.search(line.text))


def _name(card: Part, lines: list[Line]) -> tuple[str, bool] | None:
    """Its first heading, or what is marked as its name, or else the line that it opens with."""
    own = lines[card.start : card.end]
    fit = [
        at
        for at, line in enumerate(own[:8], card.start)
        if 0 < len(_before_price(line)) <= _LONGEST_NAME and not _BADGE.search(line.text)
    ]
    first_price = next((at for at, ln in enumerate(own, card.start) if _is_price(ln)), card.end)
    headings = [at for at in fit if lines[at].kind == "heading" and at <= first_price + 2]
    marked = [at for at in _marked_as_names(card) if at in fit]
    if not (found := headings or marked or [at for at in fit if at <= first_price]):
        return None
    return _before_price(lines[found[0]]), bool(headings or marked) or len(own) > 2


def _before_price(line: Line) -> str:
    """The "Pro" of "Pro: $49". Nothing for "From $49"."""
    if not (price := PRICE.search(line.text)):
        return line.text if any(map(str.isalpha, line.text)) else ""
    start = line.text[: price.start()].rstrip("0123456789.,:–—-( ")
    return start if line.kind == "heading" else ""


def _marked_as_names(card: Part) -> list[int]:
    near = [part for child in card.children for part in (child, *child.children)]
    return [part.start for part in near if part.end == part.start + 1 and _NAME.search(part.names)]
