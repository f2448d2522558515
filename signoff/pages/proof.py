"""Each citation's quote, in the source as it was saved."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime

from signoff.core.draft import Citation, Draft
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import CitationProof
from signoff.editions.sources import is_local, is_web, name_of
from signoff.sources.library import Library

# Little comes before a quote, so that a phone shows it with no scrolling.
_BEFORE, _LINES_BEFORE, _AFTER = 240, 5, 600
# Once a page holds this much in screenshots, a source that is cited again links to its first.
_SCREENSHOT_CHARACTERS = 2_000_000


@dataclass(frozen=True)
class Proof:
    citation: Citation
    link: str | None
    fetched_at: datetime | None = None
    before: str = ""
    # As the source spells it. Empty if it was not found there.
    found: str = ""
    after: str = ""
    # Of a PDF.
    pages: list[int] = field(default_factory=list)
    # Why the source does not bear the citation out.
    problem: str = ""
    # The source has since been dropped from the ledger, and only the grader's word is left.
    pruned: bool = False
    was_verified: bool = False
    in_title: bool = False
    # It goes by its source's own name. No check reads the title that the writer typed.
    renamed: bool = False
    withheld: bool = False
    partly_read: bool = False
    # The SQL and schema behind a result, for the owner alone.
    query: str = ""
    screenshots: tuple[str, ...] = field(default=(), repr=False)
    # The number of the panel that shows them instead.
    screenshots_in: int | None = None


@dataclass(frozen=True)
class Panel:
    """What one mark opens: the proof of each entry that has its number."""

    n: int
    proofs: list[Proof] = field(default_factory=list)

    @property
    def tone(self) -> str:
        return "bad" if any(proof.problem for proof in self.proofs) else ""


def panels(
    text: str,
    snapshots: Iterable[Snapshot],
    graded: Iterable[CitationProof] = (),
    *,
    for_readers: bool,
    pruned: bool = False,
) -> dict[int, Panel]:
    """`graded` is what the grader found, which no panel contradicts by a tick of its own."""
    library = Library(None, snapshots)
    outcomes: dict[tuple[int, str], set[bool]] = {}
    for each in graded:
        outcomes.setdefault((each.n, each.url), set()).add(each.verified)
    found: dict[int, Panel] = {}
    for citation in Draft.parse(text).citations:
        proof = _proof(citation, source := library.get(citation.address), for_readers)
        outcome = outcomes.get((citation.n, citation.address), set())
        if pruned:
            proof = Proof(citation, proof.link, pruned=True, was_verified=outcome == {True})
        # Entries may share a number and an address. While the source is there, it tells them apart.
        if not proof.problem and False in outcome and (pruned or True not in outcome):
            proof = replace(proof, found="", problem="The grader did not accept this citation.")
        if for_readers:
            address = "" if is_local(citation.address) else citation.address
            named = replace(citation, title=name_of(citation.address, source), address=address)
            proof = replace(proof, citation=named, renamed=True)
        found.setdefault(citation.n, Panel(citation.n)).proofs.append(proof)
    _limit_screenshots(found.values())
    return found


def _limit_screenshots(panels: Iterable[Panel]) -> None:
    first: dict[tuple[str, ...], int] = {}
    size = 0
    for panel in panels:
        for at, proof in enumerate(panel.proofs):
            if not (pictures := proof.screenshots):
                continue
            size += sum(map(len, pictures))
            if pictures in first and size > _SCREENSHOT_CHARACTERS:
                panel.proofs[at] = replace(proof, screenshots=(), screenshots_in=first[pictures])
            first.setdefault(pictures, panel.n)


def _proof(citation: Citation, source: Snapshot | None, for_readers: bool) -> Proof:
    url = citation.address.partition(" ")[0]
    link = url if is_web(url) else None
    if not source:
        return Proof(citation, link, problem="No saved copy of this source is in the ledger.")
    proof = Proof(citation, link, source.fetched_at, partly_read=bool(source.unread))
    if source.problem:
        why = "" if for_readers else f": {source.problem.rstrip('.')}"
        return replace(proof, problem=f"It could not be read{why}.")
    if not for_readers:
        proof = replace(proof, query=source.query)
    if not (for_readers and source.private):
        proof = replace(proof, screenshots=source.screenshots)
    if not citation.quote:
        return proof
    if not (span := locate(citation.quote, source.document)):
        if source.kind == "page" and (span := locate(citation.quote, source.title)):
            title, (start, end) = source.title, span
            before, after = ("", "") if source.private else (title[:start], title[end:])
            return replace(proof, before=before, found=title[start:end], after=after, in_title=True)
        return replace(proof, problem="The quote is not in the source.")
    start, end = span
    proof = replace(proof, found=source.text[start:end], pages=source.document.pages_of(span))
    if for_readers and source.private:
        return replace(proof, withheld=True)
    return replace(proof, before=_lead_in(source.text[:start]), after=_lead_out(source.text[end:]))


def _lead_in(text: str) -> str:
    near = text[-_BEFORE:].split(" ", 1)[-1] if len(text) > _BEFORE else text
    near = "\n".join(near.split("\n")[-_LINES_BEFORE:])
    return text if near == text else f"… {near}"


def _lead_out(text: str) -> str:
    return f"{text[:_AFTER].rsplit(' ', 1)[0]} …" if len(text) > _AFTER else text
