"""Digits and number words into values."""

import re
from functools import lru_cache

from signoff.grading.facts.figure import Figure, Reading
from signoff.grading.facts.vocabulary import NUMBER_WORDS, any_of

DIGITS = re.compile(
    r"""(?=[\d.])(?<!\d)(?:
        [1-9]\d{0,2}(?:,\d\d){0,4}(?:,\d{3}){1,6}(?:\.\d{1,20})?
      | [1-9]\d{0,2}(?:\.\d{3}){1,6}(?:,\d{1,20})?
      | [1-9]\d{0,2}(?:[ ']\d{3}){1,6}(?:[.,]\d{1,20})?
      | \d{1,30}(?:[.,]\d{1,20})?(?:e[+-]?\d\d?\b)?
      | (?<=[\s$€£])\.\d{1,20}
    )(?!\d)""",
    re.X,
)
_WORD = any_of(NUMBER_WORDS)
_GROUPS = {"dozen": 12, "hundred": 100}
_LARGE = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_SCALE = any_of([*_GROUPS, *_LARGE])
# Ruling most words out by their first letters makes the search several times faster.
_OPENINGS = "".join(f"[{''.join(sorted({w[i] for w in NUMBER_WORDS}))}]" for i in range(3))
SPELLED = re.compile(
    rf"\b(?=a |half |{_OPENINGS})(?:{_WORD}|(?:half )?a(?= (?:{_SCALE})\b))"
    rf"(?:[ -](?:{_WORD}|{_SCALE})|(?<=hundred) and (?:{_WORD})){{0,10}}(?:\b|(?=fold))",
    re.I,
)
_COMMA_GROUPS = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+")
_COMMA_THOUSANDS = re.compile(r",(?<=\d,)\d{3}(?!\d)")
_POINT_GROUPS = re.compile(r"[1-9]\d{0,2}(?:\.\d{3})+")


@lru_cache(maxsize=4096)
def read_digits(numeral: str, continental: bool) -> tuple[Reading, ...]:
    """Half the world reads 1.200 as 1,200, so a numeral may have two readings."""
    digits = numeral.replace(" ", "").replace("'", "")
    if _COMMA_GROUPS.fullmatch(digits):
        return (_reading(digits.replace(",", "")),)
    if _POINT_GROUPS.fullmatch(digits):
        grouped = _reading(digits.replace(".", ""))
        if digits.count(".") > 1:
            return (grouped,)
        return (grouped, _reading(digits)) if continental else (_reading(digits),)
    if digits.rfind(",") > digits.rfind("."):
        return (_reading(digits.replace(".", "").replace(",", ".")),)
    return (_reading(digits.replace(",", "")),)


def numerals_in(text: str, offset: int = 0, *, continental: bool = False) -> list[Figure]:
    """Bare digits, whatever stands around them."""
    return [
        Figure(n[0], offset + n.start(), offset + n.end(), read_digits(n[0], continental))
        for n in DIGITS.finditer(text)
    ]


def may_be_continental(text: str) -> bool:
    """A text that writes 1,200 does not also write it 1.200."""
    return not _COMMA_THOUSANDS.search(text)


def read_spelled(phrase: str) -> tuple[Reading, ...]:
    total, group, step = 0.0, 0.0, 1.0
    for word in re.split("[ -]", phrase.casefold().replace("half a", "half")):
        if word in _GROUPS:
            group *= _GROUPS[word]
        elif word in _LARGE:
            total, group, step = total + group * _LARGE[word], 0, _LARGE[word] / 10
        else:
            group, step = group + {"a": 1, "half": 0.5}.get(word, NUMBER_WORDS.get(word, 0)), 1
    return (Reading(total + group, step),)


def _reading(plain: str) -> Reading:
    mantissa, _, exponent = plain.partition("e")
    return Reading(float(plain), 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2])))
