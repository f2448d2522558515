"""A PDF into a snapshot. PDFium is not safe among threads, so call this in a capped process."""

import re
from contextlib import closing, suppress
from datetime import date
from typing import Any

import pypdfium2

from signoff.core.snapshot import Snapshot, Unread
from signoff.sources.capped import step
from signoff.sources.download import Unreadable
from signoff.sources.pdf.blocks import Page, document_of
from signoff.sources.pdf.phrases import phrases_of
from signoff.sources.pdf.pieces import pieces_on
from signoff.sources.published import dateline

MAX_PAGES = 1000
MAX_PAGE_SECONDS = 4

_OPENING_BLOCKS = 12
_DAY = re.compile(r"(?:D:)?(\d{8})")


def read_pdf(address: str, data: bytes) -> Snapshot:
    """Raises `Unreadable`."""
    try:
        with closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MAX_PAGES:
                raise Unreadable(f"the PDF has {len(pdf):,} pages; the limit is {MAX_PAGES:,}")
            if pdf.get_formtype() == pypdfium2.raw.FORMTYPE_ACRO_FORM:
                _print_fields(pdf)
            pages = [_page(pdf, index) for index in range(len(pdf))]
            blank = [index for index, page in enumerate(pages) if not page.phrases]
            scans = [str(index + 1) for index in blank if _has_picture(pdf, index)]
            title, created = map(pdf.get_metadata_value, ("Title", "CreationDate"))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            raise Unreadable("the PDF needs a password") from None
        raise Unreadable(f"the PDF is damaged ({str(error).rstrip('.')})") from None
    document = document_of(pages)
    if not document.text:
        raise Unreadable("the PDF holds no text; if it is a scan, run it through OCR first")
    which = f"page{'s' * (len(scans) > 1)} {', '.join(scans[:10])}{', …' * (len(scans) > 10)}"
    unread = [Unread(kind="scan", what=f"pictures with no text, on {which}")] * bool(scans)
    unread += [Unread(kind="comments", what="comments")] * any(p.has_comment for p in pages)
    opening = [b.text for b in document.blocks[:_OPENING_BLOCKS] if not b.cells and b.page == 1]
    return Snapshot(
        address=address,
        kind="pdf",
        title=title,
        document=document,
        unread=tuple(unread),
        published=dateline(opening),
        # Each export stamps a file anew, so this shows only that its text is no newer.
        facts={"made_on": _day(created)},
    )


def _print_fields(pdf: Any) -> None:
    """What is typed into a form is no part of its page until it is flattened."""
    pdf.init_forms()
    for index in range(len(pdf)):
        with step(f"page {index + 1} of the PDF", MAX_PAGE_SECONDS), closing(pdf[index]) as page:
            pypdfium2.raw.FPDFPage_Flatten(page, pypdfium2.raw.FLAT_NORMALDISPLAY)


def _page(pdf: Any, index: int) -> Page:
    with step(f"page {index + 1} of the PDF", MAX_PAGE_SECONDS), closing(pdf[index]) as page:
        main, *turned = [phrases_of(pieces) for pieces in pieces_on(page)] or [[]]
        return Page(page.get_height(), main, turned, _has_comment(page))


def _has_picture(pdf: Any, index: int) -> bool:
    with closing(pdf[index]) as page:
        return any(True for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


def _has_comment(page: Any) -> bool:
    """A note, or text typed over the page. Links and form fields are annotations too."""
    raw, kinds = pypdfium2.raw, set()
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        kinds.add(raw.FPDFAnnot_GetSubtype(annotation := raw.FPDFPage_GetAnnot(page, number)))
        raw.FPDFPage_CloseAnnot(annotation)
    return bool(kinds & {raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT})


def _day(written: str) -> str | None:
    with suppress(ValueError):
        if found := _DAY.match(written):
            return str(date.fromisoformat(found[1]))
    return None
