"""Every citation leads to a live page that holds its quote."""

from typing import Literal

from signoff.core.draft import Draft
from signoff.core.quotes import locate
from signoff.core.verdict import CitationProof, Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence


class Citations(Check):
    """Every mark resolves, every link is live, and every quote is on its page."""

    check: Literal["citations"] = "citations"

    def describe(self) -> str:
        return "Every [n] has an entry under Sources, with a live address and a verbatim quote."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        listed = {citation.n for citation in draft.citations}
        gaps = [
            f"Line {claim.line}: [{n}] has no entry under Sources. Add one."
            for claim in draft.claims
            for n in claim.marks
            if n not in listed
        ]
        if not listed:
            gaps.append("Nothing is cited. Mark claims with [n] and list them under Sources.")
        for proof in proofs(draft, evidence):
            if problem := evidence.library.open(proof.url).problem:
                gaps.append(f"[{proof.n}] {proof.url} cannot be cited: {problem}. Replace it.")
            elif proof.quote != "match":
                gaps.append(f"[{proof.n}] The quote is not on {proof.url}. Copy the page's words.")
        return self.conclude(gaps, f"All {len(listed)} citations are verified.")


def proofs(draft: Draft, evidence: Evidence) -> tuple[CitationProof, ...]:
    pages = evidence.library.open_all(citation.address for citation in draft.citations)
    return tuple(
        CitationProof(
            n=c.n,
            url=c.address,
            live=pages[c.address].live,
            quote="none"
            if not c.quote
            else "match"
            if locate(c.quote, pages[c.address].text)
            else "not_found",
        )
        for c in draft.citations
    )
