"""A Word document, by way of HTML."""

from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from signoff.core.snapshot import Snapshot
from signoff.sources.download import Unreadable
from signoff.sources.page import read_fragment

MAX_XML_MEGABYTES = 50

_STYLES = "p[style-name='Title'] => h1:fresh"


def is_docx(data: bytes) -> bool:
    """Told by the names in the archive, which stand in it as plain text."""
    return data.startswith(b"PK\3\4") and b"word/document" in data


def read_docx(address: str, data: bytes) -> Snapshot:
    """As it reads with its tracked changes accepted. Raises `Unreadable`."""
    import mammoth

    try:
        parts = ZipFile(BytesIO(data)).infolist()
    except BadZipFile:
        raise Unreadable("the document is damaged, or needs a password") from None
    if sum(p.file_size for p in parts if p.filename.endswith(".xml")) > MAX_XML_MEGABYTES * 1e6:
        raise Unreadable(f"unpacked, its text is over the limit of {MAX_XML_MEGABYTES} MB")
    try:
        html = mammoth.convert_to_html(
            BytesIO(data),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=_no_image,
        ).value
    except Exception as error:  # A damaged file can raise nearly anything inside mammoth.
        raise Unreadable(f"the document is damaged ({error})") from None
    document = read_fragment(html)
    if not document.text:
        raise Unreadable("the document holds no text")
    title = next((block.text for block in document.blocks[:1] if block.kind == "heading"), "")
    return Snapshot(address=address, kind="text", title=title, document=document)


def _no_image(image: Any) -> list[Any]:
    return []
