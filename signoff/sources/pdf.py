"""The text of a PDF."""

import logging
from contextlib import suppress
from datetime import date
from io import BytesIO
from typing import TYPE_CHECKING

from signoff.core.clock import Deadline
from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources.capped import Limits
from signoff.sources.fetcher import Unreadable

if TYPE_CHECKING:
    from pypdf import PdfReader

MAX_PAGES = 1000
MAX_SECONDS = 120
LIMITS = Limits(MAX_SECONDS, megabytes=1000)

# pypdf warns of every flaw that it mends, and real files have many.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def read_pdf(address: str, data: bytes) -> Snapshot:
    """Raises `Unreadable`."""
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    try:
        reader = PdfReader(BytesIO(data))
        text = _text(reader)
        title = str((reader.metadata and reader.metadata.title) or "")
    except Unreadable:
        raise
    except FileNotDecryptedError:
        raise Unreadable("the PDF needs a password") from None
    except Exception as error:  # A damaged file can raise nearly anything inside pypdf.
        raise Unreadable(f"the PDF is damaged ({error})") from None
    if not text:
        raise Unreadable("the PDF holds no text; if it is a scan, run it through OCR first")
    return Snapshot(
        address=address,
        kind="pdf",
        title=title,
        document=Document.from_text(text),
        published=_created(reader),
    )


def _text(reader: "PdfReader") -> str:
    if len(reader.pages) > MAX_PAGES:
        raise Unreadable(f"the PDF has {len(reader.pages):,} pages; the limit is {MAX_PAGES:,}")
    deadline = Deadline(MAX_SECONDS)
    lines: list[str] = []
    for page in reader.pages:
        if not deadline.left:
            raise Unreadable(f"the PDF took more than the limit of {MAX_SECONDS} s to read")
        lines += (" ".join(line.split()) for line in page.extract_text().splitlines())
    return "\n".join(filter(None, lines))


def _created(reader: "PdfReader") -> date | None:
    with suppress(ValueError, TypeError):
        if reader.metadata and (created := reader.metadata.creation_date):
            return created.date()
    return None
