"""The words of a passage that best back a claim, to stand as its quote."""

import re
from collections import Counter
from collections.abc import Iterator

from signoff.core.folding import CJK
from signoff.core.passages import terms
from signoff.core.quotes import count_words
from signoff.core.views import unmarked
from signoff.grading.quoting import MAX_WORDS, MIN_WORDS, on_page
from signoff.sources.passages import Passage

# A sentence is quoted whole if it can be, since a part of one may lack its "not".
_WHOLE_WORDS, _WORDS = 45, 25
# What each word of length must earn, and what a figure is worth beside a word.
_COST_OF_A_WORD, _FIGURE = 0.02, 4
_SENTENCE = re.compile(r"\S.*?(?:(?<=[^\W\d]{3}|\d\d\d)[.!?](?= +[^a-z\d])|[。！？]|$)", re.M)
_WORD = re.compile(rf"[{CJK}]|[^\s{CJK}]+")
_TRIES = 40

Span = tuple[int, int]


def best_quote(passage: Passage, claim: str, line: str = "") -> str:
    """Empty if it has no words that would pass as one. `line` is all that the claim stands in."""
    text, source = unmarked(passage.text), passage.source
    sentences = [found.span() for found in _SENTENCE.finditer(text)]
    spread = Counter(term for start, end in sentences for term in set(terms(text[start:end])))
    wanted = dict.fromkeys(terms(line), 0.3) | dict.fromkeys(terms(claim), 1.0)
    worth = {
        t: weight * _worth(t) / spread[t] ** 0.5 for t, weight in wanted.items() if t in spread
    }

    def score(quote: str) -> float:
        found = sum(worth.get(term, 0) for term in set(terms(quote)))
        return found - _COST_OF_A_WORD * count_words(quote)

    # Readers see this of a private source, so it holds little more than the claim itself.
    whole = [] if source.confidential else list(_whole(text, sentences))
    for spans in (whole, _parts(text, sentences, short=True)):
        quotes = dict.fromkeys(" ".join(text[start:end].split()) for start, end in spans)
        fit = (quote for quote in quotes if MIN_WORDS <= count_words(quote) <= MAX_WORDS)
        for quote in sorted(fit, key=score, reverse=True)[:_TRIES]:
            if on_page(quote, source):
                return quote
    return _with_its_neighbours(passage, text)


def _worth(term: str) -> float:
    """Short words say little, though a Chinese or Japanese character is a word of its own."""
    if term[0].isdigit():
        return _FIGURE
    return 0.5 if re.match(f"[{CJK}]", term) else min(max(len(term) - 2, 0) / 3, 1)


def _whole(text: str, sentences: list[Span]) -> Iterator[Span]:
    """Each sentence or line, each short run of them, and parts of those that are too long."""
    for at, (start, end) in enumerate(sentences):
        if count_words(text[start:end]) > _WHOLE_WORDS:
            yield from _parts(text, [(start, end)], short=False)
            continue
        yield start, end
        for _, further in sentences[at + 1 :]:
            if count_words(text[start:further]) > _WORDS:
                break
            yield start, further


def _parts(text: str, sentences: list[Span], *, short: bool) -> Iterator[Span]:
    for start, end in sentences:
        words = [found.span() for found in _WORD.finditer(text, start, end)]
        sizes = (2, 3, 4, 6, 9, 13, 18, _WORDS) if short else (_WORDS,)
        for size in dict.fromkeys(min(size, len(words)) for size in sizes):
            yield from ((a[0], b[1]) for a, b in zip(words, words[size - 1 :], strict=False))


def _with_its_neighbours(passage: Passage, text: str) -> str:
    """For a passage of single words. A tool's one value is quote enough."""
    if passage.source.kind == "tool" and count_words(text) < MIN_WORDS:
        return text
    at = passage.lines[0].position
    for start in (at, max(at - 1, 0)):
        near = " ".join(block.text for block in passage.source.document.blocks[start : start + 3])
        if on_page(quote := " ".join(near.split()[:6]), passage.source):
            return quote
    return ""
