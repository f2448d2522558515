"""Every citation leads to a live page that holds its quote."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal
from urllib.parse import unquote

from pydantic import Field

from signoff.core.draft import Citation, Draft
from signoff.core.draft.notation import CITABLE
from signoff.core.quotes import count_words
from signoff.core.snapshot import Snapshot
from signoff.core.text import plural
from signoff.core.verdict import CitationProof, Finding
from signoff.grading.criterion import Check, Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.quoting import MAX_WORDS, MIN_WORDS, misquotes, on_page, why_not_found

ENTRY = '"a short verbatim quote" - Title - address'
MAX_TITLE_WORDS = 60
# A title this short only names its source: "Annual filing".
_LABEL_WORDS = 3
# A claim this short, with no figure, only points to its link: "See also the pricing page."
_POINTER_WORDS = 10
# Looking for the nearest text takes time, and a writer mends only so much in one round.
_EXPLAINED = 30
_AMOUNT = re.compile(r"[$€£¥](\d(?:[\d.,]{0,20}\d)?)|(\d[\d.,]{0,20})%")

Pages = Mapping[str, Snapshot]


class Citations(Check):
    """Every mark resolves, every link in the draft is live, and every quote is on its page.

    A draft that cites nothing fails. A quote has 2 to 60 words.
    """

    check: Literal["citations"] = "citations"
    quotes: Literal["required", "optional"] = Field(
        "required",
        description="`optional` suits reports written elsewhere. A quote that is given is still "
        "checked.",
    )

    def describe(self) -> str:
        quote = "a verbatim quote" if self.quotes == "required" else "any quote verbatim"
        return (
            f"Every [n] has one entry under Sources, with a live address and {quote} "
            f"({MIN_WORDS} to {MAX_WORDS} words, unbroken, numbers whole). Every other link is "
            "live, and words in quote marks are the cited page's own."
        )

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        linked = [link.url for link in draft.links if link.url.lower().startswith(CITABLE)]
        pages = evidence.library.open_all([c.address for c in draft.citations] + linked)
        gaps = [
            *_mark_gaps(draft),
            *self._citation_gaps(draft, pages, evidence),
            *_link_gaps(draft, pages, evidence),
            *_misquote_gaps(draft, pages),
        ]
        return self.conclude(gaps, f"{plural(len(draft.citations), 'citation')} verified.")

    def needing_quotes(self, draft: Draft) -> set[Citation]:
        """Every entry, and any link that is all the support that a statement has."""
        if self.quotes == "optional":
            return set()
        entries = {citation for citation in draft.citations if not citation.inline}
        needing = set(entries or draft.citations)
        for claim in draft.claims:
            cited = draft.cited_by(claim)
            if cited and entries.isdisjoint(cited) and not _only_points(claim.text):
                needing.update(cited)
        return needing

    def _citation_gaps(self, draft: Draft, pages: Pages, evidence: Evidence) -> Iterator[str]:
        needing = self.needing_quotes(draft)
        explained = 0
        for citation in draft.citations:
            page, quote = pages[citation.address], citation.quote
            if not citation.address:
                fault = f"The entry gives no address. Write it as: {ENTRY}"
            elif not page.live:
                fault = (
                    f"{citation.address} cannot be cited: {page.problem}. "
                    "Cite another page, or drop it with what rests on it."
                )
            elif quote and not on_page(quote, page):
                fault = f"The quote is not on {citation.address}. Copy the page's words."
                if (explained := explained + 1) <= _EXPLAINED:
                    fault = why_not_found(quote, page, evidence.library.snapshots)
            else:
                fault = _form_fault(citation, page, citation in needing)
                fault = fault or _title_fault(citation, page, draft, evidence.task)
            if fault:
                yield f"{citation.label}{'' if citation.numbered else ':'} {fault}"


def proofs(
    draft: Draft, evidence: Evidence, criteria: Iterable[Criterion]
) -> tuple[CitationProof, ...]:
    """What code finds for each citation, if one of the criteria is this check."""
    if not (checks := [criterion for criterion in criteria if isinstance(criterion, Citations)]):
        return ()
    pages = evidence.library.open_all(citation.address for citation in draft.citations)
    needing = {citation for check in checks for citation in check.needing_quotes(draft)}
    return tuple(
        CitationProof(
            n=citation.n,
            url=citation.address,
            live=pages[citation.address].live,
            quote=_quote_status(citation.quote, pages[citation.address]),
            accepted=not _form_fault(citation, pages[citation.address], citation in needing),
        )
        for citation in draft.citations
    )


def _quote_status(quote: str | None, page: Snapshot) -> Literal["match", "not_found", "none"]:
    if not quote:
        return "none"
    if not page.live or not on_page(quote, page):
        return "not_found"
    return "match" if _long_enough(quote, page) else "none"


def _long_enough(quote: str, page: Snapshot) -> bool:
    """A calculation or a query may give one value and nothing else."""
    is_result = page.kind == "tool" and any(map(str.isdigit, quote))
    return count_words(quote) >= MIN_WORDS or (is_result and quote in page.text.split("\n"))


def _form_fault(citation: Citation, page: Snapshot, needs_quote: bool) -> str:
    words = count_words(citation.quote or "")
    if needs_quote and citation.inline:
        return (
            f"The link to {citation.address} comes with no quote. "
            f"Add an entry for it under Sources: [{citation.n}] {ENTRY}"
        )
    if needs_quote and not _long_enough(citation.quote or "", page):
        fault = "A one-word quote proves nothing" if words else "The entry has no quote"
        return f"{fault}. Copy a phrase from the page that backs the claim, as: {ENTRY}"
    if words > MAX_WORDS:
        return f"The quote has {words} words; the limit is {MAX_WORDS}. Keep the part that matters."
    return ""


def _title_fault(citation: Citation, page: Snapshot, draft: Draft, task: str) -> str:
    """Readers see a title and no other check reads it, so it must not carry a claim."""
    if citation.inline:
        return ""
    if count_words(citation.title) > MAX_TITLE_WORDS:
        return f"The title runs over {MAX_TITLE_WORDS} words. Give only the page's title."
    for amount in _AMOUNT.finditer(citation.title):
        whole = re.compile(rf"(?<![\d.,]){re.escape(amount[1] or amount[2])}(?![.,]?\d)")
        if not whole.search(page.title) and not whole.search(page.text):
            return f"The title has {amount[0]}, which the page has not. Give the page's title."
    if count_words(citation.title) > _LABEL_WORDS:
        from signoff.grading.facts.dates import read_dates
        from signoff.grading.facts.words import stems

        _, undated = read_dates(citation.title)
        own = stems(undated) - stems(f"{page.title} {unquote(page.address)} {task}")
        # The report's own words have been graded where they stand.
        for known in (page.text, *(claim.text for claim in draft.visible)):
            own -= stems(known) if len(own) > 1 else frozenset()
        if len(own) > 1:
            wanted = f': "{page.title}"' if page.title else ", or a label of up to three words"
            return f"The title says what the page does not. Give the page's title{wanted}."
    return ""


def _only_points(text: str) -> bool:
    words = " ".join(word for word in text.split() if "://" not in word)
    return count_words(words) < _POINTER_WORDS and not any(map(str.isdigit, words))


def _mark_gaps(draft: Draft) -> Iterator[str]:
    first: dict[int, Citation] = {}
    for citation in draft.citations:
        if (other := first.setdefault(citation.n, citation)).address != citation.address:
            yield (
                f"{citation.label} stands for two addresses, on lines {other.line} and "
                f"{citation.line}. Give the second a number of its own."
            )
    for claim in draft.visible:
        if missing := [f"[{n}]" for n in claim.marks if n not in first]:
            named = ", ".join(missing[:10])
            yield (
                f"Line {claim.line}: {named} {'have' if missing[1:] else 'has'} no entry under "
                f"Sources. Correct the mark, or add: {missing[0]} {ENTRY}"
            )
    if not any(claim.marks for claim in draft.visible):
        yield (
            "Nothing is cited. Put a mark such as [1] after each claim, and under a last heading "
            f'"Sources" list: [1] {ENTRY}'
        )


def _link_gaps(draft: Draft, pages: Pages, evidence: Evidence) -> Iterator[str]:
    """A link that cites nothing need only lead somewhere: it may be an image or a download."""
    cited = {citation.address for citation in draft.citations}
    for link in draft.links:
        if link.url in cited or link.url.lower().startswith(("#", "mailto:", "tel:")):
            continue
        if page := pages.get(link.url):
            problem = None if page.facts.get("reachable") else page.problem
        else:
            path = unquote(link.url.partition("#")[0]).lstrip("/")
            local = path and os.path.lexists(evidence.root / path)
            problem = None if local else "it is neither a web address nor a file in this folder"
        if problem:
            yield f"Line {link.line}: the link {link.url} fails: {problem}. Correct or remove it."


def _misquote_gaps(draft: Draft, pages: Pages) -> Iterator[str]:
    for claim in draft.claims:
        cited = [pages[citation.address] for citation in draft.cited_by(claim)]
        if cited and all(page.live for page in cited):
            yield from misquotes(claim, cited)
