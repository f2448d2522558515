"""Following a page that says, in its markup, that it has moved."""

from collections.abc import Callable
from dataclasses import replace

import httpx2

from signoff.core.snapshot import Snapshot
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Ask, Fetcher, redirected
from signoff.sources.guard import origin
from signoff.sources.html.moved import Moved

MAX_REFRESHES = 3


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
