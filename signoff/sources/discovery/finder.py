"""Reading the pages that a user named, and the subject's main pages that they lead to."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import urljoin

from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import citable, key
from signoff.sources.browser.reading import PageReader
from signoff.sources.capped import run_capped, start_worker
from signoff.sources.content import limits_for
from signoff.sources.discovery.links import Link, links_in, locations_in, plain_url
from signoff.sources.discovery.ranking import NAMES, feeds_among, is_under, kind_of, ranked
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import MAX_PER_HOST, Ask, Fetcher
from signoff.sources.refresh import followed
from signoff.sources.web import unavailable

T = TypeVar("T")

# Candidates that are read for each kind of page, until one can be.
MAX_TRIES = 3
MAX_FEEDS = 2
MAX_SITEMAPS = 4


@dataclass(frozen=True)
class Found:
    # One of `NAMES`, "feed" or "page".
    kind: str
    url: str
    snapshot: Snapshot
    links: tuple[Link, ...] = ()
    # Where its redirects ended.
    ended_at: str = ""


def find_pages(urls: Sequence[str], fetcher: Fetcher) -> list[Found]:
    """Each address, followed by what it leads to. What could not be read is listed too."""
    start_worker()
    with ThreadPoolExecutor(MAX_PER_HOST) as pool:
        named = list(pool.map(lambda url: _read(url, fetcher), urls))
        around = list(pool.map(lambda start: _Site(start, named, fetcher).explore(), named))
    pages: dict[str, Found] = {}
    for start, led_to in zip(named, around, strict=True):
        for page in (start, *led_to):
            pages.setdefault(_place(page.ended_at or page.url), page)
    return list(pages.values())


class _Site:
    def __init__(self, start: Found, named: Sequence[Found], fetcher: Fetcher) -> None:
        self._start, self._named, self._fetcher = start, named, fetcher
        self._url = start.ended_at

    def explore(self) -> list[Found]:
        # The links of a page behind a login or a secret address may hold secrets themselves.
        if not self._url or citable(self._start.url) != self._start.url:
            return []
        if self._start.snapshot.kind != "page":
            return []
        links = self._links()
        with ThreadPoolExecutor(len(NAMES)) as pool:
            tries = pool.map(lambda kind: self._best(kind, links), NAMES)
            pages = [page for tried in tries for page in tried]
        # A changelog's own feed says more than the one that every page declares.
        offered = [link for page in (*pages, self._start) for link in page.links]
        feeds = [_read(u, self._fetcher) for u in feeds_among(offered, self._url)[: 2 * MAX_FEEDS]]
        return pages + list(_distinct(feeds))[:MAX_FEEDS]

    def _links(self) -> list[Link]:
        """The page's own, and while a kind is missing the home page's and then the sitemap's."""
        links, home = list(self._start.links), urljoin(self._url, "/")

        def kinds_in(links: list[Link]) -> int:
            return sum(bool(ranked(kind, links, self._url)) for kind in NAMES)

        if _place(self._url) != _place(home):
            # On a host that many share, such as a forge, the rest of the site is somebody else's.
            below = [link for link in links if is_under(link.url, self._url)]
            if self._start.kind == "page" and kinds_in(below):
                return below
            if kinds_in(links) < len(NAMES):
                links += self._get(home, lambda got: _capped(links_in, got)) or []
        return links + self._sitemap() if kinds_in(links) < len(NAMES) else links

    def _best(self, kind: str, links: list[Link]) -> list[Found]:
        """The first that can be read, or else the likeliest with its problem."""
        candidates = ranked(kind, links, self._url)
        if any(p.kind == kind and ranked(kind, [Link(p.url)], self._url) for p in self._named):
            return []
        failed = []
        for url in candidates[:MAX_TRIES]:
            if (page := _read(url, self._fetcher, kind)).snapshot.live:
                return [page]
            failed.append(page)
        return failed[:1]

    def _sitemap(self) -> list[Link]:
        rules = self._get(urljoin(self._url, "/robots.txt"), lambda got: got.body, crawling=False)
        declared = re.findall(r"(?im)^sitemap:\s*(\S+)", (rules or b"").decode(errors="replace"))
        waiting = [plain_url(url, self._url) for url in declared or ["/sitemap.xml"]]
        links: list[Link] = []
        for _ in range(MAX_SITEMAPS):
            if not waiting:
                break
            # Of an index's parts, the one of fixed pages has the main ones.
            waiting.sort(key=lambda url: "page" not in url.rpartition("/")[2])
            listed = self._get(waiting.pop(0), lambda got: _capped(locations_in, got))
            is_index, urls = listed or (False, [])
            waiting += urls if is_index else []
            links += [] if is_index else map(Link, urls)
        return links

    def _get(self, url: str, read: Callable[[Download], T], crawling: bool = True) -> T | None:
        with suppress(Unreadable):
            if (got := self._fetcher.get(url, Ask(crawling=crawling))).status == 200:
                return read(got)
        return None


def _read(url: str, fetcher: Fetcher, kind: str | None = None) -> Found:
    """As a run would read it. A page that has no text to read may still have links."""
    download, links = None, []
    try:
        download = fetcher.get(url)
        snapshot, download = followed(PageReader(fetcher, url).read, url, download, fetcher, Ask())
    except Exception as error:
        snapshot = unavailable(citable(url), error)
    if download and download.status == 200 and snapshot.kind == "page":
        with suppress(Unreadable):
            links = _capped(links_in, download)
    # A browser may have seen links that the markup lacks.
    shown = snapshot.links if snapshot.facts.get("rendered") else ()
    links += [Link(plain) for link in shown if (plain := plain_url(link))]
    kind = "feed" if snapshot.kind == "feed" else kind or kind_of(url) or "page"
    return Found(kind, url, snapshot, tuple(links), download.url if download else "")


def _capped(read: Callable[[Download], T], got: Download) -> T:
    bare = Download(got.url, got.status, dict(got.headers), got.body)
    return run_capped(limits_for(got.body), read, bare)


def _distinct(feeds: list[Found]) -> Iterator[Found]:
    """Sites offer one feed as RSS and as Atom. Those that failed count only if all did."""
    entries: set[str] = set()
    for feed in feeds:
        if feed.kind == "feed" and not entries.issuperset(feed.snapshot.links or [feed.url]):
            entries.update(feed.snapshot.links)
            yield feed
    if not any(feed.kind == "feed" for feed in feeds):
        yield from (Found("feed", f.url, f.snapshot) for f in feeds if not f.snapshot.live)


def _place(url: str) -> str:
    return key(url).rstrip("/")
