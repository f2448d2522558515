"""A download into a snapshot, through the browser where its HTML alone will not do."""

from dataclasses import dataclass, field
from html import unescape
from typing import Literal

import httpx2

from signoff.core.secrets import redact
from signoff.core.snapshot import Snapshot, Unread
from signoff.sources.addresses import citable
from signoff.sources.browser.installed import NoBrowser, find_chromium
from signoff.sources.content import read_download
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Ask, Fetcher, sign_in
from signoff.sources.guard import origin
from signoff.sources.liveness import Shell

Render = Literal["auto", "always", "never"]

_MOST_MISSED = 3


@dataclass(frozen=True)
class PageReader:
    fetcher: Fetcher
    url: str = field(repr=False)
    # What later requests to the same origin hold.
    ask: Ask = field(default_factory=Ask)
    select: str | None = None
    ignore: tuple[str, ...] = ()
    render: Render = "auto"
    click: tuple[str, ...] = ()

    def read(self, download: Download) -> Snapshot:
        """The plain reading comes first, so a bot check or a login never reaches the browser."""
        try:
            plain = self._snapshot(download)
        except Shell as shell:
            if self.render == "never":
                raise
            try:
                return self._rendered(download)
            except NoBrowser as missing:
                what, _, advice = str(shell).partition("; ")
                otherwise = advice and f"; or {advice}"
                raise NoBrowser(f"{what}, and {missing}{otherwise}") from None
        if plain.kind != "page":
            if self.click:
                raise Unreadable(f"`click` needs a page, and what came back is {plain.kind}")
            return plain
        if self.render == "always":
            return self._rendered(download)
        if self.render == "never" or not plain.unread:
            return plain
        try:
            return self._rendered(download)
        except Unreadable as problem:
            lack = Unread(kind="browser", why=str(problem))
            return Snapshot(**dict(plain) | {"unread": (*plain.unread, lack)})

    def _rendered(self, download: Download) -> Snapshot:
        find_chromium(self.fetcher.settings)  # Before an import that needs the extra.
        from signoff.sources.browser.tab import render
        from signoff.sources.browser.traffic import Start

        url, ask = sign_in(httpx2.URL(self.url), self.ask)
        page = render(Start(download, origin(url), ask), self.click, self.fetcher)
        try:
            snapshot = self._snapshot(page.download, rendered=True)
        except Shell:
            lack = (
                f'`select: "{self.select}"` finds no text' if self.select else "the page is empty"
            )
            first = map(str, page.missed[:1])
            raise Unreadable("; ".join([f"{lack}, even in a browser", *first])) from None
        # A secret cannot be struck from a picture.
        html = unescape(page.download.body.decode())
        changes = {
            "unread": (*snapshot.unread, *page.missed[:_MOST_MISSED]),
            "screenshots": (page.screenshot,) if page.screenshot and redact(html) == html else (),
            "facts": snapshot.facts | {"rendered": True},
        }
        return Snapshot(**dict(snapshot) | changes)

    def _snapshot(self, download: Download, *, rendered: bool = False) -> Snapshot:
        snapshot = read_download(citable(self.url), download, self.select, self.ignore, rendered)
        return snapshot.model_copy(update={"private": download.private})
