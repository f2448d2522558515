"""Which Prefect server to use. Prefect reads these settings on import, so this comes first."""

import atexit
import gc
import os
import sys
from contextlib import chdir, suppress
from importlib import import_module

from signoff.control.discovery import EMBEDDED, find_server, named_server, server_password
from signoff.control.prefect_api import NoAnswer, PrefectApi
from signoff.core.errors import UserError
from signoff.serving.server import LOOPBACK, OwnServer
from signoff.workspace.folder import Workspace

_START_SECONDS = 300


def use_prefect(workspace: Workspace) -> None:
    """Use PREFECT_API_URL, else the server that `serve` started, else an embedded one."""
    workspace.check_storage()
    if api := named_server() or _answering(find_server(workspace)):
        connect(workspace, api)
    else:
        server, api = start_server(workspace, embedded=True)
        os.environ[EMBEDDED] = api.url
        atexit.register(server.stop)
        connect(workspace, api, server)
    atexit.register(flush_prefect)


def start_server(
    workspace: Workspace, host: str = LOOPBACK, port: int = 0, *, embedded: bool
) -> tuple[OwnServer, PrefectApi]:
    _configure(workspace)
    password = server_password(workspace)
    server = OwnServer(workspace.state, password, host, port, embedded=embedded)
    return server, PrefectApi(server.api_url, password)


def connect(workspace: Workspace, api: PrefectApi, server: OwnServer | None = None) -> None:
    """Point Prefect at a server, and load the flows while one of our own starts up."""
    os.environ["PREFECT_API_URL"] = api.url
    if api.password:
        os.environ["PREFECT_API_AUTH_STRING"] = api.password
    if not server:
        api.check()
    load_flows(workspace)
    if server:
        if server.embedded:
            # Most runs will need the SDK, and until the server is up there is time to spare.
            import_module("signoff.claude.client")
        try:
            api.check(_START_SECONDS)
        except NoAnswer:
            raise UserError("Prefect's server did not start.", f"See {server.log}.") from None


def flush_prefect() -> None:
    """Send the logs and events that are queued, which must happen before the server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all(timeout=2)
    EventsWorker.drain_all(timeout=2)


def load_flows(workspace: Workspace) -> None:
    """Before any other import of Prefect, so that it has our settings. It needs no server."""
    _configure(workspace)
    if "signoff.flows.produce" in sys.modules:
        return
    # Python's last search for garbage would take half a second, in a process that is ending.
    atexit.register(gc.freeze)
    # Prefect would read the .env in the current folder again, and only as UTF-8.
    with chdir(workspace.state):
        import_module("signoff.flows.produce")


def _answering(api: PrefectApi | None) -> PrefectApi | None:
    """`serve` may be stopping, or may have been given a password that this shell lacks."""
    with suppress(NoAnswer):
        if api:
            api.check()
        return api
    return None


def _configure(workspace: Workspace) -> None:
    os.environ["SIGNOFF_WORKSPACE"] = str(workspace.root)
    defaults = {
        "PREFECT_HOME": str(workspace.state / "prefect"),
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
        "PREFECT_LOGGING_EXTRA_LOGGERS": "signoff.run",
        "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    }
    for name, value in defaults.items():
        os.environ.setdefault(name, value)
