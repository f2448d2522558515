"""A writer's `[p123]` points to a passage, and to the one that holds the sentence's figures."""

from collections.abc import Iterator, Mapping
from typing import Literal

from signoff.core.draft import Draft, Sentence
from signoff.core.passages import terms
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.grading.pointers import pointers_in
from signoff.sources.passages import Passage, passages_of


class Passages(Check):
    """Each id that the writer cites is a passage's, and holds the figures that rest on it.

    This holds even if no rubric lists it.
    """

    check: Literal["passages"] = "passages"

    def describe(self) -> str:
        return "Every passage id that is cited exists, and a figure cites the passage that has it."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        return self.conclude(passage_gaps(draft, evidence), "Every passage id resolves.")


def passage_gaps(draft: Draft, evidence: Evidence) -> list[str]:
    if evidence.passages is None:
        return []
    # A page's own "[p99]" may stand in a quote or a title.
    entries = {citation.line for citation in draft.citations if not citation.inline}
    unknown = (
        f"Line {line}: no passage has the id {found[0]}. "
        "Cite the id that stands before the passage, or drop what rests on it."
        for found in pointers_in(draft.text)
        for line in [draft.text.count("\n", 0, found.start()) + 1]
        if line not in entries
    )
    return [*unknown, *_misplaced(draft, evidence, evidence.passages)]


def _misplaced(draft: Draft, evidence: Evidence, marks: Mapping[int, Passage]) -> Iterator[str]:
    """Readers would get a quote that lacks the figure, though its page has it."""
    from signoff.grading.facts.audit import audit

    pages = {p.source.address: p.source for p in marks.values()}
    split = {address: passages_of(page) for address, page in pages.items()}
    near = {n: _figures_near(p, split[p.source.address]) for n, p in marks.items()}
    doubted: dict[Sentence, set[str]] = {}
    for sentence in draft.sentences:
        if (own := sentence.claim.marks) and all(n in marks for n in own):
            cited = set().union(*(near[n] for n in own))
            doubted |= {sentence: cited} if _figures(sentence.text) - cited else {}
    facts = audit(draft, evidence) if doubted else None
    for sentence, cited in doubted.items():
        for fact in facts.facts(sentence) if facts else ():
            if fact.kind != "figure" or fact.state != "proved" or fact.working or not fact.proofs:
                continue
            values = [_figures(proof.text[slice(*proof.span)]) for proof in fact.proofs]
            if _figures(fact.text) <= cited or any(value <= cited for value in values):
                continue
            proof = fact.proofs[0]
            words = proof.text[max(proof.span[0] - 20, 0) : proof.span[1]]
            if home := next((p for p in split.get(proof.address, ()) if words in p.text), None):
                yield (
                    f'Line {sentence.line}: "{fact.text}" is not in the passage that it cites. '
                    f"Cite [p{home.number}] for it, if that is about the same thing."
                )


def _figures_near(passage: Passage, page: list[Passage]) -> set[str]:
    """A writer may take an id to cover the lines on either side of it."""
    around = (other.text for other in page if abs(other.number - passage.number) <= 1)
    return _figures("\n".join([passage.source.title, passage.lead, *around]))


def _figures(text: str) -> set[str]:
    """A single digit stands somewhere on every page, so where it was found says nothing."""
    return {term for term in terms(text) if term[0].isdigit() and term[1:]}
