"""The words of a text, in a form in which a sentence and a source can be compared."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from signoff.core.document import Span
from signoff.core.draft.sentences import language_of
from signoff.core.folding import CJK
from signoff.grading.facts.dates import read_dates
from signoff.grading.facts.vocabulary import table, words

_FOLDS = str.maketrans(
    "\u00a0\u202f\u2009\u2007⁰¹²³⁴⁵⁶⁷⁸⁹−‐‑’＄０１２３４５６７８９", " " * 14 + "---'$0123456789"
)
_WORD = re.compile(rf"(?=([{CJK}]{{2}}))|[^\W\d_{CJK}]+|\d+(?:[.,]\d+)*")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{2})")
_EMPTY = words(
    "a an the and or but so as at by for from in into of on per to with that this these those its "
    "it is was are were be been has had have their our we they s which while also"
)
_SYNONYMS = table({"sales turnover revenue revenues": "revenue", "overall altogether": "total"})
LIST_GAP = re.compile(r", (?:and |or )?| (?:and|or|und|et|y) |\n")
_TURN = re.compile(r";|, (?:although|though|while|whereas|but|während|aber|mais|pero)\b")
# Where one figure's words end and the next one's begin, firmest first.
_BREAKS = [
    re.compile(pattern)
    for pattern in (
        r"[;。；]|[.!?] | \| ",
        r"\b(?:while|whereas|but|versus|vs|against|compared|während|gegenüber|contre|frente)\b",
        r", |[、，]|\b(?:and|or|und|et|y)\b",
        r"\(",
        r"\b(?:from|to|than|of|auf)\b|[:)]",
    )
]


def fold(text: str) -> str:
    """One spelling for spaces, minus signs and digits, at the same length. Footnotes go."""
    return text if text.isascii() else text.translate(_FOLDS)


def is_english(text: str) -> bool:
    """Rules about wording hold only for English. In other languages the judge reads the words."""
    sample = text[:20_000].replace(" per ", " ")  # It is also one of Italian's commonest words.
    return language_of(sample) == "en" and len(sample.encode("ascii", "ignore")) > 0.8 * len(sample)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    if same := _SYNONYMS.get(word.casefold()):
        return same
    plain = unicodedata.normalize("NFKD", word.casefold())
    plain = "".join(char for char in plain if not unicodedata.combining(char))
    return re.sub(r"(?<=\w{3})(?:(?<!s)s|e|(?<=[^aeiou])(?:y|ies)|es)$", "", plain)


def tokens(text: str) -> Iterator[tuple[str, int]]:
    """Each word that carries meaning, and where it starts. Chinese and Japanese go in pairs."""
    for found in _WORD.finditer(fold(text)):
        word = found[1] or found[0]
        # The A of "Plan A" is no article.
        if word.lower() not in _EMPTY or (word.isupper() and found.start()):
            for part in _parts(word):
                yield part, found.start()


@lru_cache(maxsize=65536)
def _parts(word: str) -> tuple[str, ...]:
    return tuple(map(stem, _CAMEL_CASE.split(word)))


def stems(text: str) -> frozenset[str]:
    return frozenset(word for word, _ in tokens(text))


def terms(text: str) -> frozenset[str]:
    """Its stems, and the parts of its dates."""
    dates, rest = read_dates(fold(text))
    return stems(rest).union(*(date.marks for date in dates))


def capitalised(text: str) -> frozenset[str]:
    return frozenset(word for word, at in tokens(text) if text[at].isupper())


def clauses(text: str, figures: Sequence[Span]) -> list[Span]:
    """The stretch of a sentence that goes with each of its figures."""
    if not figures:
        return []
    starts = [max((turn.end() for turn in _TURN.finditer(text, 0, figures[0][0])), default=0)]
    ends = []
    for (_, end), (start, _) in pairwise(figures):
        breaks = next(filter(None, (list(b.finditer(text, end, start)) for b in _BREAKS)), None)
        ends.append(breaks[-1].start() if breaks else start)
        starts.append(breaks[-1].start() if breaks else end)
    turn = _TURN.search(text, figures[-1][1])
    return list(zip(starts, [*ends, turn.start() if turn else len(text)], strict=True))
