import asyncio
import logging
import signal
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

import click
import psutil
from filelock import FileLock, Timeout

from signoff.cli.output import json_option, print_json, print_table, say, show_progress
from signoff.control import discovery
from signoff.control.prefect_api import PrefectApi
from signoff.control.schedules import paused, upcoming
from signoff.core.errors import UserError
from signoff.core.secrets import describe, without_password
from signoff.serving import environment
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import local

if TYPE_CHECKING:
    from signoff.serving.deployment_sync import DeploymentSync

log = logging.getLogger("signoff.serve")


@click.command()
@click.option(
    "--host",
    type=click.Choice(["127.0.0.1", "0.0.0.0"]),
    default="127.0.0.1",
    show_default=True,
    help="Where the Prefect UI listens. 0.0.0.0 is for a container, whose loopback is its own.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=4200,
    show_default=True,
    help="For the Prefect UI; 0 picks a free one. Unused with PREFECT_API_URL.",
)
@json_option
def serve(host: str, port: int, as_json: bool) -> None:
    """Run every schedule in deployments/, the Prefect UI, upkeep and the bot, until stopped."""
    workspace = Workspace()
    workspace.check_storage()
    show_progress()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        _be_the_only_one(workspace, cleanup)
        cleanup.callback(_leave_no_process)
        server = None
        if not (api := discovery.named_server()):
            say("Starting Prefect's server.", "dim", aside=True)
            server, api = environment.start_server(workspace, host, port, embedded=False)
            cleanup.callback(server.stop)
            (workspace.state / discovery.SERVED_AT).write_text(api.url)
        environment.connect(workspace, api, server)
        cleanup.callback(environment.flush_prefect)
        from signoff.learning.learner import in_the_background
        from signoff.serving.runner import Serving

        cleanup.enter_context(in_the_background(workspace))
        ready = partial(_announce, workspace, api, as_json)
        asyncio.run(Serving(workspace, api, server).run(ready, partial(_bot, workspace)))
    say("Stopped.", "dim", aside=True)


def _be_the_only_one(workspace: Workspace, cleanup: ExitStack) -> None:
    try:
        cleanup.enter_context(FileLock(workspace.state / discovery.SERVE_LOCK, timeout=1))
    except Timeout:
        raise UserError(
            "`signoff serve` is already running in this workspace.",
            "It follows changes to deployments/ by itself. Stop it before you start another.",
        ) from None
    (workspace.state / discovery.SERVED_AT).unlink(missing_ok=True)


def _leave_no_process() -> None:
    """Such as the tracker that `multiprocessing` starts, which would outlive us by a moment."""
    for child in (children := psutil.Process().children()):
        with suppress(psutil.Error):
            child.kill()
    psutil.wait_procs(children, timeout=1)


async def _bot(workspace: Workspace, stop: asyncio.Event) -> None:
    """The schedules go on whatever becomes of the bot."""
    if workspace.settings.telegram_bot_token:
        try:
            from signoff.cli.bot import poll

            await poll(workspace, stop)
        except Exception as error:
            cause = error if isinstance(error, UserError) else describe(error)
            log.warning("The bot has stopped. %s", cause)


def _announce(workspace: Workspace, api: PrefectApi, as_json: bool, sync: "DeploymentSync") -> None:
    address = without_password(api.url.rstrip("/").removesuffix("/api"))
    plans = list(sync.plans.values())
    sync.changed = lambda plan: log.info("%s is served. Next run: %s.", plan.name, _when(plan))
    if as_json:
        ticks = {plan.name: (tick := upcoming(plan)) and tick.isoformat() for plan in plans}
        print_json({"ui": address, "next_runs": ticks, "broken": sync.broken})
        return
    say(f"Prefect UI: {address}", "bold")
    if api.password:
        file = workspace.state / discovery.PASSWORD
        generated = file.exists() and file.read_text().strip() == api.password
        say(f"Its password is in {file if generated else 'PREFECT_API_AUTH_STRING'}.")
    print_table(["deployment", "next run"], [(plan.name, _when(plan)) for plan in plans])
    say("Serving. Ctrl-C stops.", "dim")


def _when(plan: Plan) -> str:
    if tick := upcoming(plan):
        return local(plan.deployment.schedule, tick)
    if paused(plan):
        return f"paused; `signoff unpause {plan.name}` starts it"
    return f"after {plan.deployment.after}" if plan.deployment.after else "when asked"
