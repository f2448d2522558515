"""Comparing a source with a baseline from ledger format 0001, which kept only flat text.

That text differs from a Document's even where the source does not. So for as long as such a
baseline stands, the source is also read in the old way, and like is compared with like.
"""

from io import BytesIO

from selectolax.lexbor import LexborHTMLParser

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources import feeds
from signoff.sources.capped import run_capped
from signoff.sources.content import PACKED_LIMITS, limits_for, read_markup, text_of
from signoff.sources.download import Download, Unreadable
from signoff.sources.page import flat_text
from signoff.sources.visible import visible_text


def is_flat(snapshot: Snapshot | None) -> bool:
    if snapshot is None or snapshot.kind not in ("page", "feed", "pdf", "text"):
        return False
    return "structured" not in snapshot.facts


def also_flat(
    source: Snapshot, download: Download, select: str | None, ignore: tuple[str, ...]
) -> Snapshot:
    limits = limits_for(download.body)
    match source.kind:
        case "page":
            return with_flat(source, run_capped(limits, flat_text, download, select, ignore))
        case "feed":
            return with_flat(source, run_capped(limits, _flat_feed, download))
        case "pdf":
            return with_flat_pdf(source, download.body)
        case "text":
            return with_flat(source, text_of(download).strip())
    return source


def with_flat(source: Snapshot, text: str) -> Snapshot:
    # Through a snapshot, to be cleaned as the baseline was.
    safe = Snapshot.model_validate({"address": source.address, "text": text}).text
    return source.model_copy(update={"facts": source.facts | {"flat_text": safe}})


def with_flat_pdf(pdf: Snapshot, data: bytes) -> Snapshot:
    try:
        return with_flat(pdf, run_capped(PACKED_LIMITS, _flat_pdf, data))
    except Unreadable:
        # The old way read the baseline, so this is another file.
        return pdf


def _flat_pdf(data: bytes) -> str:
    from pypdf import PdfReader

    pages = (page.extract_text() for page in PdfReader(BytesIO(data)).pages)
    lines = (" ".join(line.split()) for page in pages for line in page.splitlines())
    return "\n".join(filter(None, lines))


def _flat_feed(download: Download) -> str:
    return read_markup(download.url, download, read_entry=_flat_entry).text


def _flat_entry(html: str) -> Document:
    body = LexborHTMLParser(html).body
    return feeds.as_lines(visible_text(body) if body else "")
