"""Text with its typography folded away, and the way back to the original."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from signoff.core.document import DITTO

# Scripts that put no spaces between words: CJK, then Thai, Lao, Myanmar and Khmer.
CJK = "\u2e80-\u2fdf\u3005-\u3007\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"  # noqa: E501
THAI = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# A letter or digit of a script that does, or an accent on one.
LETTER = rf"(?:[^\W_{CJK}{THAI}]|[\u0300-\u036f\u0900-\u0963])"

RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
RAISED_DIGITS = str.maketrans("0123456789", RAISED)

_QUOTE_MARKS = "\"'`´ʼ‘’‚‛“”„‟′″«»‹›「」『』＂＇"
_BLOCK = 1024
# White space counts only where leaving it out would spell another word or number.
_IDLE_SPACE = re.compile(
    rf" (?!(?<={LETTER} ){LETTER}|(?<=\d[.,] )\d|(?<=\d )[.,]\d|(?<=[^\W\d] - )\W?\d)"
)


def _fold(char: str) -> str:
    category = unicodedata.category(char)
    if char in _QUOTE_MARKS:
        return "'"
    if category == "Pd" or char == "−":
        return "-"
    if char.isspace() or char in ("|", DITTO):  # These only lay out a table row.
        return " "
    if category == "Cf" or char in "®™\ufe0e\ufe0f":
        return ""
    if category == "No":  # 10² is not 102.
        return char
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", char).casefold())


class _Table(dict[int, str | None]):
    """A table for `str.translate` that fills itself."""

    def __init__(self, rule: Callable[[str], str]) -> None:
        self._rule = rule

    def __missing__(self, code: int) -> str | None:
        self[code] = self._rule(chr(code)) or None
        return self[code]


_FOLDED = _Table(_fold)
_SQUEEZED = _Table(lambda char: _fold(char).replace(" ", ""))


def fold(text: str) -> str:
    """Without differences of case, quote marks, dashes, invisible marks or idle white space."""
    return _IDLE_SPACE.sub("", " ".join(text.translate(_FOLDED).split()))


def squeeze(text: str) -> str:
    """Folded, with no white space at all."""
    return text.translate(_SQUEEZED)


class Squeezed:
    """A long text, squeezed for searching. Offsets are worked out only near a hit."""

    def __init__(self, original: str) -> None:
        self._original = original
        blocks = [squeeze(original[at : at + _BLOCK]) for at in range(0, len(original), _BLOCK)]
        self.text = "".join(blocks)
        self._starts = list(accumulate(map(len, blocks), initial=0))
        self._ends: dict[int, list[int]] = {}

    def find_all(self, wanted: str) -> Iterator[tuple[int, int]]:
        at = -1
        while (at := self.text.find(wanted, at + 1)) >= 0:
            yield self.span(at, at + len(wanted))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the original that this part came from."""
        return self._origin(start), self._origin(end - 1) + 1

    def _origin(self, at: int) -> int:
        block = bisect_right(self._starts, at) - 1
        if block not in self._ends:
            chars = self._original[block * _BLOCK : (block + 1) * _BLOCK]
            self._ends[block] = list(accumulate(len(_SQUEEZED[ord(c)] or "") for c in chars))
        return block * _BLOCK + bisect_right(self._ends[block], at - self._starts[block])
