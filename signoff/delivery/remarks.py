"""What a reader should know about the sources behind a draft."""

from signoff.core.draft import Draft
from signoff.core.secrets import without_password
from signoff.ledger.record import RunRecord


def remarks(run: RunRecord, draft: str | None) -> list[str]:
    """Sentences of plain text."""
    gathered = run.gathered()
    lines = [
        f"Could not read {address}: {why.rstrip('.')}."
        for address, why in (gathered.failed.items() if gathered else ())
    ]
    if gathered and draft and (missed := _uncited(run, gathered.changed, draft)):
        lines.append(f"Changed but not cited: {', '.join(missed)}")
    return [without_password(str(line)) for line in [*lines, *(run.notes.get("remarks") or ())]]


def _uncited(run: RunRecord, changed: tuple[str, ...], draft: str) -> list[str]:
    if not changed:
        return []
    cited = {_page(citation.address) for citation in Draft.parse(draft).citations}
    missed = [address for address in changed if _page(address) not in cited]
    # A feed is cited through its entries.
    feeds = (s for s in run.snapshots() if s.kind == "feed") if missed else ()
    covered = {feed.address for feed in feeds if not cited.isdisjoint(map(_page, feed.links))}
    return [address for address in missed if address not in covered]


def _page(address: str) -> str:
    return address.partition(" (as of ")[0].partition("#")[0].rstrip("/")
