"""The runner asks for work again and again, and each real answer costs Prefect a write."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path

from signoff.serving.retry_locked import App, AsgiEvent, Receive, Send

# A tick starts at most this late.
QUIET_SECONDS = 10
# A run that has ended frees its place a moment after it says so.
LIVELY_SECONDS = 3
# A file in the server's folder. It is touched at each edit, so `serve` need not keep asking.
EDITED = "prefect-edited"

_ASKS_FOR_WORK = "/get_scheduled_flow_runs"
_MAKES_WORK = ("/create_flow_run", "/set_state", "/resume", "/schedule")
_EDITS = ("/deployments/", "/schedules", "/pause_deployment", "/resume_deployment", "/bulk_delete")


class LongPoll:
    """ASGI middleware that holds the runner's question until there may be something to do."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._stirred = asyncio.Event()
        self._lively_until = self._next_look = 0.0

    async def __call__(self, scope: AsgiEvent, receive: Receive, send: Send) -> None:
        path, now = scope.get("path", ""), time.monotonic()
        if path.endswith(_ASKS_FOR_WORK):
            if self._lively_until < now < self._next_look:
                await self._hold(self._next_look - now, send)
                return
            self._next_look = now + QUIET_SECONDS
        await self._app(scope, receive, send)
        method = scope.get("method")
        if method in ("PATCH", "DELETE") or (method == "POST" and path.endswith(_EDITS)):
            with suppress(OSError):  # On a full disk, the edit is seen at the next look.
                Path(EDITED).touch()
        if path.endswith(_MAKES_WORK):
            self._lively_until = time.monotonic() + LIVELY_SECONDS
            self._stirred.set()

    async def _hold(self, seconds: float, send: Send) -> None:
        """The question names the time at which it was asked, so it gets no runs and asks anew."""
        self._stirred.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stirred.wait(), seconds)
        headers = [(b"content-type", b"application/json")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": b"[]"})
