import asyncio
import signal

import click

from signoff.cli.bot import poll
from signoff.cli.output import show_progress
from signoff.learning.learner import in_the_background
from signoff.workspace.folder import Workspace


@click.command()
def bot() -> None:
    """Answer Telegram's buttons and commands, without serving the schedules.

    `signoff serve` already does this, and Telegram allows one poller for each token.
    """
    workspace = Workspace()
    workspace.settings.require("TELEGRAM_BOT_TOKEN")
    show_progress()
    with in_the_background(workspace):
        asyncio.run(_until_signalled(workspace))


async def _until_signalled(workspace: Workspace) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await poll(workspace, stop)
