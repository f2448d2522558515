"""RSS, Atom and JSON feeds."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from io import BytesIO
from typing import Any
from urllib.parse import urljoin

from w3lib.encoding import http_content_type_encoding, read_bom

from signoff.core.document import Block, Document
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean, digest
from signoff.sources.addresses import is_url
from signoff.sources.dates import day_comes_first, moment_in
from signoff.sources.download import Download, Unreadable
from signoff.sources.page import read_fragment

MAX_ENTRIES = 5000

_FEED_TAG = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_FIRST_TAG = re.compile(rb"<[A-Za-z]")
_LONGEST_CARD_NAME = 200

HtmlReader = Callable[[str], Document]


@dataclass(frozen=True)
class Entry:
    guid: str
    title: str
    link: str
    # As they are written: when it was published, then when it was updated.
    dates: tuple[str, str]
    body: Document


def is_xml_feed(body: bytes) -> bool:
    """Told by the root element, since feeds are served under every content type."""
    start = body[:8192].replace(b"\0", b"")  # UTF-16
    root = _FIRST_TAG.search(start)
    return bool(root and _FEED_TAG.match(start, root.start()))


def is_json_feed(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and "jsonfeed.org" in str(value.get("version"))
        and isinstance(value.get("items"), list)
    )


def read_xml_feed(address: str, download: Download, read: HtmlReader = read_fragment) -> Snapshot:
    from feedparser.api import parse

    # Under `text/xml` and its like, feedparser would not heed the feed's own declaration.
    charset = read_bom(download.body)[0] or http_content_type_encoding(
        download.headers.get("content-type")
    )
    headers = {"content-type": f"application/xml; charset={charset or ''}"}
    # Given bytes or a string, feedparser would try them as a path.
    feed = parse(  # type: ignore[no-untyped-call]
        BytesIO(download.body),
        response_headers=headers,
        sanitize_html=False,
        resolve_relative_uris=False,
    )
    if feed.bozo and not feed.entries and not feed.feed.get("title"):
        raise Unreadable("the feed is damaged")
    entries = [_xml_entry(dict(item), download.url, read) for item in _within_limit(feed.entries)]
    title = _as_document(feed.feed.get("title_detail"), read).text
    return _snapshot(address, title, feed.feed.get("language") or "", entries)


def read_json_feed(
    address: str, feed: dict[str, Any], base: str, read: HtmlReader = read_fragment
) -> Snapshot:
    items = _within_limit(feed["items"])
    entries = [_json_entry(item, base, read) for item in items if isinstance(item, dict)]
    title, language = (str(feed.get(name) or "") for name in ("title", "language"))
    return _snapshot(address, title, language, entries)


def entry_dates(feed: Snapshot) -> dict[str, date]:
    """From each dated entry's link to its day."""
    dated = (entry for entry in feed.facts.get("entries", ()) if entry["link"] and entry["at"])
    return {entry["link"]: datetime.fromisoformat(entry["at"]).date() for entry in dated}


def _within_limit(items: list[Any]) -> list[Any]:
    if len(items) > MAX_ENTRIES:
        raise Unreadable(f"the feed has {len(items):,} entries; the limit is {MAX_ENTRIES:,}")
    return items


def _xml_entry(item: dict[str, Any], base: str, read: HtmlReader) -> Entry:
    details = [*item.get("content", ()), item.get("summary_detail")]
    # feedparser copies an entry's content into a summary that it lacks.
    distinct = {detail and detail["value"]: detail for detail in details}.values()
    return Entry(
        guid=item.get("id", ""),
        title=" ".join(_as_document(item.get("title_detail"), read).text.split()),
        link=_absolute(item.get("link"), base),
        dates=(item.get("published") or "", item.get("updated") or ""),
        body=max((_as_document(one, read) for one in distinct), key=lambda body: len(body.text)),
    )


def _json_entry(item: dict[str, Any], base: str, read: HtmlReader) -> Entry:
    def field(name: str) -> str:
        return str(item.get(name) or "")

    body = read(field("content_html"))
    return Entry(
        guid=field("id"),
        title=" ".join(field("title").split()),
        link=_absolute(item.get("url") or item.get("external_url"), base),
        dates=(field("date_published"), field("date_modified")),
        body=body if body.text else as_lines(field("content_text") or field("summary")),
    )


def _snapshot(address: str, title: str, language: str, entries: list[Entry]) -> Snapshot:
    day_first = day_comes_first([written for entry in entries for written in entry.dates])
    alike = Counter((entry.link, entry.title, entry.dates[0]) for entry in entries)
    uses: Counter[str] = Counter()
    listed, cards, days = [], [], []
    for entry in entries:
        read = (moment_in(written, language, day_first) for written in entry.dates if written)
        at = next(filter(None, map(_in_utc, filter(None, read))), None)
        is_distinct = (at or entry.link) and alike[entry.link, entry.title, entry.dates[0]] == 1
        name = digest([entry.link, entry.title, at, "" if is_distinct else entry.body.text])
        uses[name] += 1
        guid = entry.guid or f"{entry.link} {entry.title}".strip() or entry.body.text
        listed.append(
            {
                "id": digest([name, uses[name]]),
                "guid": digest([guid, 1]),
                "title": entry.title,
                "link": entry.link,
                "at": at and at.isoformat(),
            }
        )
        cards += [Document(blocks=(Block(text=""),)), _card(entry, at)]
        days += [at.date()] if at else []
    return Snapshot(
        address=address,
        kind="feed",
        title=title,
        document=Document.joined(cards[1:] or [as_lines("The feed has no entries.")]),
        published=max(days, default=None),
        links=tuple(entry.link for entry in entries if entry.link),
        facts={"entries": listed, "seen": [entry["id"] for entry in listed]},
    )


def _card(entry: Entry, at: datetime | None) -> Document:
    day = str(at.date()) if at else "undated"
    headline = " | ".join(filter(None, [day, entry.title, entry.link]))
    name = (entry.title or headline)[:_LONGEST_CARD_NAME]
    # Under its headline, a passage from the middle of an entry keeps its date and its link.
    body = (
        block.model_copy(update={"card": name, "headings": (headline, *block.headings)})
        for block in entry.body.blocks
        if clean(block.text).strip()
    )
    return Document(blocks=(Block(text=headline, kind="heading", card=name), *body))


def as_lines(text: str) -> Document:
    lines = (" ".join(line.split()) for line in clean(text).split("\n"))
    return Document.from_text("\n".join(filter(None, lines)))


def _as_document(detail: Mapping[str, str] | None, read: HtmlReader) -> Document:
    if not detail:
        return Document()
    return read(detail["value"]) if "html" in detail["type"] else as_lines(detail["value"])


def _absolute(link: object, base: str) -> str:
    with suppress(ValueError):
        url = urljoin(base, link.strip()).replace(" ", "%20") if isinstance(link, str) else ""
        if link and is_url(url):
            return url
    return ""


def _in_utc(moment: datetime) -> datetime | None:
    """Without a zone where the feed gives none. The year 1 is how some programs say "no date"."""
    if not 1 < moment.year < 9999:
        return None
    return moment.astimezone(UTC) if moment.tzinfo else moment
