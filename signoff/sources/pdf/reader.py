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

MAX_PAGES = 1000
MAX_PAGE_SECONDS = 4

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
            # The covers are often pictures, and say nothing that the rest does not.
            blank = [index for index in range(1, len(pdf) - 1) if not pages[index].phrases]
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
    unread = (Unread(kind="scan", what=f"pictures with no text, on {which}"),) if scans else ()
    return Snapshot(
        address=address,
        kind="pdf",
        title=title,
        document=document,
        unread=unread,
        published=_day(created),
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
        return Page(page.get_height(), main, turned)


def _has_picture(pdf: Any, index: int) -> bool:
    with closing(pdf[index]) as page:
        return any(True for _ in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))


def _day(written: str) -> date | None:
    with suppress(ValueError):
        if found := _DAY.match(written):
            return date.fromisoformat(found[1])
    return None
