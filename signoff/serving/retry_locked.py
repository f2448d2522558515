"""Prefect answers 503 while its SQLite is locked, and its UI does not ask again. So we do."""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

AsgiEvent = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[AsgiEvent]]
Send = Callable[[AsgiEvent], Awaitable[None]]
App = Callable[[AsgiEvent, Receive, Send], Awaitable[None]]

_PAUSES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1, 1, 2)


class RetryWhileLocked:
    """ASGI middleware that replays a request which got a 503."""

    def __init__(self, app: App) -> None:
        self._app = app

    async def __call__(self, scope: AsgiEvent, receive: Receive, send: Send) -> None:
        heard: list[AsgiEvent] = []
        for pause in _PAUSES if scope["type"] == "http" else ():
            if await self._answered(scope, _replaying(heard, receive), send):
                return
            await asyncio.sleep(pause)
        await self._app(scope, _replaying(heard, receive) if heard else receive, send)

    async def _answered(self, scope: AsgiEvent, receive: Receive, send: Send) -> bool:
        locked = False

        async def unless_locked(message: AsgiEvent) -> None:
            nonlocal locked
            locked = locked or message.get("status") == 503
            if not locked:
                await send(message)

        try:
            await self._app(dict(scope), receive, unless_locked)
        except Exception:
            # Starlette raises an error again after it has answered for it.
            if not locked:
                raise
        return not locked


def _replaying(heard: list[AsgiEvent], receive: Receive) -> Receive:
    earlier = iter(list(heard))

    async def again() -> AsgiEvent:
        if (message := next(earlier, None)) is None:
            heard.append(message := await receive())
        return message

    return again
