"""The words of a passage that best back a claim, to stand as its quote."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import lru_cache

from signoff.core.folding import CJK
from signoff.core.passages import terms
from signoff.core.quotes import count_words
from signoff.core.same import Same
from signoff.core.snapshot import Snapshot
from signoff.core.views import unmarked
from signoff.grading.quoting import MAX_WORDS, MIN_WORDS, on_page
from signoff.sources.passages import Passage

_WHOLE_WORDS, _WORDS = 45, 25
# How much a quote may hold beside its longest sentence, such as the name above a price.
_WORDS_BESIDE = 10
_SIZES = (2, 3, 4, 6, 9, 13, 18, _WORDS)
_MOST_QUOTES = 3
# In units of a telling word: what a figure is worth, and what each word of length must earn.
_FIGURE, _COST_OF_A_WORD = 4, 0.025
# What it costs to start or stop within a clause, to join sentences, and to show a private word.
_RAGGED, _JOINED, _GIVEN_AWAY = 0.5, 0.3, 0.5
_STEM = 5
_SENTENCE = re.compile(
    r"\S.*?(?:(?<=[^\W\d]{3}|\S\d\d|.[$€£]\d|..[)%”])[.!?](?= +[^a-z\d])|[。！？]|$)", re.M
)
_WORD = re.compile(rf"[{CJK}][，、；：。！？]?|(?![-–—] )[^\s{CJK}|]+")
_ENDS_CLAUSE = re.compile(r"(?:(?<=[,;:.!?，、；：])| [-–—|] ?)")
_NAME = re.compile(r"(?<=[^.!?] )[A-Z]\w+")
_TRIES = 40

Span = tuple[int, int]


def best_quotes(passage: Passage, claim: str, line: str, told: Set[str]) -> Sequence[str]:
    """One, and more while the passage has figures of the claim that none of them holds.

    It is empty text if no words would pass as a quote. `line` is all that the claim stands in,
    and `told` the stems of the whole report.
    """
    text, at = unmarked(passage.text), passage.lines[0].position
    return _chosen(Same(passage.source), text, at, claim, line, frozenset(stems(text) & told))


# A draft is resolved to be stored, graded and revised, and most of a revision stays the same.
@lru_cache(maxsize=512)
def _chosen(
    page: Same[Snapshot], text: str, at: int, claim: str, line: str, told: frozenset[str]
) -> Sequence[str]:
    source = page.value
    sentences = [found.span() for found in _SENTENCE.finditer(text)]
    worth = _worths(claim, line, [text[start:end] for start, end in sentences])
    if source.confidential:
        names = _names(text)
        for term in stems(text) - told:
            worth[term] = -_GIVEN_AWAY * (_FIGURE if term in names else _worth(term))

    def best(spans: Iterable[tuple[Span, float]]) -> str | None:
        scores: dict[str, float] = {}
        for (start, end), cost in spans:
            quote = " ".join(text[start:end].split()).rstrip(",;:，、；：")
            if MIN_WORDS <= (words := count_words(quote)) <= MAX_WORDS:
                found = math.fsum(worth.get(term, 0) for term in stems(quote))
                scores[quote] = found - _COST_OF_A_WORD * words - cost
        tried = sorted(scores, key=scores.__getitem__, reverse=True)[:_TRIES]
        return next((quote for quote in tried if on_page(quote, source)), None)

    def next_quote() -> str | None:
        # A part of a sentence may lack its "not". But readers see this of a private source, so
        # there it holds little more than the claim itself.
        whole = None if source.confidential else best(_whole(text, sentences))
        return whole or best(_parts(text, sentences, _SIZES))

    quotes = [next_quote() or _with_its_neighbours(source, text, at)]
    lacking = _figures(stems(claim) & worth.keys())
    while (lacking := lacking - stems(quotes[-1])) and len(quotes) < _MOST_QUOTES:
        for term in _figures(stems(quotes[-1]) & told):
            worth.pop(term, None)
        if not (quote := next_quote()) or lacking.isdisjoint(stems(quote)):
            break
        quotes.append(quote)
    return quotes


def _worths(claim: str, line: str, sentences: list[str]) -> dict[str, float]:
    """Of each term that the passage shares with the claim. One that it repeats says less."""
    spread = Counter(term for sentence in sentences for term in stems(sentence))
    names = _names(claim)
    wanted = dict.fromkeys(stems(line), 0.3) | dict.fromkeys(stems(claim), 1.0)
    return {
        term: weight * max(_worth(term), term in names) / spread[term] ** 0.5
        for term, weight in wanted.items()
        if term in spread
    }


def _worth(term: str) -> float:
    """Short words say little, though a Chinese or Japanese character is a word of its own."""
    if term[0].isdigit():
        return _FIGURE
    return 0.5 if re.match(f"[{CJK}]", term) else min(max(len(term) - 2, 0) / 3, 1)


def stems(text: str) -> set[str]:
    """So that "renews" finds "renewal"."""
    return {term if term[0].isdigit() else term[:_STEM] for term in terms(text)}


def _names(text: str) -> set[str]:
    return stems(" ".join(_NAME.findall(text)))


def _figures(held: Set[str]) -> set[str]:
    return {term for term in held if term[0].isdigit()}


def _whole(text: str, sentences: list[Span]) -> Iterator[tuple[Span, float]]:
    """Each sentence or line, each short run of them, and parts of those that are too long."""
    sizes = [count_words(text[start:end]) for start, end in sentences]
    for at, (start, end) in enumerate(sentences):
        if sizes[at] > _WHOLE_WORDS:
            yield from _parts(text, [(start, end)], _SIZES[-3:])
            continue
        yield (start, end), 0
        for last in range(at + 1, len(sentences)):
            run = sizes[at : last + 1]
            if sum(run) > min(max(run) + _WORDS_BESIDE, _WHOLE_WORDS):
                break
            yield (start, sentences[last][1]), _JOINED


def _parts(text: str, sentences: list[Span], sizes: Sequence[int]) -> Iterator[tuple[Span, float]]:
    """Runs of words and of clauses, each with the cost of its ends."""
    for start, end in sentences:
        words = [found.span() for found in _WORD.finditer(text, start, end)]
        ends = {at for at, word in enumerate(words, 1) if _ENDS_CLAUSE.match(text, word[1])}
        ends |= {0, len(words)}
        for first in range(len(words)):
            for after in range(first + 1, min(first + _WORDS, len(words)) + 1):
                ragged = (first not in ends) + (after not in ends)
                if after - first in sizes or (ragged < 2 and after - first >= sizes[0]):
                    yield (words[first][0], words[after - 1][1]), ragged * _RAGGED


def _with_its_neighbours(source: Snapshot, text: str, at: int) -> str:
    """For a passage of single words. A tool's one value is quote enough."""
    if source.kind == "tool" and count_words(text) < MIN_WORDS:
        return text
    for start in (at, max(at - 1, 0)):
        near = " ".join(block.text for block in source.document.blocks[start : start + 3])
        if on_page(quote := " ".join(near.split()[:6]), source):
            return quote
    return ""
