"""Finding each graded sentence among a draft's spans, and what a page may show of its evidence."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from signoff.core.draft import Draft, tree
from signoff.core.draft.words import plain_text
from signoff.core.quotes import locate
from signoff.core.verdict import FactProof, Quote, SentenceProof

Spans = tuple[tree.Span, ...]
# Spans and sentences are matched by these characters, since their white space may differ.
_COUNTED = re.compile(r"[^\s|]")


class Placer:
    """Hands out the sentences in order, as the blocks that hold them are rendered."""

    def __init__(self, sentences: Sequence[SentenceProof]) -> None:
        self._sentences = sentences
        self._next = 0
        self._placed: set[int] = set()

    def divide(self, spans: Spans, line: int) -> Iterator[tuple[Spans, int | None]]:
        """The spans of each sentence with its number, and then any that are left."""
        while self._next < len(self._sentences) and self._sentences[self._next].line < line:
            self._next += 1
        while spans and self._next < len(self._sentences):
            wanted = _counted(self._sentences[self._next].text)
            if not _counted(plain_text(spans)).startswith(wanted):
                break
            own, spans = _cut(spans, len(wanted), keep_space=True)
            self._placed.add(self._next)
            self._next += 1
            yield own, self._next - 1
        yield spans, None

    @property
    def unplaced(self) -> list[int]:
        """Such as a block of code, or a remark in a source's entry."""
        return [n for n in range(len(self._sentences)) if n not in self._placed]


def by_figure(spans: Spans, sentence: SentenceProof) -> Iterator[tuple[Spans, FactProof | None]]:
    """A sentence's spans, cut before and after each figure and each fact that is not proved."""
    done = 0
    for fact in sentence.facts:
        start = len(_counted(sentence.text[: fact.start]))
        if start >= done and (fact.kind == "figure" or fact.state != "proved"):
            before, spans = _cut(spans, start - done, keep_space=True)
            done += _size(before)
            own, spans = _cut(spans, start + len(_counted(fact.text)) - done, keep_space=False)
            done += _size(own)
            yield from ((before, None), (own, fact))
    yield spans, None


def readers_view(
    sentence: SentenceProof, draft: Draft, named: Callable[[str], str] = str
) -> SentenceProof:
    """Of a private source, readers see only words that the report itself gives them."""

    def shown(quote: Quote) -> Quote:
        if not quote.private:
            return quote
        labels = tuple(label for label in quote.labels if locate(label, draft.text))
        cited = (c.quote for c in draft.citations if c.quote and locate(c.quote, quote.text))
        text = quote.text if locate(quote.text, draft.text) else next(cited, "")
        return Quote(text=text, address=named(quote.address), private=True, labels=labels)

    def kept(fact: FactProof) -> FactProof:
        found = tuple(map(shown, fact.found))
        working = fact.working if all(quote.text for quote in found) else ""
        return fact.model_copy(update={"found": found, "working": working})

    quotes, facts = tuple(map(shown, sentence.quotes)), tuple(map(kept, sentence.facts))
    # A reason may repeat anything that the judge was shown.
    return sentence.model_copy(update={"quotes": quotes, "facts": facts, "reason": ""})


def _counted(text: str) -> str:
    return "".join(_COUNTED.findall(text))


def _size(spans: Spans) -> int:
    return len(_counted(plain_text(spans)))


def _cut(spans: Spans, count: int, *, keep_space: bool) -> tuple[Spans, Spans]:
    """After so many characters. A link is not cut; marks and space stay if `keep_space`."""
    for at, span in enumerate(spans):
        size, before, after = _size((span,)), spans[:at], spans[at + 1 :]
        if count <= 0 and not keep_space:
            return before, spans[at:]
        if isinstance(span, tree.Text) and size >= max(count + keep_space, 1):
            places = list(_COUNTED.finditer(span.text))
            end = places[max(count, 0)].start() if keep_space else places[count - 1].end()
            return (*before, tree.Text(span.text[:end])), (tree.Text(span.text[end:]), *after)
        if size and count <= 0:
            return before, spans[at:]
        if isinstance(span, tree.Emphasis) and size > count:
            head, tail = _cut(span.children, count, keep_space=keep_space)
            return (*before, replace(span, children=head)), (replace(span, children=tail), *after)
        count -= size
    return spans, ()
