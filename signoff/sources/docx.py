"""A Word document, by way of HTML."""

import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from signoff.core.snapshot import Snapshot, Unread
from signoff.sources.download import Unreadable
from signoff.sources.page import read_fragment

MAX_XML_MEGABYTES = 50

_XML = (".xml", ".rels")
_MAIN = re.compile(r"word/document\d*\.xml")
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
        shown, commented = _as_shown(data)
        html = mammoth.convert_to_html(
            shown,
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
    # Remarks among its authors are not what the document says, and may be for no one else.
    unread = (Unread(kind="comments", what="comments"),) * commented
    return Snapshot(address=address, kind="text", title=title, document=document, unread=unread)


def _as_shown(data: bytes) -> tuple[BytesIO, bool]:
    """With whether it has comments. Mammoth knows no margins, hidden text or double lines."""
    shown, commented = BytesIO(), False
    with ZipFile(BytesIO(data)) as given, ZipFile(shown, "w") as copy:
        for name in given.namelist():
            if name.endswith(_XML):
                xml = given.read(name)
                if _MAIN.fullmatch(name):
                    commented |= b"commentReference " in xml
                    if b"headerReference" in xml or b"footerReference" in xml:
                        xml = _with_margins(given, name)
                copy.writestr(name, _mended(xml) if b"vanish" in xml or b"dstrike" in xml else xml)
    return shown, commented


def _with_margins(archive: ZipFile, main: str) -> bytes:
    """Each distinct line of its headers and footers, but for page numbers, after the text."""
    root = ElementTree.fromstring(archive.read(main))
    links = ElementTree.fromstring(archive.read(main.replace("/", "/_rels/") + ".rels"))
    targets = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
    lines = {
        "".join(text.text or "" for text in line.iterfind(".//{*}t")): line
        for link in dict.fromkeys(_margins_shown(archive, root))
        for line in ElementTree.fromstring(archive.read(f"word/{targets[link]}"))
    }
    for line in (line for text, line in lines.items() if text.strip(" -0123456789")):
        for element in line.iter():
            # Its links and pictures are listed apart from the document's own.
            element.attrib = {k: v for k, v in element.items() if "/relationships}" not in k}
        root.findall("{*}body")[0].append(line)
    return bytes(ElementTree.tostring(root))


def _margins_shown(archive: ZipFile, root: ElementTree.Element) -> Iterator[str]:
    """Word keeps those for first and even pages when they are switched off."""
    settings = [archive.read(name) for name in archive.namelist() if name == "word/settings.xml"]
    even = any(b"evenAndOddHeaders" in xml for xml in settings)
    for section in root.iterfind(".//{*}sectPr"):
        is_on = {"first": section.find("{*}titlePg") is not None, "even": even}
        for link in section.findall("{*}headerReference") + section.findall("{*}footerReference"):
            given = {name.rpartition("}")[2]: value for name, value in link.items()}
            if is_on.get(given.get("type", ""), True):
                yield given["id"]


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
