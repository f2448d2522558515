"""A Word document, by way of HTML."""

from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from signoff.core.snapshot import Snapshot
from signoff.sources.download import Unreadable
from signoff.sources.page import read_fragment

MAX_XML_MEGABYTES = 50

_XML = (".xml", ".rels")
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
    if sum(p.file_size for p in parts if p.filename.endswith(_XML)) > MAX_XML_MEGABYTES * 1e6:
        raise Unreadable(f"unpacked, its text is over the limit of {MAX_XML_MEGABYTES} MB")
    try:
        html = mammoth.convert_to_html(
            _as_shown(data),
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


def _as_shown(data: bytes) -> BytesIO:
    """Mammoth knows neither hidden text nor a double line through it."""
    shown = BytesIO()
    with ZipFile(BytesIO(data)) as given, ZipFile(shown, "w") as copy:
        for name in given.namelist():
            if name.endswith(_XML):
                xml = given.read(name)
                copy.writestr(name, _mended(xml) if b"vanish" in xml or b"dstrike" in xml else xml)
    return shown


def _mended(xml: bytes) -> bytes:
    root = ElementTree.fromstring(xml)
    for run in root.iterfind(".//{*}r"):
        for style in run.findall("{*}rPr/*"):
            namespace, _, name = style.tag.rpartition("}")
            if style.get(f"{namespace}}}val") in ("0", "false", "off"):
                continue
            if name == "vanish":
                run.clear()
            elif name == "dstrike":
                # First, since Word may also say that there is no single line.
                run[0].insert(0, ElementTree.Element(f"{namespace}}}strike"))
    return bytes(ElementTree.tostring(root))


def _no_image(image: Any) -> list[Any]:
    return []
