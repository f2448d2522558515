"""The pages that a draft's claims rest on."""

from collections.abc import Sequence

from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence


def cited_pages(
    draft: Draft, evidence: Evidence, sections: Sequence[str] = ()
) -> list[tuple[str, Snapshot]]:
    """Each page once, with a name for messages. An entry that no claim cites is only padding."""
    claims = [c for title in sections for c in draft.claims_under(title)]
    cited = [c for claim in (claims if sections else draft.visible) for c in draft.cited_by(claim)]
    pages = evidence.library.open_all(citation.address for citation in cited)
    named: dict[str, tuple[str, Snapshot]] = {}
    for citation in cited:
        page = pages[citation.address]
        named.setdefault(page.address, (f"{citation.label} {citation.address}", page))
    return list(named.values())


def within(sections: Sequence[str]) -> str:
    return f" in {', '.join(sections)}" if sections else ""
