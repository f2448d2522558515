"""Following a page that says, in its markup, that it has moved."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urldefrag, urljoin

import httpx2
from selectolax.lexbor import LexborHTMLParser

from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Ask, Download, Fetcher, Unreadable, redirected
from signoff.sources.guard import origin

MAX_REFRESHES = 3

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
# After a longer wait, a refresh ends a session. It does not say that the page has moved.
_LONGEST_WAIT = 30


class Moved(Unreadable):
    """Its one argument is where the page sends its reader."""


def refuse_refresh(tree: LexborHTMLParser, base: str, url: str) -> None:
    meta = tree.css_first("meta[http-equiv=refresh i][content]:not(noscript *)")
    found = _REFRESH.match(meta.attrs["content"] or "") if meta else None
    if found and int(found[1]) <= _LONGEST_WAIT:
        with suppress(ValueError):
            target = urldefrag(urljoin(base, found[2].strip())).url
            if target.startswith(("http://", "https://")) and target != urldefrag(url).url:
                raise Moved(target)


def followed(
    read: Callable[[Download], Snapshot], url: str, download: Download, fetcher: Fetcher, ask: Ask
) -> tuple[Snapshot, Download]:
    """What `read` makes of the page at which the refreshes end, and that page.

    `download` is the answer to `ask` at `url`.
    """
    for _ in range(MAX_REFRESHES + 1):
        try:
            return read(download), download
        except Moved as moved:
            try:
                target = httpx2.URL(str(moved)).copy_with(userinfo=b"")
            except httpx2.InvalidURL:
                raise Unreadable("it sends its reader on to an invalid address") from None
        origins = {origin(httpx2.URL(one)) for one in (url, download.url, target)}
        ask = redirected(ask, 303, len(origins) == 1)
        further = fetcher.get(str(target), ask)
        download = replace(further, private=further.private or download.private)
    raise Unreadable(f"more than the limit of {MAX_REFRESHES} meta refreshes")
