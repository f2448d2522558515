"""A download into a snapshot, by what came back."""

import re
from collections.abc import Callable, Sequence

from w3lib.encoding import html_to_unicode

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.sources import feeds, json_text
from signoff.sources.capped import Limits, run_capped
from signoff.sources.fetcher import Download, Unreadable
from signoff.sources.page import read_page

_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body)\b", re.I)
_JSON = re.compile(r"\s*[\[{]")
_NOT_TEXT = ("image/", "audio/", "video/", "font/")
# A reply of these keys alone, with an error among them, holds no data.
_ERROR_KEYS = {"error", "errors", "message", "code", "status", "ok", "success", "extensions"}
# For formats that are compressed, whose length says little.
_PACKED_LIMITS = Limits(seconds=120, megabytes=1500)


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
    return parsed(
        limits_for(download.body), _read_text, address, download, select, ignore, rendered
    )


def read_pdf(address: str, data: bytes) -> Snapshot:
    from signoff.sources.pdf import reader

    return parsed(_PACKED_LIMITS, reader.read_pdf, address, data)


def parsed(limits: Limits, read: Callable[..., Snapshot], *args: object) -> Snapshot:
    """Read in a capped process. Made anew here, where the secrets to strike from it are known."""
    return Snapshot(**dict(run_capped(limits, read, *args)))


def limits_for(text: bytes | str) -> Limits:
    """Honest markup takes time and memory in step with its length."""
    megabytes = len(text) // 1_000_000
    return Limits(seconds=5 + 3 * megabytes, megabytes=400 + 80 * megabytes)


def _read_text(
    address: str, download: Download, select: str | None, ignore: Sequence[str], rendered: bool
) -> Snapshot:
    if feeds.is_xml_feed(download.body):
        return feeds.read_xml_feed(address, download)
    declared = download.headers.get("content-type", "").lower()
    _, text = html_to_unicode(declared, download.body)
    if declared.startswith(_NOT_TEXT) or ("\0" in text[:1024] and "html" not in declared):
        raise NotText(f"it is {declared or 'binary'}, not a page, feed, PDF, JSON or text")
    if not text.strip():
        raise Unreadable("the page is blank")
    if _HTML.match(text):
        return read_page(address, download, select, ignore, rendered)
    if "json" in declared or _JSON.match(text):
        try:
            return _read_json(address, text, download.url)
        except (ValueError, RecursionError) as error:
            if declared.partition(";")[0].endswith("json") and "ndjson" not in declared:
                raise Unreadable(f"the reply is not valid JSON ({error})") from None
    if "html" in declared or (not declared and text.lstrip().startswith("<")):
        return read_page(address, download, select, ignore)
    return Snapshot(address=address, kind="text", document=Document.from_text(text.strip()))


def _read_json(address: str, text: str, base: str) -> Snapshot:
    value = json_text.load(text)
    if feeds.is_json_feed(value):
        return feeds.read_json_feed(address, value, base)
    if value in (None, {}, ""):
        raise Unreadable("the reply is blank")
    if isinstance(value, dict) and (value.get("error") or value.get("errors")):
        said = {key: part for key, part in value.items() if part is not None}
        if said.keys() <= _ERROR_KEYS:
            raise Unreadable(f"the API answered with an error: {json_text.json_text(said)[:200]}")
    return Snapshot(
        address=address, kind="json", document=Document.from_text(json_text.json_text(value))
    )
