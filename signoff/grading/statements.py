"""A draft as the judge is asked about it: a sentence, a heading or a whole table row at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from textwrap import shorten

from signoff.core.draft import Claim, Draft, Sentence

_CONTEXT_CHARACTERS = 400


@dataclass(frozen=True)
class Statement:
    # One, or the cells of a row.
    sentences: tuple[Sentence, ...]
    # The headings, lead-in and parent items above it, which name its subject.
    under: tuple[str, ...]
    # The earlier sentences of its block.
    after: tuple[str, ...]

    @property
    def claim(self) -> Claim:
        return self.sentences[0].claim

    @property
    def text(self) -> str:
        claim = self.claim
        if claim.kind != "row":
            return claim.text if claim.cells else self.sentences[0].text
        columns = dict(enumerate(claim.columns))
        cells = ((columns.get(cell.column or 0), cell.text) for cell in self.sentences)
        return "; ".join(f"{column}: {text}" if column else text for column, text in cells)

    @property
    def context(self) -> str:
        after = " ".join(self.after)[-_CONTEXT_CHARACTERS:]
        return f"(under: {' > '.join(self.under) or '-'})" + f" (after: {after})" * bool(after)

    @property
    def place(self) -> str:
        text = self.claim.text if self.claim.cells else self.text
        short = shorten(text[:200], 60, placeholder="...")
        return f'Line {self.sentences[0].line}: "{text[:60] if short == "..." else short}"'

    @property
    def covered(self) -> bool:
        """A mark stands in it or later in its block, so it must rest on sources alone."""
        return any(at > self.sentences[0].start for at in self._mark_places)

    @property
    def marked(self) -> bool:
        """The writer put a mark in it, and so offers it as fact."""
        start, end = self.sentences[0].start, self.sentences[-1].end
        return any(start < at <= end for at in self._mark_places)

    @property
    def _mark_places(self) -> list[int]:
        claim = self.claim
        if claim.cells or not claim.placed_marks:
            return [self.sentences[-1].end] if claim.marks else []
        return [max(mark.offset, 1) for mark in claim.placed_marks]


def statements_in(draft: Draft) -> Iterator[Statement]:
    parents: list[str] = []
    lead_in: list[str] = []
    for claim, its in groupby(draft.sentences, key=lambda sentence: sentence.claim):
        sentences = tuple(its)
        del parents[max(claim.depth - 1, 0) :]
        led = bool(claim.depth or claim.cells)
        headings = claim.headings[:-1] if claim.kind == "heading" else claim.headings
        under = (*headings, *(lead_in if led else ()), *parents)
        if claim.cells:
            yield Statement(sentences, under, ())
        else:
            texts = tuple(sentence.text for sentence in sentences[:-1])
            yield from (
                Statement((sentence,), under, texts[max(at - 5, 0) : at])
                for at, sentence in enumerate(sentences)
            )
        parents += [claim.text[:200]] if claim.depth else []
        if not led:
            lead_in = [sentences[-1].text[-200:]] if claim.text.endswith((":", "：")) else []
