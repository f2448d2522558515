"""Finds the numbers in a text, each with its currency, scale, unit and period."""

import re
from collections.abc import Iterator
from dataclasses import replace

from signoff.grading.numbers import vocabulary as known
from signoff.grading.numbers.figure import Figure, Reading
from signoff.grading.numbers.numerals import DIGITS, SPELLED, read_digits, read_spelled
from signoff.grading.numbers.vocabulary import any_of

_FOLDS = str.maketrans(
    "\u00a0\u202f\u2009\u2007−‐‑’＄０１２３４５６７８９",
    "    ---'$0123456789",
    "\u00ad\u200b\u2060",
)
_TO_FOLD = re.compile(f"[{''.join(map(chr, _FOLDS))}]")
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
_PLUS_OR_MINUS = re.compile(r"(?:^|[ (])(?<![\d%] )([+-])\Z")
_CENTS = re.compile(r"\s{1,3}[.,]\s{0,3}(\d\d)(?!\d)|[.,]\n(\d\d)(?!\d)")
_RAISED_CENTS = re.compile(r"\s(\d\d)(?=\s{0,3}(?:/|per\b)|\n|\Z)")
_SCALE = re.compile(
    rf"\+?(?:(?:{_GAP}|-)(?P<word>{any_of(known.SCALE_WORDS)}){_END}(?:\.(?= ?(?:€|Euro|zł|руб)))?"
    rf"|(?P<space> ?)(?P<letter>{any_of(known.SCALE_LETTERS)})(?![\w&']))",
    re.I,
)
_UNIT = re.compile(
    rf"(?:\+|[.,][-–])?(?P<gap>{_GAP}|-)(?:(?:business|working|calendar|more|extra|fl\.?) )?"
    rf"\(?(?P<unit>{any_of(known.UNITS)}){_END}",
    re.I,
)
_AMOUNT_FOLLOWS = re.compile(rf"({_GAP})[$€£]?\d")
_EACH = rf"(?:{_GAP}/{_GAP}|{_GAP}\b(?:per|pro|im|par|an?|each|every)\s|[ -]per-)"
_PERIOD = re.compile(
    rf"[+*]?(?: (?!(?:{any_of(known.FUNCTION_WORDS - {'more', 'less'})})\b)[a-z]+(?<!ed))?"
    rf"(?:{_EACH}[a-z]+(?: (?!for\b|in\b)[a-z]+(?<!ed))??,?){{0,2}}?"
    rf"(?:{_EACH}(?P<noun>{any_of(known.PERIODS)})"
    rf"| (?<!paid )(?P<adverb>{any_of(word for word in known.PERIODS if word.endswith('ly'))}))"
    rf"{_END}(?![ -](?:ago|earlier|later|before|after|plan|billing|contract|active|pass)\b)",
    re.I,
)
_NOUN = re.compile(r"\+?[ -]([^\W\d_]+)")
_RANGE = re.compile(r"(?P<dash> ?[-–—] ?)| (?:to|and|or|vs\.?|versus|bis|statt|→|->) ")
_NAME_BEFORE = re.compile(r"\b([A-Z][A-Za-z]*)[ -]?\Z")
_COMMA_THOUSANDS = re.compile(r",(?<=\d,)\d{3}(?!\d)")


def fold(text: str) -> str:
    """One spelling for spaces, minus signs and digits. The other functions take folded text."""
    return _TO_FOLD.sub(lambda found: found[0].translate(_FOLDS), text)


def point_may_group(text: str) -> bool:
    """A text that writes 1,200 does not also write it 1.200."""
    return not _COMMA_THOUSANDS.search(text)


def read_figures(text: str, *, grouping: bool = True, spelled: bool = True) -> list[Figure]:
    """Every number, in order. `grouping` lets "1.200" be read as 1,200 as well."""
    found = [
        _in_context(text, *m.span(), read_digits(m[0], grouping)) for m in DIGITS.finditer(text)
    ]
    if spelled:
        found += [_in_context(text, *m.span(), read_spelled(m[0])) for m in SPELLED.finditer(text)]
    figures = sorted(found, key=lambda figure: figure.start)
    for index in range(len(figures) - 1, 0, -1):
        figures[index - 1 : index + 1] = _as_range(text, figures[index - 1], figures[index])
    return figures


def read_pieces(text: str) -> Iterator[Figure]:
    """The other reading of "12 345" and "Team,49,5": cells that stand side by side."""
    for numeral in DIGITS.finditer(text):
        if " " not in numeral[0] and "," not in numeral[0]:
            continue
        start, end = numeral.span()
        in_csv = re.search(r"\S,\Z", text[max(start - 2, 0) : start]) or re.match(
            r",\S", text[end : end + 2]
        )
        pieces = list(re.finditer("[^ ,]+" if in_csv else "[^ ]+", numeral[0]))
        if len(pieces) > 1 and not any(piece[0].startswith("00") for piece in pieces):
            for piece in pieces:
                readings = read_digits(piece[0], False)
                yield _in_context(text, start + piece.start(), start + piece.end(), readings)


def _in_context(text: str, start: int, end: int, readings: tuple[Reading, ...]) -> Figure:
    start, kinds = _currency_before(text, start)
    if kinds:
        end, readings = _with_cents(text, end, readings)
    if "USD" in kinds and readings[-1].step == 1:
        readings = readings[:1]  # Dollars are not grouped with points.
    end, readings = _with_scale(text, end, readings, bool(kinds))
    end, kinds, size = _with_unit(text, end, kinds)
    period = _PERIOD.match(text, end, end + 80)
    noun = _NOUN.match(text, end, end + 40)
    before = text[max(start - 16, 0) : start].lower()
    hedge = _HEDGE_BEFORE.search(before)
    sign = before.endswith(("+", "-")) and _PLUS_OR_MINUS.search(before)
    return Figure(
        " ".join(text[start : period.end() if period else end].split()),
        start,
        end,
        readings,
        kinds,
        size,
        period=known.PERIODS.get((period["noun"] or period["adverb"]).lower(), "")
        if period
        else "",
        noun=noun[1].lower() if noun and noun[1].lower() not in known.FUNCTION_WORDS else "",
        sign=sign[1] if sign else "",
        hedge="over" if text.startswith("+", end) else known.HEDGES[hedge[1]] if hedge else "",
    )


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


def _with_cents(
    text: str, end: int, readings: tuple[Reading, ...]
) -> tuple[int, tuple[Reading, ...]]:
    value, step = readings[0]
    if step == 1 and (cents := _CENTS.match(text, end)):
        return cents.end(), (Reading(value + int(cents[1] or cents[2]) / 100, 0.01),)
    if step == 1 and (cents := _RAISED_CENTS.match(text, end)) and "\n" in text:
        return end, (*readings, Reading(value + int(cents[1]) / 100, 0.01))
    return end, readings


def _with_scale(
    text: str, end: int, readings: tuple[Reading, ...], money: bool
) -> tuple[int, tuple[Reading, ...]]:
    if not (scale := _SCALE.match(text, end)):
        return end, readings
    if scale["word"]:
        factor = known.SCALE_WORDS.get(scale["word"].casefold(), 1)
        return scale.end(), tuple(reading.times(factor) for reading in readings)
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
    if link[0] == " and " and "between" not in text[max(low.start - 12, 0) : low.start].lower():
        return low, replace(high, sign="")
    if not low.kinds and _names_something(text, low):
        return low, high
    prefixed = high.money and not high.text[0].isdigit()
    if not low.kinds and not prefixed:
        low = replace(low, kinds=high.kinds, size=high.size, noun=high.noun)
    elif low.money and not high.kinds and not high.counts_things:
        high = replace(high, kinds=low.kinds)
    if low.kinds != high.kinds:
        return low, high
    digits = DIGITS.search(high.text)
    written = read_digits(digits[0], False)[0].value if digits else 0
    factor = high.value / written if written else 1
    if factor > 999 and low.value < 1_000 and text[low.end - 1].isdigit():
        scaled = tuple(reading.times(factor) for reading in low.readings)
        certain = link["dash"] and low.value <= written
        low = replace(low, readings=scaled if certain else scaled + low.readings)
    return replace(low, period=low.period or high.period), replace(high, sign="")


def _names_something(text: str, figure: Figure) -> bool:
    """The first number in "grew in 2025 to 40%" or "from Q3 to 40%" opens no range."""
    before = _NAME_BEFORE.search(text, max(figure.start - 20, 0), figure.start)
    named = before and before[1].lower() not in known.FUNCTION_WORDS
    return bool(named or re.fullmatch(r"19[5-9]\d|20[0-4][1-9]|20[1-4]0", figure.text))
