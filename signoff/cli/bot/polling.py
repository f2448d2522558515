"""The bot's life: starting through outages, and stopping in good time."""

import asyncio
import logging
from contextlib import suppress

from telegram.error import Conflict, InvalidToken, TelegramError
from telegram.ext import ApplicationBuilder

from signoff.cli.bot.chats import UPDATES
from signoff.cli.bot.commands import MENU
from signoff.cli.bot.handlers import App, Handlers
from signoff.core.errors import UserError
from signoff.core.secrets import describe
from signoff.delivery.channel import SEND_SECONDS
from signoff.delivery.telegram_api import base_url, new_request
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.bot")

POLL_SECONDS = 25
RECONNECT_SECONDS = 5.0
STOP_SECONDS = 4


async def answer_until(workspace: Workspace, stop: asyncio.Event) -> None:
    app = _build(workspace)
    starting, stopped = asyncio.create_task(_start(app)), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([starting, stopped], return_when=asyncio.FIRST_COMPLETED)
        if starting.done():
            starting.result()
            await stopped
    finally:
        starting.cancel()
        stopped.cancel()
        await asyncio.wait([starting, stopped])
        await _shut_down(app)


def _build(workspace: Workspace) -> App:
    app = (
        ApplicationBuilder()
        .token(workspace.settings.require("TELEGRAM_BOT_TOKEN"))
        .base_url(base_url(workspace.settings))
        .base_file_url(f"{workspace.settings.telegram_api_url.rstrip('/')}/file/bot")
        .request(new_request(SEND_SECONDS))
        .get_updates_request(new_request(SEND_SECONDS))
        .job_queue(None)
        .build()
    )
    Handlers(workspace).add_to(app)
    return app


async def _start(app: App) -> None:
    assert app.updater
    troubles = _Troubles()
    while not app.updater.running:
        try:
            await app.bot.initialize()
            await app.initialize()
            await app.updater.start_polling(
                timeout=POLL_SECONDS,
                allowed_updates=UPDATES,
                error_callback=troubles.tell,
            )
        except InvalidToken:
            # Its text holds the token.
            fix = "Copy it again from @BotFather."
            raise UserError("Telegram does not accept TELEGRAM_BOT_TOKEN.", fix) from None
        except TelegramError as error:
            troubles.tell(error)
            await asyncio.sleep(RECONNECT_SECONDS)
    await app.start()
    log.info("@%s is answering on Telegram.", app.bot.username)
    with suppress(TelegramError):  # The menu is a convenience.
        await app.bot.set_my_commands(list(MENU.items()))


async def _shut_down(app: App) -> None:
    # Each step has its own limit, since the first asks Telegram, which may be hanging.
    if app.updater and app.updater.running:
        with suppress(TimeoutError):
            await asyncio.wait_for(app.updater.stop(), STOP_SECONDS / 2)
    if app.running:
        with suppress(TimeoutError):
            await asyncio.wait_for(app.stop(), STOP_SECONDS / 2)
    await app.shutdown()
    await app.bot.shutdown()


class _Troubles:
    """An outage is logged once, not at each try."""

    def __init__(self) -> None:
        self._last = ""

    def tell(self, error: TelegramError) -> None:
        text = f"The bot cannot reach Telegram, and keeps trying. {describe(error)}"
        if isinstance(error, Conflict):
            text = "Another program is polling with this bot's token. Stop one of them."
        if text != self._last:
            log.warning(text)
        self._last = text
