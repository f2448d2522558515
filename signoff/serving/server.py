"""A Prefect server that cannot outlive the process that started it."""

import asyncio
import gc
import os
import socket
import subprocess
import sys
import time
from pathlib import Path
from threading import Thread
from typing import Any

from signoff.core.errors import UserError
from signoff.serving.long_poll import EDITED, LongPoll
from signoff.serving.retry_locked import RetryWhileLocked

LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 3
_UNHURRIED = (
    *("LATE_RUNS", "PAUSE_EXPIRATIONS", "REPOSSESSOR", "CLEANUP_RECONCILER", "FOREMAN"),
    *("CANCELLATION_CLEANUP", "SCHEDULER_RECENT_DEPLOYMENTS"),
)


class OwnServer:
    def __init__(self, state: Path, password: str, host: str, port: int, *, embedded: bool) -> None:
        """Returns at once. Requests wait in the socket's queue until the server is up."""
        self.embedded = embedded
        self.log = state / "prefect.log"
        with _listen(host, port) as listener, self.log.open("ab") as log:
            self.origin = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
            self.api_url = f"{self.origin}/api"
            settings = {
                "PREFECT_SERVER_API_AUTH_STRING": password,
                "PREFECT_API_AUTH_STRING": password,
                "PREFECT_API_URL": self.api_url,
                "PREFECT_SERVER_UI_API_URL": "/api",
                "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": self.origin,
                "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
                "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
                "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "20",
                # Housekeeping that nothing waits for, which would keep an idle server busy.
                **{f"PREFECT_SERVER_SERVICES_{name}_LOOP_SECONDS": "60" for name in _UNHURRIED},
                "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
                "PREFECT_UI_STATIC_DIRECTORY": str(state / "prefect-ui"),
            }
            arguments = [str(listener.fileno()), "embedded" if embedded else "full"]
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *arguments],
                env=os.environ | settings,
                cwd=state,
                pass_fds=[listener.fileno()],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # Ctrl-C is for the runs first, which need the server while they stop.
                start_new_session=True,
            )

    @property
    def last_edit(self) -> int:
        """When a deployment was last changed through this server."""
        edited = self.log.with_name(EDITED)
        return edited.stat().st_mtime_ns if edited.exists() else 0

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), backlog=512)
    except OSError as error:
        raise UserError(
            f"Port {port} cannot be used: {os.strerror(error.errno or 0)}.",
            "Choose another with --port, or set PREFECT_API_URL to use a server that is running.",
        ) from None


def _serve(descriptor: int, embedded: bool) -> None:
    def leave_with_parent() -> None:
        # The pipe closes however the parent ends, even by kill -9.
        os.read(sys.stdin.fileno(), 1)
        for server in running:
            server.should_exit = True
            time.sleep(_STOP_SECONDS)
        os._exit(0)

    running: list[Any] = []
    Thread(target=leave_with_parent, daemon=True).start()

    gc.disable()  # Nearly all that start-up makes lives on.
    import uvicorn
    from filelock import FileLock
    from prefect.server.api.server import create_app
    from prefect.server.database import provide_database_interface
    from prefect.settings import get_current_settings

    # Migrations that start together corrupt one another.
    with FileLock(get_current_settings().home / "migration.lock"):
        asyncio.run(provide_database_interface().create_db())
    app = create_app(ephemeral=embedded, final=True)
    config = uvicorn.Config(
        LongPoll(RetryWhileLocked(app)), log_level="warning", timeout_graceful_shutdown=1
    )
    gc.freeze()
    gc.enable()
    running.append(uvicorn.Server(config))
    running[0].run([socket.socket(fileno=descriptor)])
    os._exit(0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]), embedded=sys.argv[2] == "embedded")
