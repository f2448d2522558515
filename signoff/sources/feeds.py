"""RSS, Atom and JSON feeds."""

import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from io import BytesIO
from typing import Any
from urllib.parse import urljoin

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import http_content_type_encoding, read_bom

from signoff.core.document import Document
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean, digest
from signoff.sources.addresses import is_url
from signoff.sources.fetcher import Download, Unreadable
from signoff.sources.visible import visible_text

MAX_ENTRIES = 5000

_FEED_TAG = re.compile(rb"<(?:rss|feed|rdf:RDF)[\s>]")
_FIRST_TAG = re.compile(rb"<[A-Za-z]")
_BETWEEN_ENTRIES = "\n\n"
_NO_DATE = datetime.fromisoformat("0001-01-01")


@dataclass(frozen=True)
class Entry:
    id: str
    title: str
    link: str
    # In UTC, or without a zone where the feed gives none.
    at: datetime | None
    text: str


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


def read_xml_feed(address: str, download: Download) -> Snapshot:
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
    entries = [_xml_entry(dict(item), download.url) for item in feed.entries]
    return _snapshot(address, _as_text(feed.feed.get("title_detail")), entries)


def read_json_feed(address: str, feed: dict[str, Any], base: str) -> Snapshot:
    entries = [_json_entry(item, base) for item in feed["items"] if isinstance(item, dict)]
    return _snapshot(address, str(feed.get("title") or ""), entries)


def entry_texts(feed: Snapshot) -> dict[str, str]:
    """From each entry's id to its part of the feed's text."""
    ids = (entry["id"] for entry in feed.facts["entries"])
    return dict(zip(ids, feed.text.split(_BETWEEN_ENTRIES), strict=False))


def entry_dates(feed: Snapshot) -> dict[str, date]:
    """From each dated entry's link to its day."""
    dated = (entry for entry in feed.facts.get("entries", ()) if entry["link"] and entry["at"])
    return {entry["link"]: datetime.fromisoformat(entry["at"]).date() for entry in dated}


def new_links(feed: Snapshot, baseline: Snapshot | None) -> list[str]:
    """Where the entries lead that the readers have not had, newest first."""
    seen = set(baseline.facts.get("seen", ())) if baseline else set()
    new = [entry for entry in feed.facts["entries"] if entry["link"] and entry["id"] not in seen]
    return [entry["link"] for entry in sorted(new, key=lambda e: e["at"] or "", reverse=True)]


def remembering(feed: Snapshot, baseline: Snapshot) -> Snapshot:
    """The feed, knowing also the entries that have left it, in case they come back."""
    seen = list(dict.fromkeys([*feed.facts["seen"], *baseline.facts["seen"]]))[:MAX_ENTRIES]
    return feed.model_copy(update={"facts": feed.facts | {"seen": seen}})


def _xml_entry(item: dict[str, Any], base: str) -> Entry:
    bodies = map(_as_text, [*item.get("content", ()), item.get("summary_detail")])
    return Entry(
        id=item.get("id", ""),
        title=_as_text(item.get("title_detail")),
        link=_absolute(item.get("link"), base),
        at=_moment(item.get("published")) or _moment(item.get("updated")),
        text=max(bodies, key=len),
    )


def _json_entry(item: dict[str, Any], base: str) -> Entry:
    plain = str(item.get("content_text") or item.get("summary") or "")
    return Entry(
        id=str(item.get("id") or ""),
        title=str(item.get("title") or ""),
        link=_absolute(item.get("url") or item.get("external_url"), base),
        at=_moment(item.get("date_published")) or _moment(item.get("date_modified")),
        text=_visible(str(item.get("content_html") or "")) or plain,
    )


def _snapshot(address: str, title: str, entries: list[Entry]) -> Snapshot:
    if len(entries) > MAX_ENTRIES:
        raise Unreadable(f"the feed has {len(entries):,} entries; the limit is {MAX_ENTRIES:,}")
    uses: Counter[str] = Counter()
    listed = []
    for entry in entries:
        # Some feeds give no ids, and some give every entry the same one.
        name = entry.id or f"{entry.link} {entry.title}".strip() or entry.text
        uses[name] += 1
        listed.append(
            {
                "id": digest([name, uses[name]]),
                "title": " ".join(entry.title.split()),
                "link": entry.link,
                "at": entry.at and entry.at.isoformat(),
            }
        )
    return Snapshot(
        address=address,
        kind="feed",
        title=title,
        document=Document.from_text(
            _BETWEEN_ENTRIES.join(map(_entry_text, entries)) or "The feed has no entries."
        ),
        published=max((entry.at.date() for entry in entries if entry.at), default=None),
        links=tuple(entry.link for entry in entries if entry.link),
        facts={"entries": listed, "seen": [entry["id"] for entry in listed]},
    )


def _entry_text(entry: Entry) -> str:
    day = str(entry.at.date()) if entry.at else "undated"
    headline = " | ".join(filter(None, [day, " ".join(entry.title.split()), entry.link]))
    lines = (" ".join(line.split()) for line in [headline, *clean(entry.text).split("\n")])
    return "\n".join(filter(None, lines))


def _as_text(detail: Mapping[str, str] | None) -> str:
    if not detail:
        return ""
    return _visible(detail["value"]) if "html" in detail["type"] else detail["value"]


def _absolute(link: object, base: str) -> str:
    with suppress(ValueError):
        url = urljoin(base, link.strip()).replace(" ", "%20") if isinstance(link, str) else ""
        if link and is_url(url):
            return url
    return ""


def _moment(written: object) -> datetime | None:
    """Read here, because feedparser takes `2020/1/10` for the first of January."""
    from dateutil.parser import parse

    # What a date leaves out would otherwise be taken from today, and so change with each run.
    for read in (parsedate_to_datetime, partial(parse, default=_NO_DATE)):
        with suppress(ValueError, OverflowError):
            moment: datetime = read(str(written or ""))
            if moment.year == _NO_DATE.year:
                return None
            return moment.astimezone(UTC) if moment.tzinfo else moment
    return None


def _visible(html: str) -> str:
    body = LexborHTMLParser(html).body
    return visible_text(body) if body else ""
