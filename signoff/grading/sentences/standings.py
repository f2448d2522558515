"""From what code found and what the judge said to the standing of each sentence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from signoff.core.draft import Sentence
from signoff.core.verdict import FactProof, Quote, SentenceProof, Standing
from signoff.grading.evidence import Evidence
from signoff.grading.facts.fact import Fact, Proof
from signoff.grading.questions import Answer
from signoff.grading.statements import Statement

# Characters kept on each side of a value.
_AROUND = 120
# A cell that says nothing is not backed by its row's quotes.
_BLANK = re.compile(r"[-–—?]+|n[/.]?a\.?|unknown|not (?:stated|given|listed|disclosed)", re.I)


@dataclass(frozen=True)
class Ruled:
    proof: SentenceProof
    # For `support`. A wrong figure, date or name is its own check's gap.
    gap: str = ""
    # The judge was needed, and gave no answer.
    unjudged: bool = False

    def resting_on(self, premises: Sequence[Standing]) -> "Ruled":
        """A summary is no better backed than what it follows from, whose gaps are their own."""
        if self.proof.standing != "backed" or set(premises) <= {"backed"}:
            return self
        standing = "opinion" if set(premises) <= {"backed", "opinion"} else "ungraded"
        reason = "It follows from a sentence that is not backed."
        proof = self.proof.model_copy(update={"standing": standing, "reason": reason})
        return replace(self, proof=proof)


def ruled(
    sentence: Sentence,
    statement: Statement,
    facts: Sequence[Fact],
    answer: Answer | None,
    quotes: Sequence[Quote],
    evidence: Evidence,
) -> Ruled:
    """`answer` is None for what the judge was not asked."""

    def stands(standing: Standing, reason: str = "") -> SentenceProof:
        return SentenceProof(
            line=sentence.line,
            text=sentence.text,
            standing=standing,
            quotes=tuple(quotes),
            facts=tuple(_kept(fact, evidence) for fact in facts),
            reason=reason,
            heads=sentence.claim.kind in ("heading", "header"),
            in_row=sentence.claim.kind == "row",
        )

    unproved = " ".join(fact.gap for fact in facts if fact.state != "proved")
    if answer and answer.status == "fail":
        gap = f"{statement.place} is not backed: {answer.reason} {_mend(statement)}"
        return Ruled(stands("unbacked", answer.reason), gap)
    if answer and answer.status == "ungraded":
        contradicted = any(fact.state == "contradicted" for fact in facts)
        proof = stands("unbacked", unproved) if contradicted else stands("ungraded", answer.reason)
        return Ruled(proof, unjudged=True)
    if unproved:
        return Ruled(stands("unbacked", unproved))
    if sentence.claim.cells and _BLANK.fullmatch(sentence.text):
        quotes = ()
    return Ruled(stands("backed" if quotes else "opinion"))


def _mend(statement: Statement) -> str:
    if statement.claim.marks:
        return "Say only what the page says, or cite a page that says this."
    return "Say only what follows from the cited sentences, or cite a page that says this."


def _kept(fact: Fact, evidence: Evidence) -> FactProof:
    return FactProof(
        kind=fact.kind,
        text=fact.text,
        start=fact.span[0],
        state=fact.state,
        found=tuple(_quoted(proof, evidence) for proof in fact.proofs),
        working=fact.working,
    )


def _quoted(proof: Proof, evidence: Evidence) -> Quote:
    """Of a private source, the verdict keeps the value and nothing around it."""
    page, (start, end) = evidence.library.get(proof.address), proof.span
    private = page.private if page else proof.address != "report"
    before, after = ("", "") if private else (proof.text[:start], proof.text[end:])
    return Quote(
        text=proof.text[start:end],
        address=proof.address,
        private=private,
        before=f"… {before[-_AROUND:].partition(' ')[2]}" if before[_AROUND:] else before,
        after=f"{after[:_AROUND].rpartition(' ')[0]} …" if after[_AROUND:] else after,
        labels=proof.labels,
    )
