"""Finds the numbers in a text, each with its currency, scale, unit and period."""

import re
from dataclasses import replace
from math import log10

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import read_dates
from signoff.grading.facts.figure import Figure, Reading, is_plural
from signoff.grading.facts.numerals import (
    DIGITS,
    SPELLED,
    may_be_continental,
    read_digits,
    read_spelled,
)
from signoff.grading.facts.vocabulary import any_of
from signoff.grading.facts.words import fold

# No Latin or Cyrillic letter follows. Chinese and Japanese put no space after a unit.
_END = r"(?:(?<![a-zß-ӿ])|(?![a-zß-ӿ]))"
# A price card puts "$", "49", ".99" and "/mo" on lines of their own.
_GAP = r"\s{0,3}"

_SIGNS = tuple(known.CURRENCY_SIGNS)
_SIGN_BEFORE = re.compile(
    rf"(?:(?<![a-z])|(?![a-z]))(?:(?P<code>{any_of(known.CODES)}) ?(?=[$€£¥]))?"
    rf"(?P<sign>{any_of(known.CURRENCY_SIGNS)})(?P<gap>{_GAP})-?\Z",
    re.I | re.A,
)
_HEDGE_BEFORE = re.compile(rf"(?<![a-z])({any_of(known.HEDGES)}) ?\Z")
_PLUS_OR_MINUS = re.compile(r"(?:^|[\s(])(?<![\d%] )([+-])\Z")
_MOVE = any_of(known.DIRECTIONS)
# "Fell 5%", "cut its price by $5" and "a rise of 5%", but not "fell to 5%".
_MOVED_BY = re.compile(
    rf"\b(?<!made )(?<!makes )({_MOVE})(?:(?: [\w']+){{0,3}}? (?:by|um)| (?:of|de|un|was|is))?"
    rf" (?:(?!up to)(?:{any_of(known.HEDGES)}|just|only|another) ?)?\Z"
)
_MOVE_FOLLOWS = re.compile(rf" (?:price |annual )?({_MOVE})\b(?! (?:to|from|front)\b)")
# In "went up to $59" and "from $10 up to $20", nothing is a limit.
_REACHED = re.compile(r"(?:\b(?:went|go|goes|gone|going|moved|adds?|added|is now)|\d\S*) up to \Z")
_CENTS = re.compile(r"\s{1,3}[.,]\s{0,3}(\d\d)(?!\d)|[.,]\n(\d\d)(?!\d)")
_AND_A_HALF = re.compile(r"[ -]and[ -]a[ -]half\b| ?½| 1/2\b")
_SCALE = re.compile(
    rf"\+?(?:(?:{_GAP}|-)(?P<word>{any_of(known.SCALE_WORDS)}){_END}"
    rf"(?:\.?(?: de | d'| di )?(?= ?(?:{any_of(known.CURRENCY_WORDS)}){_END}))?"
    rf"|(?P<space> ?)(?P<letter>{any_of(known.SCALE_LETTERS)})(?![\w&']))",
    re.I,
)
_UNIT = re.compile(
    rf"(?:\+|[.,][-–])?(?P<gap>{_GAP}|-)(?:(?:business|working|calendar|more|extra|fl\.?) )?"
    rf"\(?(?P<unit>{any_of(known.UNITS)}){_END}",
    re.I,
)
_AMOUNT_FOLLOWS = re.compile(rf"({_GAP})[$€£]?\d")
_EACH = rf"(?:{_GAP}/{_GAP}|{_GAP}\b(?:per|pro|im|par|por|al|an?|each|every)\s|[ -]per-)"
_PERIOD = re.compile(
    rf"[+*]?(?: (?!(?:{any_of(known.FUNCTION_WORDS - {'more', 'less'})})\b)[a-z]+(?<!ed))?"
    rf"(?:{_EACH}[a-z]+(?: (?!for\b|in\b)[a-z]+(?<!ed))??,?){{0,2}}?"
    rf"(?:{_EACH}(?P<noun>{any_of(known.PERIODS)})"
    rf"| (?<!paid )(?P<adverb>{any_of(word for word in known.PERIODS if word.endswith('ly'))}))"
    rf"{_END}(?![ -](?:ago|earlier|later|before|after|plan|billing|contract|active|pass)\b)",
    re.I,
)
_PER = re.compile(rf"[+*]?(?:{_GAP}/{_GAP}| (?:per|pro|par|por) )([^\W\d_]+)")
_NOUN = re.compile(r"\+?[ -]([^\W\d_]+)")
_RANGE = re.compile(r"(?P<dash> ?[-–—] ?)| (?:to|and|or|vs\.?|versus|bis|statt|à|→|->) ")
_NAME_BEFORE = re.compile(r"\b([a-z]?[A-Z][A-Za-z&]*) \Z")
# Part of a word or of a version, as in H100, GPT-4, 2FA and 4.2.1.
_GLUED_BEFORE = re.compile(r"(?:[A-Za-z_]|[A-Z][A-Za-z]*[-/]|[\w)]\.)\Z")
_GLUED_AFTER = re.compile(r"[A-Za-z_]|\.\d|-[A-Z]\b|\([a-z]\)")

_CURRENCY = re.compile(rf"[$€£¥₹]|\b(?:{any_of(known.CODES)})\b")
_MONEY_HEADER = re.compile(r"pric|preis|cost|\bfee|revenue|sales|amount|spend", re.I)
_PERCENT_HEADER = re.compile(r"%|percent|share\b|rate\b|margin", re.I)
_CHANGE_HEADER = re.compile(r"\b(?:change|growth|increase)\b(?! in\b)", re.I)
_HEADER_SCALE = re.compile(
    rf"(?:\bin |[($€£] ?|USD |EUR )({any_of(known.SCALE_WORDS)})\b"
    r"|(?:[$€£]|USD |EUR )'?([kmb]|000)\b",
    re.I,
)


def figures_in(prose: str) -> list[Figure]:
    text = read_dates(fold(prose))[1]
    return read_figures(text, continental=may_be_continental(text))


def read_figures(text: str, *, continental: bool = False) -> list[Figure]:
    """Every quantity in a folded text without dates. `continental` lets "1.200" be 1,200."""
    found = [
        *(_read(text, *m.span(), read_digits(m[0], continental)) for m in DIGITS.finditer(text)),
        *(_read(text, *m.span(), read_spelled(m[0])) for m in SPELLED.finditer(text)),
    ]
    figures: list[Figure] = []
    for figure in sorted(found, key=lambda figure: figure.start):
        last = figures[-1] if figures else None
        if last and last.end == figure.start and last.scale > figure.value and not last.kinds:
            whole = (Reading(last.value + figure.value, figure.readings[0].step),)  # 1億8400万
            text_of_both = last.text + figure.text
            figures[-1] = replace(figure, text=text_of_both, start=last.start, readings=whole)
        elif not _is_glued(text, figure) and not (last and figure.start < last.end):
            figures.append(figure)
    for index in range(len(figures) - 1, 0, -1):
        figures[index - 1 : index + 1] = _as_range(text, figures[index - 1], figures[index])
    return figures


def under_header(figure: Figure, header: str, scale: float | None = None) -> Figure:
    """A table's number with the unit, scale and period that its headers declare."""
    if scale is None:
        declared = _HEADER_SCALE.search(header)
        word = declared[declared.lastindex or 0].lower() if declared else ""
        scale = (known.SCALE_WORDS | known.SCALE_LETTERS | {"000": 1e3}).get(word, 1)
    if figure.scale == 1 and (figure.money or not figure.kinds) and scale != 1:
        readings = tuple(reading.times(scale) for reading in figure.readings)
        figure = replace(figure, readings=readings, scale=scale)
    money = currencies_in(header) or (known.CODES if _MONEY_HEADER.search(header) else frozenset())
    percent = known.PERCENT if _PERCENT_HEADER.search(header) else frozenset()
    moved = figure.direction or int(bool(_CHANGE_HEADER.search(header)))
    return replace(figure, open_to=figure.open_to | money | percent, direction=moved)


def currencies_in(text: str) -> frozenset[str]:
    signs = set(_CURRENCY.findall(text))
    return frozenset(code for sign in signs for code in known.CURRENCY_SIGNS[sign.lower()])


def _read(text: str, start: int, end: int, readings: tuple[Reading, ...]) -> Figure:
    start, kinds = _currency_before(text, start)
    if kinds and readings[0].step == 1 and (cents := _CENTS.match(text, end)):
        end = cents.end()
        readings = (Reading(readings[0].value + int(cents[1] or cents[2]) / 100, 0.01),)
    if half := _AND_A_HALF.match(text, end):
        end, readings = half.end(), (Reading(readings[0].value + 0.5, 0.1),)
    plain = readings[0].value
    end, readings = _with_scale(text, end, readings, bool(kinds))
    end, kinds, size = _with_unit(text, end, kinds)
    if kinds == known.PERCENT and size > 1:  # "Two-thirds" will do for 63% or 70%.
        plain *= size
        readings, size = (Reading(plain, 8),), 1
    period = _PERIOD.match(text, end, end + 80)
    per = _PER.match(text, end, end + 40)
    after = _NOUN.match(text, end, end + 40)
    noun = after[1].lower() if after and after[1].lower() not in known.FUNCTION_WORDS else ""
    before = text[max(start - 60, 0) : start]
    sign = before.endswith(("+", "-")) and _PLUS_OR_MINUS.search(before)
    name = None if kinds or is_plural(noun) else _NAME_BEFORE.search(before[-24:])
    return Figure(
        " ".join(text[start : period.end() if period else end].split()),
        start,
        end,
        readings,
        kinds,
        size,
        scale=10 ** round(log10(readings[0].value / plain)) if plain else 1,
        open_to=known.PERCENT if noun in ("point", "points", "pts") else frozenset(),
        period=known.PERIODS.get((period["noun"] or period["adverb"]).lower(), "")
        if period
        else "",
        per=per[1].lower() if per and per[1].lower() not in known.PERIODS else "",
        noun=noun,
        name=name[1] if name and name[1].lower() not in known.FUNCTION_WORDS else "",
        negative=bool(sign and sign[1] == "-"),
        direction=int(f"{sign[1]}1") if sign else _direction(before.lower(), text, end),
        hedge="over" if text.startswith("+", end) else _hedge(before.lower()),
    )


def _hedge(before: str) -> str:
    found = _HEDGE_BEFORE.search(before[-16:])
    return known.HEDGES[found[1]] if found and not _REACHED.search(before[-24:]) else ""


def _direction(before: str, text: str, end: int) -> int:
    found = _MOVE_FOLLOWS.match(text, end) or _MOVED_BY.search(before)
    # To raise $5M is no rise.
    is_round = found and found[1].startswith("rais") and " by " not in found[0]
    return known.DIRECTIONS[found[1]] if found and not is_round else 0


def _is_glued(text: str, figure: Figure) -> bool:
    if figure.money or figure.percent or not figure.text[0].isdigit():
        return False
    before = _GLUED_BEFORE.search(text, max(figure.start - 24, 0), figure.start)
    return bool(before or _GLUED_AFTER.match(text, figure.end))


def _currency_before(text: str, start: int) -> tuple[int, frozenset[str]]:
    reach = max(start - 10, 0)
    # Most numbers have no sign, and this tells so far sooner than the search does.
    may_have = text[reach:start].removesuffix("-").rstrip().lower().endswith(_SIGNS)
    if not (found := may_have and _SIGN_BEFORE.search(text, reach, start)):
        return start, frozenset()
    # In "49 € 20 seats" the sign belongs to the number before.
    lead = text[max(found.start() - 2, 0) : found.start()].rstrip(" ")
    if found["gap"] and lead[-1:].isdigit() and found["sign"] not in "$£":
        return start, frozenset()
    return found.start(), known.CURRENCY_SIGNS[(found["code"] or found["sign"]).lower()]


def _with_scale(
    text: str, end: int, readings: tuple[Reading, ...], money: bool
) -> tuple[int, tuple[Reading, ...]]:
    if not (scale := _SCALE.match(text, end)):
        return end, readings
    if scale["word"]:
        factor = known.SCALE_WORDS.get(scale["word"].casefold(), 1)
        # Nobody writes 1,200 million as "1.200 million".
        likely = readings[::-1] if scale["word"].endswith("illion") else readings
        return scale.end(), tuple(reading.times(factor) for reading in likely)
    letter = scale["letter"].casefold()
    if letter in ("mm", "t") and not money and scale["letter"] != "T":
        return end, readings
    scaled = tuple(reading.times(known.SCALE_LETTERS[letter]) for reading in readings)
    # "5m" may be metres or minutes, and the letter in "49 B" may start a name.
    unsure = scale["space"] or (scale["letter"] == "m" and not money)
    return scale.end(), scaled + readings if unsure else scaled


def _with_unit(text: str, end: int, currency: frozenset[str]) -> tuple[int, frozenset[str], float]:
    found = _UNIT.match(text, end)
    if not found or found["unit"].lower() not in known.UNITS:
        return end, currency, 1
    spelling = found["unit"].lower()
    kinds, size = known.UNITS[spelling]
    if currency:
        narrowed = spelling != "$" and size == 1 and currency & kinds
        return (found.end(), narrowed, 1) if narrowed else (end, currency, 1)
    if amount := _AMOUNT_FOLLOWS.match(text, found.end()):
        # "5 $49" and "10 x $49": the symbol goes with what follows.
        opens_next = not amount[1] or (found["gap"] and spelling in "$£")
        if (kinds == known.TIMES and "\n" not in amount[1]) or (kinds & known.CODES and opens_next):
            return end, currency, 1
    if "\n" in found["gap"] and not kinds & (known.CODES | known.PERCENT):
        return end, currency, 1
    return found.end(), kinds, size


def _as_range(text: str, low: Figure, high: Figure) -> tuple[Figure, Figure]:
    """The ends of "$10-20M a year" share what only one of them spells out."""
    if not (link := _RANGE.fullmatch(text, low.end, high.start)):
        return low, high
    high = replace(high, negative=False, direction=0)
    if link[0] == " and " and "between" not in text[max(low.start - 12, 0) : low.start].lower():
        return low, high
    if not low.kinds and not low.name and not (high.money and not high.text[0].isdigit()):
        low = replace(low, kinds=high.kinds, size=high.size, noun=high.noun)
    elif low.money and not high.kinds and not high.counts_things:
        high = replace(high, kinds=low.kinds)
    if low.kinds != high.kinds:
        return low, high
    if high.scale > 999 and low.scale == 1 and low.value < 1_000:
        scaled = tuple(reading.times(high.scale) for reading in low.readings)
        certain = link["dash"] and low.value <= high.value / high.scale
        low = replace(low, readings=scaled if certain else scaled + low.readings, scale=high.scale)
    return replace(low, period=low.period or high.period), high
