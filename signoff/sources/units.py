"""The unit and scale that a table's header, caption or lead-in declares."""

import re
from functools import lru_cache
from typing import NamedTuple

CURRENCY = (
    r"(?:(?:US|[ACS]|CA|AU|HK|NZ|R)?\$|[€£¥₹₩₽₺₪]"
    r"|(?-i:(?<![A-Za-z])|(?<=\b[TMkm]))(?-i:USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD"
    r"|SEK|NOK|DKK|PLN|BRL|ZAR|SGD|HKD|KRW|MXN)(?![A-Z]{2}))"
)
_NAMED = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
_MONEY = rf"{CURRENCY}|\b(?:{'|'.join(_NAMED)})s?\b"
_SCALES = {
    10**3: "thousands?|tausend|tsd|milliers|miles(?= de)|['’]?000['’]?s?",
    10**5: "lakhs?",
    10**6: "millions?|millionen|millones|milioni|mio|mln|mn",
    10**7: "crores?",
    10**9: "billions?|milliarden|milliards?|mrd|mld|bn",
    10**12: "trillions?|tn",
}
# These name a scale only beside a currency: "€m", but not "Height (m)".
_LETTERS = {"k": 10**3, "t": 10**3, "m": 10**6, "mm": 10**6, "b": 10**9}
_WORD = "|".join(_SCALES.values())
_DECLARED = re.compile(
    rf"(?:\b(?:in|en)\s+(?:(?:{_MONEY})\s*)?|(?:^|[(\[]|\D,)\s*)({_WORD})\b\.?"
    rf"(?=\s*(?:$|[)\],;:.]|except|unless|(?:of|d[e'’])?\s*(?:\S+\s+){{0,2}}?(?:{_MONEY})"
    r"|[^()]{0,40}\)))"
    rf"|(?:{_MONEY})\s?({_WORD}|k|mm?|b)\b(?![.,]?\d)"
    rf"|(?<![\w.,])(?<!\d )({_WORD}|[ktm])\.?\s?(?:{CURRENCY})(?!\s?\d)",
    re.I,
)
# A currency with no amount beside it.
_UNIT = re.compile(
    rf"(?:(?<!\d)(?<!\d )(?<!illion )|(?<=\b20\d\d ))({_MONEY})(?!\s?(?!000)[\d(])", re.I
)
_PERCENT = re.compile(r"(?<![\d)])(?<!\d )(?:%|\bper ?cent(?:age)?\b)", re.I)
_EXCEPT = re.compile(r"\b(?:except|other than)\b([^)]*)", re.I)
_BRACKETED = re.compile(r"\(([^()]{1,120})\)")
_PER_SHARE = re.compile(r"\bper\s+(?:\w+\s+){0,2}share\b|\bEPS\b", re.I)


class Declared(NamedTuple):
    unit: str = ""
    scale: int | None = None
    # What follows "except" in "(in millions, except employees)".
    excepted: str = ""

    def spares(self, label: str) -> bool:
        """Does the scale leave out the figures with this label?"""
        if _PER_SHARE.search(label) and not in_label(label).scale:
            return True
        if not self.excepted:
            return False
        # In the plural only, so that "except share data" leaves "Share-based pay" scaled.
        nouns = set(re.findall(r"per \w+|\w{4,}", self.excepted.lower())) - {"amounts", "data"}
        wanted = (noun if " " in noun else f"{noun.removesuffix('s')}s" for noun in nouns)
        return any(re.search(rf"\b{noun}\b", label, re.I) for noun in wanted)


@lru_cache(maxsize=4096)
def in_label(label: str) -> Declared:
    """What a header such as "Revenue (€m)" or "Change, %" declares."""
    label = label[-400:]
    excepted = _EXCEPT.search(label)
    rest = _EXCEPT.sub("", label)
    scale = None
    if found := list(_DECLARED.finditer(rest)):
        word = next(filter(None, found[-1].groups())).lower()
        by_word = (size for size, words in _SCALES.items() if re.match(words, f"{word} de"))
        scale = _LETTERS.get(word) or next(by_word)
    if money := _UNIT.search(rest):
        unit = _NAMED.get(money[1].lower().removesuffix("s"), money[1])
    else:
        unit = "%" if not scale and _PERCENT.search(rest) else ""
    return Declared(unit, scale, excepted[1] if excepted else "")


def in_prose(text: str) -> Declared:
    """A sentence may mention money or per cent in passing, so it must say "in" or use brackets."""
    asides = _BRACKETED.findall(text)
    phrases = re.findall(r"\b(?:in|en) (?:[^.():;]|(?<=\b[A-Z])\.|\.(?= ?[A-Z€$]{1,3}\b))+", text)
    for part in (*reversed(asides), *reversed(phrases)):
        declared = in_label(f"({part})" if part in asides else part)
        if declared.scale or (declared.unit and len(part.split()) <= 3):
            return declared
    return in_label(text) if len(text) < 60 and in_label(text).scale else Declared()
