"""Does the cited page back the claim?"""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import Field

from signoff.core.draft import Citation, Claim, Draft
from signoff.core.markup import fenced
from signoff.core.passages import best_matches
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import exhibits, outline
from signoff.grading.evidence import Evidence
from signoff.grading.judged import Questioning
from signoff.grading.questions import Answer, Question
from signoff.grading.quoting import on_page

PASSAGES_PER_PAGE = 3
# Characters shown on each side of the writer's quote, where a "not" or a "used to" may stand.
AROUND_QUOTE = 200

_INSTRUCTIONS = """\
You check whether pages back claims. Each criterion is one claim from a report, with the \
addresses that it cites. Use only what you are shown from those addresses, never your own \
knowledge. Pass a claim if the pages state, or plainly imply, every fact in it about the same \
subject; rewording, rounding and arithmetic are fine. Fail it if a fact is contradicted, missing \
or overstated. Advice and opinion need no backing, but the facts given for them do. Quote \
evidence from the cited page, never from the claim."""


class Support(Questioning):
    """The judge asks whether each claim is backed by the page it cites. A pass must quote it."""

    check: Literal["support"] = "support"
    exempt: outline.Names = Field(
        ("Recommendations", "Recommended actions", "Next steps"),
        description="Sections that give advice, whose claims are skipped.",
    )

    def describe(self) -> str:
        return "Every fact in a cited claim is stated by a page that this claim cites."

    def questions(self, draft: Draft, evidence: Evidence, guidance: str) -> list[Question]:
        return [
            ask_about(f"{self.id}.{number}", claim, cited)
            for number, (claim, cited) in enumerate(self._claims(draft, evidence), 1)
            if cited
        ]

    def rule(self, draft: Draft, evidence: Evidence, answers: Mapping[Question, Answer]) -> Finding:
        gaps = [
            f"{_place(claim)} cites no page that can be read. Cite a live page that backs it."
            for claim, cited in self._claims(draft, evidence)
            if not cited
        ] + [
            f"{question.place} is not backed by what it cites: {answer.reason} "
            "Say only what the page says, or cite a page that says this."
            for question, answer in answers.items()
            if answer.status == "fail"
        ]
        if not any(claim.marks for claim in draft.claims):
            gaps.append("No claim is cited. Mark claims with [n] and list them under Sources.")
        ungraded = [answer for answer in answers.values() if answer.status == "ungraded"]
        if ungraded and not gaps:
            count = plural(len(ungraded), "claim")
            return self.finding("ungraded", f"{count} went unjudged. {ungraded[0].reason}")
        return self.conclude(gaps, f"The cited pages back {plural(len(answers), 'claim')}.")

    def _claims(
        self, draft: Draft, evidence: Evidence
    ) -> list[tuple[Claim, list[tuple[Citation, Snapshot]]]]:
        """Code decides what is skipped, so the judge has no way to wave a claim through."""
        skipped = {claim for section in self.exempt for claim in draft.claims_under(section)}
        pages = evidence.library.open_all(citation.address for citation in draft.citations)
        return [
            (claim, [(c, pages[c.address]) for c in draft.cited_by(claim) if pages[c.address].live])
            for claim in draft.claims
            if claim.marks and claim not in skipped
        ]


def ask_about(name: str, claim: Claim, cited: Sequence[tuple[Citation, Snapshot]]) -> Question:
    """Nothing in it depends on line or mark numbers, so an edit elsewhere leaves it the same."""
    pages = {page.address: page for _, page in cited}
    shown = [exhibits.source(page) for page in pages.values()]
    for citation, page in cited:
        # A quote that is not on the page would be the writer's word, shown as the page's.
        if citation.quote and (span := locate(citation.quote, page.text)):
            around = exhibits.excerpt(page.text, span[0] - AROUND_QUOTE, span[1] + AROUND_QUOTE)
            shown.append(fenced("passage", around, address=page.address, quote=citation.quote))
    for page in pages.values():
        matches = best_matches(claim.text, page.text, PASSAGES_PER_PAGE)
        shown += [fenced("passage", text, address=page.address) for text in matches]
    cells = (f"{column}: {cell}" for column, cell in zip(claim.columns, claim.cells, strict=False))
    under = f" (under: {' > '.join(claim.headings)})" if claim.headings else ""
    return Question(
        name,
        f"{'; '.join(cells) or claim.text}{under} (cites: {' '.join(pages)})",
        _INSTRUCTIONS,
        tuple(shown),
        lambda quote: any(on_page(quote, page) for page in pages.values()),
        place=_place(claim),
        lasting=True,
    )


def _place(claim: Claim) -> str:
    return outline.Item(claim.line, (claim,)).place
