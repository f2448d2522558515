"""Each citation's quote, in the source as it was saved."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from signoff.core.draft import Citation, Draft
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.pages.report_html import is_web
from signoff.sources.library import Library

# Characters on each side of a quote.
_CONTEXT = 600


@dataclass(frozen=True)
class Proof:
    citation: Citation
    link: str | None
    fetched_at: datetime | None = None
    before: str = ""
    # As the source spells it. Empty if it was not found there.
    found: str = ""
    after: str = ""
    # Why there is no quote to show.
    problem: str = ""
    withheld: bool = False


def proofs(text: str, snapshots: Iterable[Snapshot], *, for_readers: bool) -> dict[int, Proof]:
    library = Library(None, snapshots)
    return {
        citation.n: _proof(citation, library.get(citation.address), for_readers)
        for citation in Draft.parse(text).citations
    }


def _proof(citation: Citation, source: Snapshot | None, for_readers: bool) -> Proof:
    url = citation.address.partition(" ")[0]
    link = url if is_web(url) else None
    if not source:
        return Proof(citation, link, problem="No saved copy of this source is in the ledger.")
    withheld = for_readers and source.private
    if source.problem:
        why = "" if for_readers else f": {source.problem}"
        return Proof(citation, link, source.fetched_at, problem=f"It could not be read{why}.")
    if not (span := citation.quote and locate(citation.quote, source.text)):
        problem = "The quote is not in the source." if citation.quote else "No quote was given."
        return Proof(citation, link, source.fetched_at, problem=problem)
    start, end = span
    before, after = source.text[:start], source.text[end:]
    if len(before) > _CONTEXT:
        before = "… " + before[-_CONTEXT:].split(" ", 1)[-1]
    if len(after) > _CONTEXT:
        after = after[:_CONTEXT].rsplit(" ", 1)[0] + " …"
    if withheld:
        before = after = ""
    found = source.text[start:end]
    return Proof(citation, link, source.fetched_at, before, found, after, withheld=withheld)
