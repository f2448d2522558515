"""The one Chromium of this process, which has no network of its own.

It starts with the first page, and stops when the fetchers that used it have closed. If this
process is killed, Playwright's driver and Chromium each end as their pipe closes.
"""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from threading import Lock, Thread
from typing import Any, TypeVar

import psutil
from playwright.async_api import Browser, Error, Playwright, async_playwright

from signoff.sources.browser.installed import NoBrowser, find_chromium
from signoff.sources.fetcher import Fetcher

T = TypeVar("T")

# More would only slow each other, while their time limits run.
MAX_TABS = min(8, 3 * (os.cpu_count() or 1))
MAX_START_SECONDS = 60
MAX_PAGE_MEGABYTES = 1500

_MEMORY_POLL_SECONDS = 0.25

# A request that `Traffic` does not answer has nowhere to go.
NO_NETWORK = (
    # No name resolves, and no address either.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    # Every connection needs a proxy that does not exist.
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    # WebRTC would send UDP past both. Chrome and its headless shell name the switch differently.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Chromium heeds one such list, so this one repeats what matters of Playwright's.
_FEATURES_OFF = (
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("DestroyProfileOnBrowserClose", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable"),
    *("AimEnabled", "LensOverlay", "MediaRouter", "OptimizationHints", "PaintHolding", "Translate"),
    # Each window's unseen address bar would cost more than its page.
    *("InitialWebUI", "PreloadTopChromeWebUI", "WebUIReloadButton", "WebUIOmniboxPopup"),
    *("WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "SpareRendererForSitePerProcess"),
)
_SWITCHES = (
    f"--disable-features={','.join(_FEATURES_OFF)}",
    # Frames share their page's process, so that one session sees all its requests.
    "--disable-site-isolation-trials",
    "--disable-gpu",
)
# The rest of the environment holds our secrets.
_PASSED_ON = ("PATH", "HOME", "LANG", "TMPDIR", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")


class Chromium:
    """Playwright belongs to one event loop, so threads hand their work to it."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._driver: Playwright | None = None
        self._browser: Browser | None = None
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._loop = asyncio.new_event_loop()
        self._thread = Thread(target=self._loop.run_forever, name="chromium", daemon=True)
        self._thread.start()

    def run(self, work: Callable[[Browser], Awaitable[T]]) -> T:
        async def in_turn() -> T:
            async with self._tabs:
                return await work(await self._started())

        return self._wait_for(in_turn())

    def close(self) -> None:
        self._wait_for(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    async def _started(self) -> Browser:
        """Started afresh if a page has brought it down."""
        async with self._starting:
            if not (self._browser and self._browser.is_connected()):
                self._driver = self._driver or await async_playwright().start()
                self._browser = await self._launch(self._driver)
                self._capping = asyncio.create_task(_cap_memory(self._browser))
            return self._browser

    async def _launch(self, driver: Playwright) -> Browser:
        try:
            return await driver.chromium.launch(
                executable_path=self._program,
                args=[*NO_NETWORK, *_SWITCHES],
                ignore_default_args=["--disable-popup-blocking"],
                env={name: os.environ[name] for name in _PASSED_ON if name in os.environ},
                # Chromium refuses to use its sandbox as root.
                chromium_sandbox=os.geteuid() != 0,
                timeout=MAX_START_SECONDS * 1000,
            )
        except Error as error:
            mend = f"run `{self._program} --headless --dump-dom about:blank` to see why"
            if "sandboxing failed" in error.message:
                mend = "it needs its sandbox, as from `apt-get install chromium-sandbox`"
            raise NoBrowser(f"the browser did not start: {mend}") from None

    async def _stop(self) -> None:
        if self._driver:
            # The driver closes its browser as it stops. Ctrl-C may have stopped it already.
            with suppress(Exception):
                await self._driver.stop()
        # No thread may be left waiting for a loop that has stopped.
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)


async def _cap_memory(browser: Browser) -> None:
    """Ends the process of a page that takes too much. The other pages go on."""
    with suppress(Error):  # The browser has closed.
        session = await browser.new_browser_cdp_session()
        while True:
            await asyncio.sleep(_MEMORY_POLL_SECONDS)
            listed = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
            for pid in (one["id"] for one in listed if one["type"] == "renderer"):
                with suppress(psutil.Error):
                    process = psutil.Process(pid)
                    too_large = process.memory_info().rss > MAX_PAGE_MEGABYTES * 1e6
                    # A packaged Chromium may number its processes in a space of its own.
                    if too_large and psutil.Process() in process.parents():
                        process.kill()


_lock = Lock()
_users: dict[Fetcher, Chromium] = {}


def chromium_for(fetcher: Fetcher) -> Chromium:
    """Raises `NoBrowser`."""
    with _lock:
        if fetcher not in _users:
            running = next(iter(_users.values()), None)
            _users[fetcher] = running or Chromium(find_chromium(fetcher.settings))
            fetcher.on_close.callback(_leave, fetcher)
        return _users[fetcher]


def _leave(fetcher: Fetcher) -> None:
    with _lock:
        chromium = _users.pop(fetcher)
        if not _users:
            chromium.close()
