"""A line as the words and figures that are compared. A price or a date is one of them."""

import re
from functools import lru_cache
from typing import NamedTuple

from signoff.core.views import STRUCK
from signoff.sources.units import CURRENCY

# What stands for any figure in a line's shape.
FIGURE = "#"

_SIGN = rf"(?:{CURRENCY}|[¢-¥₠-₿฿円元])"
_NAME = r"(?i:zł|kč|kr|lei|руб|czk|huf|dollars?|euros?|pounds?|cents?)"
# Spaces part the thousands only before a sign such as € or zł. Elsewhere they part two numbers.
_THOUSANDS = r"[ \u00a0\u202f]\d{3}(?!\d)(?=(?:[ .,]\d{1,3}+){0,3} ?(?:[^\x00-\x7f]|z[łl]|k[rč]))"
_NUMBER = rf"\d++(?:[.,'’]\d++|{_THOUSANDS}){{0,8}}+"
_SCALED = rf"{_NUMBER}(?:(?:[kKmMB]|bn)\b)?"
_PRICE = (
    rf"(?:(?<!\w)[-−])?(?:{_SIGN} ?{_SCALED}|\b(?:kr|Rs|Rp)\.? ?{_SCALED}\b)"
    rf"|(?<!\d){_SCALED} ?(?:{_SIGN}(?! ?\d)|{_NAME}(?!\w))"
)
_DAY = r"\d\d?(?:[^\W\d]{2}|\.)?"
_MONTH = r"[^\W\d_]{3,10}\.?"
_DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?!\d)|\d\d?[-/.]\d\d?[-/.]\d{4}"
    rf"|(?:[^\W\d_]{{3}}, )?(?:{_DAY}[ -]{_MONTH},?[ -]|{_MONTH} {_DAY}, )(?:19|20)\d\d\b"
)
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d| ?[AaPp][Mm]\b)?"
_MOMENT = rf"(?:{_DATE})(?:(?:T|,? (?:[^\W\d_]{{1,3}} )?){_TIME})?|{_TIME}"
_TOKEN = re.compile(
    rf"(?P<moment>{_MOMENT})|(?P<price>{_PRICE})"
    # An address, or an id that mixes letters and digits, holds no figures.
    r"|https?://[^\s\"<>]+|(?=[\w-]{0,40}\d[A-Za-z]+\d)[A-Za-z0-9][\w-]{7,}"
    rf"|(?P<number>(?:(?<![^\s(])[-−]|\bv(?=\d+\.\d))?{_SCALED}(?: ?%)?)"
    r"|[A-Za-z][A-Za-z0-9_]*+(?![^\W\d\u3040-\u9fff])|[^\W\d\u3040-\u9fff]+|\S"
)
_HAS_PRICE = re.compile(_PRICE)
_PRICE_LABEL = re.compile(
    r"(?<![a-z])(?:pri[cs]e|prix|preis|precio|prezzo|cost|fee|amount|usd|eur|gbp)s?(?![a-z])", re.I
)
_STRUCK = re.compile(f"{STRUCK}(.+?){STRUCK}")
_IN_AN_ID = re.compile(r"[\w+/=-]+", re.A)
_DIGIT = re.compile(r"\d")
_BARE_CHARACTERS = 24


class Token(NamedTuple):
    text: str
    # "moment", "price", "number", or "word" for all else.
    kind: str
    start: int
    end: int

    @property
    def shape(self) -> str:
        return self.text if self.kind == "word" else FIGURE


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[Token, ...]:
    """Without what is struck out, which no longer holds."""
    live = _STRUCK.sub(lambda found: " " * len(found[0]), text)
    return tuple(Token(t[0], t.lastgroup or "word", *t.span()) for t in _TOKEN.finditer(live))


def shape(text: str) -> tuple[str, ...]:
    return tuple(token.shape for token in tokens(text))


def whole_words(some: list[Token], text: str) -> list[Token]:
    """With all that touches them. An id is cut into other pieces each time that it is drawn."""
    starts = {token.start for token in some}
    words: list[list[Token]] = []
    for token in tokens(text):
        last = words[-1][-1] if words else None
        if last and last.end == token.start and _IN_AN_ID.fullmatch(last.text + token.text):
            words[-1].append(token)
        else:
            words.append([token])
    return [token for word in words if any(t.start in starts for t in word) for token in word]


def struck_in(text: str) -> list[str]:
    return _STRUCK.findall(text)


def without_struck(text: str) -> str:
    return " ".join(_STRUCK.sub(" ", text).split())


def has_price(text: str) -> bool:
    return bool(_DIGIT.search(text) and _HAS_PRICE.search(text))


def names_a_price(label: str) -> bool:
    """A column or key whose plain numbers are money."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    return bool(_PRICE_LABEL.search(spaced) or re.search(rf"{_SIGN}(?! ?\d)", label))


def is_bare(text: str) -> bool:
    """A figure with too few words to say what it is of, such as "$49/mo"."""
    if len(text) > _BARE_CHARACTERS or not (digit := _DIGIT.search(text)):
        return False
    return sum(map(str.isalpha, text[: digit.start()])) < 3
