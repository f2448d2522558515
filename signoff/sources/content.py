"""A download into a snapshot, by what came back."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import urlsplit

from w3lib.encoding import html_to_unicode

from signoff.core.snapshot import Snapshot
from signoff.core.text import clean
from signoff.sources import docx, feeds, json_text, plain_text
from signoff.sources.capped import Limits, run_capped
from signoff.sources.download import Download, Unreadable
from signoff.sources.page import read_fragment, read_page

_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body)\b", re.I)
_JSON = re.compile(r"\s*[\[{]")
# A .json file that is not JSON, such as one with comments, is still text.
_SAVED_MARKUP = {".html": "text/html", ".htm": "text/html", ".json": "text/plain"}
_NOT_TEXT = ("image/", "audio/", "video/", "font/")
# A reply of these keys alone, with an error among them, holds no data.
_ERROR_KEYS = {"error", "errors", "message", "code", "status", "ok", "success", "extensions"}
# For formats that are compressed, whose length says little.
PACKED_LIMITS = Limits(seconds=120, megabytes=1500)


class NotText(Unreadable):
    """The address answers, but with something that cannot be quoted, such as an image."""


def read_download(
    address: str,
    download: Download,
    select: str | None = None,
    ignore: Sequence[str] = (),
    rendered: bool = False,
) -> Snapshot:
    """Raises `Unreadable`."""
    if not 200 <= download.status < 300:
        raise Unreadable(f"HTTP {download.status}")
    if download.body[:1024].lstrip().startswith(b"%PDF-"):
        return read_pdf(address, download.body)
    if docx.is_docx(download.body):
        return read_docx(address, download.body)
    bare = replace(download, headers={"content-type": download.headers.get("content-type", "")})
    return parsed(limits_for(bare.body), read_markup, address, bare, select, ignore, rendered)


def read_pdf(address: str, data: bytes) -> Snapshot:
    from signoff.sources.pdf import reader

    return parsed(PACKED_LIMITS, reader.read_pdf, address, data)


def read_docx(address: str, data: bytes) -> Snapshot:
    return parsed(PACKED_LIMITS, docx.read_docx, address, data)


def read_text_file(address: str, name: str, text: str) -> Snapshot:
    """A saved page or a JSON file is read as it would be from the web."""
    if media_type := _SAVED_MARKUP.get(PurePath(name).suffix.lower()):
        return read_decoded(address, text, media_type)
    return parsed(limits_for(text), _read_plain, address, text, name)


def read_decoded(address: str, text: str, media_type: str) -> Snapshot:
    """HTML and JSON are known by how they start, whatever the `media_type`."""
    headers = {"content-type": f"{media_type}; charset=utf-8"}
    download = Download(address, 200, headers, text.encode())
    return parsed(limits_for(text), read_markup, address, download)


def parsed(limits: Limits, read: Callable[..., Snapshot], *args: object) -> Snapshot:
    """Read in a capped process. Made anew here, where the secrets to strike from it are known."""
    snapshot = run_capped(limits, read, *args)
    return Snapshot(**dict(snapshot) | {"facts": snapshot.facts | {"structured": True}})


def limits_for(text: bytes | str) -> Limits:
    """Honest markup takes time and memory in step with its length."""
    megabytes = len(text) // 1_000_000
    return Limits(seconds=5 + 3 * megabytes, megabytes=400 + 80 * megabytes)


def read_markup(
    address: str,
    download: Download,
    select: str | None = None,
    ignore: Sequence[str] = (),
    rendered: bool = False,
    read_entry: feeds.HtmlReader = read_fragment,
) -> Snapshot:
    """Any download that is text. It is not capped, so call it by way of `parsed`."""
    if feeds.is_xml_feed(download.body):
        return feeds.read_xml_feed(address, download, read_entry)
    declared = download.headers.get("content-type", "").lower()
    # A page is decoded by its reader, so only its start is needed here.
    start = text_of(replace(download, body=download.body[:1024]))
    text = start if _HTML.match(start) else text_of(download)
    if declared.startswith(_NOT_TEXT) or ("\0" in text[:1024] and "html" not in declared):
        raise NotText(f"it is {declared or 'binary'}, not a page, feed, PDF, DOCX, JSON or text")
    if not text.strip():
        raise Unreadable("the page is blank")
    if _HTML.match(text):
        return read_page(address, download, select, ignore, rendered)
    if "json" in declared or _JSON.match(text):
        try:
            return _read_json(address, text, download.url, read_entry)
        except (ValueError, RecursionError) as error:
            if declared.partition(";")[0].endswith("json") and "ndjson" not in declared:
                raise Unreadable(f"the reply is not valid JSON ({error})") from None
    if "html" in declared or (not declared and text.lstrip().startswith("<")):
        return read_page(address, download, select, ignore, rendered)
    return _read_plain(address, clean(text).strip(), urlsplit(download.url).path, declared)


def text_of(download: Download) -> str:
    return html_to_unicode(download.headers.get("content-type", "").lower(), download.body)[1]


def _read_plain(address: str, text: str, name: str, declared: str = "") -> Snapshot:
    if "markdown" in declared or name.lower().endswith((".md", ".markdown")):
        from signoff.sources.markdown import read_markdown

        document = read_markdown(text)
    elif "csv" in declared or "tab-sep" in declared or name.lower().endswith((".csv", ".tsv")):
        document = plain_text.read_delimited(text)
    else:
        document = plain_text.read_plain(text)
    if not document.text:
        raise Unreadable("it holds no text")
    return Snapshot(address=address, kind="text", document=document)


def _read_json(address: str, text: str, base: str, read_entry: feeds.HtmlReader) -> Snapshot:
    value = json_text.load(text)
    if feeds.is_json_feed(value):
        return feeds.read_json_feed(address, value, base, read_entry)
    if value in (None, {}, ""):
        raise Unreadable("the reply is blank")
    if isinstance(value, dict) and (value.get("error") or value.get("errors")):
        said = {key: part for key, part in value.items() if part is not None}
        if said.keys() <= _ERROR_KEYS:
            error = json_text.json_document(said).text[:200]
            raise Unreadable(f"the API answered with an error: {error}")
    return Snapshot(address=address, kind="json", document=json_text.json_document(value))
