"""Answers every request of one page through the fetcher."""

import asyncio
import re
import time
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Thread
from typing import Any, Self

import httpx2
from playwright.async_api import CDPSession, Error, Page

from signoff.core.clock import Deadline
from signoff.core.snapshot import Unread
from signoff.sources.addresses import citable
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Ask, Disallowed, Fetcher
from signoff.sources.guard import origin

MAX_REQUESTS = 400
MAX_PICTURES = 100
MAX_PAGE_BYTES = 60_000_000
MAX_AT_ONCE = 8

_CONTENT = ("Document", "Script", "Stylesheet", "XHR", "Fetch", "Preflight", "Other")
# Only the screenshot needs these. Media, beacons, event streams and the like are not fetched.
_PICTURES = ("Image", "Font")
_READING = ("GET", "HEAD", "POST", "OPTIONS")
# After this many requests for one path, a page is polling it rather than loading.
_POLLING = 5
# The fetcher says who we are, and undoes the encoding of what it gets.
_NOT_SENT = ("user-agent", "accept-encoding", "content-length", "host", "connection")
_NOT_RETURNED = ("content-encoding", "content-length", "transfer-encoding")
# No script could reach into a shadow root that the markup declares closed.
_CLOSED_ROOT = re.compile(rb"""(<template\b[^<>]{0,200}shadowrootmode=["']?)closed""", re.I)


@dataclass(frozen=True)
class Start:
    """A page that the fetcher has read already."""

    download: Download
    # The source's own origin, and the headers and standing with robots.txt that hold only there.
    home: str
    ask: Ask


@dataclass(frozen=True)
class _Request:
    url: httpx2.URL
    kind: str
    frame: str
    ask: Ask

    @classmethod
    def paused(cls, event: dict[str, Any]) -> Self:
        sent = event["request"]
        headers = {name.lower(): value for name, value in sent["headers"].items()}
        body = b"".join(b64decode(p.get("bytes", "")) for p in sent.get("postDataEntries", ()))
        kept = {name: value for name, value in headers.items() if name not in _NOT_SENT}
        ask = Ask(sent["method"], kept, body or None)
        return cls(httpx2.URL(sent["url"]), event["resourceType"], event["frameId"], ask)


class Traffic:
    """It uses Chromium's own protocol, since Playwright's routes are not shown redirects."""

    def __init__(self, page: Page, start: Start, fetcher: Fetcher, deadline: Deadline) -> None:
        self._page, self._start, self._fetcher, self._deadline = page, start, fetcher, deadline
        self._main_frame = ""
        self._paths: Counter[tuple[str, str]] = Counter()
        self._requests = self._pictures = self._bytes = 0
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)
        self._pending: dict[str, _Request] = {}
        self._last_answer = time.monotonic()
        # What the main frame shows now.
        self.document: Download | None = None
        self.private = start.download.private
        # What the page asked for and did not get, where that may have cost it some content.
        self.missed: list[Unread] = []
        # What ends the reading: the main frame failed, or a guardrail waits for an answer.
        self.fault: Exception | None = None

    async def listen(self, session: CDPSession) -> None:
        tree = await session.send("Page.getFrameTree")
        self._main_frame = tree["frameTree"]["frame"]["id"]

        async def on_request(event: dict[str, Any]) -> None:
            reply = await self._reply(event)
            command = "Fetch.fulfillRequest" if reply else "Fetch.failRequest"
            with suppress(Error):  # The page has moved on, or closed.
                answer = reply or {"errorReason": "BlockedByClient"}
                await session.send(command, {"requestId": event["requestId"], **answer})

        session.on("Fetch.requestPaused", on_request)
        await session.send("Fetch.enable")

    @property
    def idle_seconds(self) -> float:
        """How long the page has waited for nothing."""
        return 0 if self._pending else time.monotonic() - self._last_answer

    def expect_more(self) -> None:
        """After a click, a path that was polled may bring something new."""
        self._paths.clear()
        self._last_answer = time.monotonic()

    def give_up(self) -> None:
        if not self._pending:
            self.missed.append(Unread(kind="script", what="the page had not finished loading"))
        for request in self._pending.values():
            self._note(request, Unreadable("no answer in time"))
        self._pending.clear()

    async def _reply(self, event: dict[str, Any]) -> dict[str, Any] | None:
        try:
            request = _Request.paused(event)
        except httpx2.InvalidURL:
            return None
        if request.kind not in _CONTENT + _PICTURES or request.ask.method not in _READING:
            return None
        self._paths[path := (request.url.host, request.url.path)] += 1
        if request.kind in _CONTENT and self._paths[path] <= _POLLING:
            self._pending[event["requestId"]] = request
        try:
            return _as_reply(await self._download(request), request.kind)
        except Unreadable as problem:
            self._note(request, problem)
        except Exception as error:
            self.fault = error
        finally:
            if self._pending.pop(event["requestId"], None):
                self._last_answer = time.monotonic()
        return None

    async def _download(self, request: _Request) -> Download:
        if self._navigates(request) and not self.document:
            self.document = self._start.download
            return self.document
        ask = self._signed(request)
        # A stranger's script must not reach the private hosts that the user's sources are on.
        public_only = not self._start.download.private
        async with self._turns:
            self._count(request)
            download = await _in_thread(
                lambda: self._fetcher.relay(
                    str(request.url), ask, self._deadline, public_only=public_only
                )
            )
        self._bytes += len(download.body)
        self.private |= download.private
        if request.kind == "Document" and download.status >= 400:
            raise Unreadable(f"HTTP {download.status}")
        if self._navigates(request):
            self.document = download
        return download

    def _count(self, request: _Request) -> None:
        if not self._deadline.left:
            raise Unreadable("no answer in time")
        if request.kind in _PICTURES:
            self._pictures += 1
            # Pictures must leave room for the content.
            if self._pictures > MAX_PICTURES or self._bytes > MAX_PAGE_BYTES / 2:
                raise Unreadable("too many pictures")
        elif self._requests == MAX_REQUESTS:
            raise Unreadable(f"past the limit of {MAX_REQUESTS} requests for a page")
        elif self._bytes > MAX_PAGE_BYTES:
            raise Unreadable(f"past the limit of {MAX_PAGE_BYTES / 1e6:g} MB for a page")
        else:
            self._requests += 1

    def _signed(self, request: _Request) -> Ask:
        """The source's headers go to its origin, and only when that origin itself asks."""
        own, sent = self._start.ask, request.ask.headers
        in_main_frame = self._page.url if request.frame == self._main_frame else ""
        asker = sent.get("origin") or sent.get("referer") or in_main_frame
        if not origin(request.url) == origin(httpx2.URL(asker)) == self._start.home:
            return request.ask
        headers = {**sent, **{name.lower(): value for name, value in own.headers.items()}}
        return replace(own, method=request.ask.method, headers=headers, body=request.ask.body)

    def _navigates(self, request: _Request) -> bool:
        return request.kind == "Document" and request.frame == self._main_frame

    def _note(self, request: _Request, problem: Unreadable) -> None:
        # A query may hold a token of the page's own.
        address = citable(str(request.url.copy_with(query=None)))[:200]
        if self._navigates(request):
            self.fault = self.fault or Unreadable(f"it leads to {address}: {problem}")
        elif self._may_hold_content(request, problem):
            self.missed.append(
                Unread(kind="script", what=f"{address} did not load", why=str(problem))
            )

    def _may_hold_content(self, request: _Request, problem: Unreadable) -> bool:
        """Other sites' trackers fail on most pages. They post, or are closed to robots."""
        if request.kind in (*_PICTURES, "Other", "Document"):
            return False
        site = httpx2.URL(self._start.download.url).host.removeprefix("www.")
        own = f".{request.url.host}".endswith(f".{site}")
        return own or (request.ask.method == "GET" and not isinstance(problem, Disallowed))


def _as_reply(download: Download, kind: str) -> dict[str, Any]:
    body = _CLOSED_ROOT.sub(rb"\1open", download.body) if kind == "Document" else download.body
    pairs = httpx2.Headers(download.headers).multi_items()
    headers = (pair for pair in pairs if pair[0] not in _NOT_RETURNED)
    return {
        "responseCode": download.status,
        "responsePhrase": httpx2.codes.get_reason_phrase(download.status) or "Unknown",
        "responseHeaders": [{"name": name, "value": value} for name, value in headers],
        "body": b64encode(body).decode(),
    }


async def _in_thread(work: Callable[[], Download]) -> Download:
    """A pool's thread would keep the process alive until a stalled server had timed out."""
    result: Future[Download] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(result)
