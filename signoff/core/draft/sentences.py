"""The smallest parts of a draft that get a standing."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from signoff.core.draft.parts import Claim
from signoff.core.draft.words import BETWEEN_CELLS

# Abbreviations and ordinals differ by language, and its commonest words give a language away.
_COMMON_WORDS = {
    "en": "the and of to is for with by on from it",
    "de": "der die das und ist im am von mit für auf um den",
    "fr": "le la les et est des du pour au une à",
    "es": "el la los las y es del por para con una",
    "it": "il di che è per della con gli una",
    "pt": "o os e é do da em para com uma",
    "nl": "het een van en op voor met",
    "pl": "i w z na się jest do nie",
    "ru": "и в на с не по до что",
}
# Where the library stops too early: before a lower-case word, or inside an amount.
_GOES_ON = re.compile(
    r"\.\s+\0[a-zà-öø-ÿа-я]+\b|\b(?i:approx|est|avg|incl|excl|max|min|env|aprox)\.\s+\0\W?\d"
    r"|\.\s+\0[€$£](?!\s?\d)"
)


@dataclass(frozen=True)
class Sentence:
    """A sentence, a heading or a table cell."""

    # As a reader sees it, without Markdown syntax or marks.
    text: str
    line: int
    # The block that holds it, with that block's headings and marks.
    claim: Claim
    # For a table cell, its place in `claim.cells` and `claim.columns`.
    column: int | None = None
    # Where it starts in `claim.text`.
    start: int = 0

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def sentences_in(claims: Iterable[Claim]) -> Iterator[Sentence]:
    """A heading, a cell or a block of code is never divided."""
    for claim in claims:
        if claim.cells:
            yield from _cells(claim)
        elif claim.kind in ("heading", "code"):
            yield from [Sentence(claim.text, claim.line, claim)] if claim.text else []
        else:
            yield from _prose(claim)


def split(text: str) -> list[tuple[int, int]]:
    """Where each sentence of a paragraph starts and ends."""
    from sentencex import get_sentence_boundaries

    starts = [0]
    for found in get_sentence_boundaries(language_of(text), text)[1:]:
        at = found["start_index"]
        around = f"{text[max(at - 12, 0) : at]}\0{text[at : at + 30]}"
        # A stray "1.", "M." or ")" is part of the sentence beside it.
        worded = sum(map(str.isalpha, text[starts[-1] : at])) > 1
        if worded and any(map(str.isalnum, found["text"])) and not _GOES_ON.search(around):
            starts.append(at)
    ends = [*starts[1:], len(text)]
    spans = ((at, at + len(text[at:end].rstrip())) for at, end in zip(starts, ends, strict=True))
    return [(start, end) for start, end in spans if start < end]


def language_of(text: str) -> str:
    # The region NA is no Polish word.
    words = {word.casefold() for word in text.split() if not word.isupper()}
    return max(_COMMON_WORDS, key=lambda code: len(words & set(_COMMON_WORDS[code].split())))


def _cells(row: Claim) -> Iterator[Sentence]:
    start = 0
    for column, cell in enumerate(row.cells):
        if cell:
            yield Sentence(cell, row.line, row, column, start)
        start += len(cell) + len(BETWEEN_CELLS)


def _prose(claim: Claim) -> Iterator[Sentence]:
    offsets = [each.offset for each in claim.breaks]
    lines = [claim.line, *(each.line for each in claim.breaks)]
    for start, end in split(claim.text):
        line = lines[bisect_right(offsets, start)]
        yield Sentence(claim.text[start:end], line, claim, start=start)
