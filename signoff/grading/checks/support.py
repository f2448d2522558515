"""Does the cited page back the claim?"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from signoff.core.draft import Citation, Claim, Draft
from signoff.core.markup import fenced
from signoff.core.passages import best_matches
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import excerpts, outline
from signoff.grading.evidence import Evidence
from signoff.grading.judged import AsksJudge
from signoff.grading.questions import Answer, Question
from signoff.grading.quoting import on_page

FEWEST_PASSAGES, MOST_PASSAGES = 3, 8
# A page of no more characters than this is shown whole.
SHOWN_WHOLE = 1500
# Characters shown on each side of the writer's quote, where a "not" or a "used to" may stand.
AROUND_QUOTE = 200

_INSTRUCTIONS = """\
You check whether pages back claims. Each criterion is one claim from a report, with the \
addresses that it cites. Use only what you are shown from those addresses, never your own \
knowledge. Pass a claim if the pages state, or plainly imply, every fact in it about the same \
subject; rewording, rounding and arithmetic are fine. Fail it if a fact is contradicted, missing \
or overstated. Advice and opinion need no backing, but the facts given for them do. Quote \
evidence from the cited page, never from the claim."""


class Support(AsksJudge):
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
            gaps.append("No claim is cited. Grade claims with [n] and list them under Sources.")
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
            (shown, [(c, pages[c.address]) for c in draft.cited_by(claim) if pages[c.address].live])
            for claim, shown in _in_context(draft.claims)
            if claim.marks and claim not in skipped
        ]


def ask_about(name: str, claim: Claim, cited: Sequence[tuple[Citation, Snapshot]]) -> Question:
    """Nothing in it depends on line or mark numbers, so an edit elsewhere leaves it the same."""
    pages = {page.address: page for _, page in cited}
    shown = [excerpts.source(page) for page in pages.values()]
    for page in pages.values():
        quotes = [citation.quote for citation, its in cited if its is page and citation.quote]
        shown += _passages(claim, page, quotes)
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


def _passages(claim: Claim, page: Snapshot, quotes: Sequence[str]) -> list[str]:
    # A quote that is not on the page would be the writer's word, shown as the page's.
    spans = {quote: span for quote in quotes if (span := locate(quote, page.document))}
    if len(page.text) <= SHOWN_WHOLE:
        return [fenced("passage", page.text, address=page.address, quote=" ... ".join(spans))]
    around = {
        quote: excerpts.excerpt(page.text, start - AROUND_QUOTE, end + AROUND_QUOTE)
        for quote, (start, end) in spans.items()
    }
    # A long claim holds more facts, from more places.
    limit = min(MOST_PASSAGES, FEWEST_PASSAGES + len(claim.text) // 200)
    return [
        *(fenced("passage", text, address=page.address, quote=q) for q, text in around.items()),
        *(
            fenced("passage", text, address=page.address)
            for text in best_matches(claim.text, page.text, limit)
            if not any(text in excerpt for excerpt in around.values())
        ),
    ]


def _in_context(claims: Sequence[Claim]) -> Iterator[tuple[Claim, Claim]]:
    """Each claim, and a copy that is also headed by its parent items, which name its subject."""
    parents: list[str] = []
    for claim in claims:
        del parents[max(claim.depth - 1, 0) :]
        yield claim, replace(claim, headings=(*claim.headings, *parents))
        parents += [claim.text[:200]] if claim.depth else []


def _place(claim: Claim) -> str:
    return outline.Item(claim.line, (claim,)).place
