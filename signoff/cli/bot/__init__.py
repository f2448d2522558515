"""The Telegram bot. It keeps nothing in memory: the ledger and the buttons hold all its state."""

import asyncio

from signoff.workspace.folder import Workspace


async def poll(workspace: Workspace, stop: asyncio.Event) -> None:
    """Answer Telegram until `stop` is set, waiting out outages.

    Returns at once if there is no token, and raises `UserError` if Telegram rejects it.
    """
    if not workspace.settings.telegram_bot_token:
        return
    from signoff.cli.bot.polling import answer_until

    await answer_until(workspace, stop)
