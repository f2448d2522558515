"""Comparing a page with a baseline from ledger format 0001, which kept only flat text.

That text differs from a Document's even where the page does not. So for as long as such a baseline
stands, the page is also read in the old way, and like is compared with like.
"""

from signoff.core.snapshot import Snapshot
from signoff.sources.capped import run_capped
from signoff.sources.content import limits_for
from signoff.sources.fetcher import Download
from signoff.sources.page import flat_text


def is_flat(snapshot: Snapshot | None) -> bool:
    return snapshot is not None and snapshot.kind == "page" and "structured" not in snapshot.facts


def also_flat(
    page: Snapshot, download: Download, select: str | None, ignore: tuple[str, ...]
) -> Snapshot:
    text = run_capped(limits_for(download.body), flat_text, download, select, ignore)
    # Through a snapshot, to be cleaned as the baseline was.
    safe = Snapshot.model_validate({"address": page.address, "text": text}).text
    return page.model_copy(update={"facts": page.facts | {"flat_text": safe}})
