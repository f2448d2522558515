import socket
from contextlib import suppress

import click
import uvicorn

from signoff.cli.output import say
from signoff.cli.receiver import receiver
from signoff.core.errors import UserError
from signoff.workspace.folder import Workspace


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port", default=8787, type=click.IntRange(0, 65535), show_default=True, help="Its port."
)
def webhook(host: str, port: int) -> None:
    """Receive Managed Agents webhooks, so that a run holds no process while the agent works.

    Put it behind a public HTTPS address, and register that in the Anthropic Console.
    """
    app = receiver(Workspace())
    try:
        listener = socket.create_server((host, port))
    except OSError as error:
        cause = f"Cannot listen on {host}:{port}: {error.strerror}."
        raise UserError(cause, "Choose another with --port.") from None
    say(f"Listening for webhooks on http://{host}:{listener.getsockname()[1]}")
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
