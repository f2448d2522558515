"""One page, from an empty profile to its HTML and its screenshot."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import httpx2
from playwright.async_api import Browser, BrowserContext, CDPSession, Error, Page

from signoff.core.clock import Deadline
from signoff.core.snapshot import Unread
from signoff.sources.browser import click
from signoff.sources.browser.chromium import MAX_PAGE_MEGABYTES, chromium_for
from signoff.sources.browser.flatten import WATCH, flatten, loaded
from signoff.sources.browser.traffic import Start, Traffic
from signoff.sources.download import Download, Unreadable
from signoff.sources.fetcher import Fetcher

MAX_SECONDS = 30.0
# After this share of the time left, a page that is still loading is read as it stands.
LOADING_SHARE = 2 / 3
# A page has finished once it has been still this long, with no short timer left to fire.
STILL_SECONDS = 0.3
# One that never stands still has finished this long after its last answer.
RESTLESS_SECONDS = 3.5
WIDTH, HEIGHT = 1280, 900
MAX_SCREENSHOT_HEIGHT = 3600
MAX_SCREENSHOT_BYTES = 150_000

_POLL_SECONDS = 0.15
_CLOSING_SECONDS = 5
# Much is loaded only once it comes into view. An endless list is followed no further than it was.
_SCROLL = """async () => {
  const end = Math.min(document.documentElement.scrollHeight, 30 * innerHeight);
  if (end <= innerHeight) return false;
  for (let top = innerHeight; top < end; top += innerHeight) {
    scrollTo({top, behavior: "instant"});
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  }
  return true;
}"""
_TO_TOP = """() => {
  scrollTo({top: 0, behavior: "instant"});
  return document.documentElement.scrollHeight;
}"""


@dataclass(frozen=True)
class Rendered:
    # The page as HTML that needs no script and no style sheet.
    download: Download
    # A WebP image in base 64, unless none would fit.
    screenshot: str | None
    # Why some of it may be missing.
    missed: list[Unread]


def render(start: Start, clicks: Sequence[str], fetcher: Fetcher) -> Rendered:
    """Raises `Unreadable`, and whatever the fetcher's `permit` raises."""

    async def in_new_profile(browser: Browser) -> Rendered:
        deadline = fetcher.within(MAX_SECONDS)
        context = None
        try:
            async with asyncio.timeout(deadline.left):
                context = await _new_profile(browser, fetcher.user_agent)
                page = await context.new_page()
                tab = _Tab(page, Traffic(page, start, fetcher, deadline), deadline)
                return await tab.read(start.download.url, clicks)
        except TimeoutError:
            limit = f"the limit of {MAX_SECONDS:g} s"
            limit = limit if deadline.seconds == MAX_SECONDS else "the run's time limit"
            raise Unreadable(f"the browser did not finish with it within {limit}") from None
        except Error as error:
            crash = f"it crashed, or passed the limit of {MAX_PAGE_MEGABYTES} MB of memory"
            why = crash if "crashed" in error.message else click.summary(error)
            raise Unreadable(f"the browser failed on it: {why}") from None
        finally:
            deadline.end()
            if context:
                with suppress(Error, TimeoutError):
                    await asyncio.wait_for(context.close(), _CLOSING_SECONDS)

    return chromium_for(fetcher).run(in_new_profile)


async def _new_profile(browser: Browser, user_agent: str) -> BrowserContext:
    """Held in memory, and the same on every machine, so that only the page can change."""
    context = await browser.new_context(
        viewport={"width": WIDTH, "height": HEIGHT},
        user_agent=user_agent,
        locale="en-US",
        timezone_id="UTC",
        reduced_motion="reduce",
        service_workers="block",
        accept_downloads=False,
    )
    context.set_default_timeout(0)
    await context.add_init_script(WATCH)
    return context


class _Tab:
    def __init__(self, page: Page, traffic: Traffic, deadline: Deadline) -> None:
        self._page, self._traffic, self._deadline = page, traffic, deadline

    async def read(self, url: str, clicks: Sequence[str]) -> Rendered:
        page, traffic = self._page, self._traffic
        session = await page.context.new_cdp_session(page)
        await traffic.listen(session)
        await page.goto(url, wait_until="commit")
        await self._settle()
        if await page.evaluate(_SCROLL):
            await self._settle()
        for selector in clicks:
            await self._click(selector)
        html, missed = await flatten(page.main_frame), traffic.missed[:]
        screenshot = await self._screenshot(session)
        self._raise_fault()
        headers = httpx2.Headers({"Content-Type": "text/html; charset=utf-8"})
        body = f"<!doctype html>{html}".encode(errors="replace")
        return Rendered(Download(page.url, 200, headers, body, traffic.private), screenshot, missed)

    async def _click(self, selector: str) -> None:
        target = await click.find(self._page, selector)
        chosen = await click.is_chosen(target)
        before, missed = await flatten(self._page.main_frame), len(self._traffic.missed)
        self._traffic.expect_more()
        await click.press(target)
        await self._settle()
        if missed_since := self._traffic.missed[missed:]:
            raise click.ClickFailed(selector, f"did not take effect: {missed_since[0]}")
        if not chosen and await flatten(self._page.main_frame) == before:
            raise click.ClickFailed(selector, "changes nothing on the page")

    async def _settle(self) -> None:
        began = still_since = time.monotonic()
        seen = None
        loading = Deadline(self._deadline.left * LOADING_SHARE)
        while loading.left:
            self._raise_fault()
            changes, busy = await self._activity()
            now, idle = time.monotonic(), self._traffic.idle_seconds
            if busy or changes != seen:
                seen, still_since = changes, now
            if min(idle, now - still_since) >= STILL_SECONDS:
                return
            if min(idle, now - began) >= RESTLESS_SECONDS:
                return
            await asyncio.sleep(_POLL_SECONDS)
        self._traffic.give_up()
        self._raise_fault()

    async def _activity(self) -> tuple[list[int], bool]:
        """How often each frame has changed, and whether any has more to do."""
        frames = filter(loaded, self._page.frames)
        try:
            states = [await frame.evaluate("__signoff.activity()") for frame in frames]
        except Error as error:
            if self._page.is_closed() or "crashed" in error.message:
                raise
            return [], True  # A frame is between two documents.
        return [changes for changes, _ in states], any(busy for _, busy in states)

    def _raise_fault(self) -> None:
        if self._traffic.fault:
            raise self._traffic.fault

    async def _screenshot(self, session: CDPSession) -> str | None:
        """From the top, and as much as fits."""
        height = min(await self._page.evaluate(_TO_TOP), MAX_SCREENSHOT_HEIGHT)
        for tall, scale in ((height, 0.75), (HEIGHT, 0.5)):
            clip = {"x": 0, "y": 0, "width": WIDTH, "height": max(tall, HEIGHT), "scale": scale}
            options = {"format": "webp", "quality": 60, "captureBeyondViewport": tall > HEIGHT}
            shot = await session.send("Page.captureScreenshot", {**options, "clip": clip})
            if len(shot["data"]) * 3 / 4 <= MAX_SCREENSHOT_BYTES:
                return str(shot["data"])
        return None
