"""Which sentence of a report some words are about, and what that sentence rested on."""

from collections import Counter
from dataclasses import dataclass

from signoff.core.draft import Draft
from signoff.core.draft.sentences import Sentence
from signoff.core.loop import Attempt
from signoff.grading.facts.words import capitalised, stems

_QUOTES_SHOWN = 3


@dataclass(frozen=True)
class Said:
    """A sentence, a heading or a table's row."""

    line: int
    text: str
    # Each quote with its address.
    evidence: tuple[tuple[str, str], ...]

    def is_named_by(self, words: str) -> bool:
        """They repeat one of its figures, or most of it."""
        own = stems(self.text)
        shared = own & stems(words)
        return any(term[0].isdigit() for term in shared) or len(shared) > 0.7 * len(own)

    def in_words(self) -> list[str]:
        quotes = [f"Its evidence: “{quote}” ({address})" for quote, address in self.evidence]
        return [f"Line {self.line}: “{self.text}”", *(quotes or ["It rests on no quote."])]


def closest(words: str, report: Attempt) -> Said | None:
    """By the words that they share, the rarer the more. None if chance could explain those."""
    said, asked = _sentences(report), stems(words)
    shared = {each: asked & stems(each.text) for each in said}
    holders = Counter(term for terms in shared.values() for term in terms)

    def likeness(each: Said) -> tuple[float, int, bool]:
        in_evidence = asked & stems(" ".join(quote for quote, _ in each.evidence))
        weights = ((2 if term[0].isdigit() else 1) / holders[term] for term in shared[each])
        return round(sum(weights), 6), len(in_evidence), bool(each.evidence)

    likely = [
        each
        for each, terms in shared.items()
        if len(terms) > 1 or terms & capitalised(each.text) or each.is_named_by(words)
    ]
    if likely:
        return max(likely, key=likeness)
    facts = [each for each in said if each.evidence]
    return facts[0] if len(facts) == 1 else None


def _sentences(report: Attempt) -> list[Said]:
    draft = Draft.parse(report.text)
    found: dict[tuple[int, str], dict[tuple[str, str], None]] = {}
    proofs = {(proof.line, proof.text): proof for proof in report.verdict.sentences}
    for sentence in draft.sentences:
        proof = proofs.get((sentence.line, sentence.text))
        quotes = [(quote.text, quote.address) for quote in proof.quotes] if proof else []
        own, cited = _marks_on(sentence), draft.cited_by(sentence.claim)
        beside = [(c.quote, c.address) for c in cited if c.quote and c.n in own]
        around = [(c.quote, c.address) for c in cited if c.quote]
        # The marks of a paragraph cover all of it, but a sentence's own come first.
        evidence = beside or quotes or around
        # A cell says little without its row.
        text = sentence.text if sentence.column is None else sentence.claim.text
        found.setdefault((sentence.line, text), {}).update(dict.fromkeys(evidence))
    return [Said(*place, tuple(quotes)[:_QUOTES_SHOWN]) for place, quotes in found.items()]


def _marks_on(sentence: Sentence) -> set[int]:
    placed = sentence.claim.placed_marks
    return {mark.n for mark in placed if sentence.start < mark.offset <= sentence.end}
