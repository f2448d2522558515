"""One process of the product. The fork server imports this once, and starts no thread."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import wraps
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.exceptions import Pause
from prefect.flow_engine import run_flow

from benchmarks.faults.scenario import Kill, Point
from benchmarks.faults.stand_ins import hang_warning
from signoff.claude import client, retries
from signoff.cli.main import main
from signoff.control import recovery
from signoff.core.clock import now
from signoff.delivery import channel, sender
from signoff.delivery.telegram import TelegramChat
from signoff.flows.produce import produce
from signoff.flows.upkeep import upkeep_with
from signoff.ledger import leases
from signoff.ledger.store import Ledger
from signoff.workspace.folder import Workspace

# Lines of `KIND VALUE` that a process leaves for the benchmark.
TRACE = "trace.txt"
LOG = "output.log"
_TIMEOUT_SECONDS = 2.0


def live(command: list[str], root: Path, environment: dict[str, str], kill: Kill | None) -> None:
    """Run `signoff COMMAND`, or `upkeep`, or the flow as Prefect and upkeep start it."""
    os.chdir(root)
    os.environ.update(environment, SIGNOFF_WORKSPACE=str(root))
    with Path(LOG).open("a") as log:
        print("$", *command, file=log, flush=True)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    _shorten_waits()
    _after(client.Claude, "ask", lambda reply: _trace("heard", reply.message["id"]))
    if kill and Workspace().ledger.runs():
        _arm(kill)
    elif kill:
        # Before its row exists, there is no run to lose.
        _after(Ledger, "start", lambda run: _arm(kill))
    match command:
        case ["upkeep"]:
            _upkeep()
        case ["tick"]:
            with suppress(Pause):
                produce("brief", tick=now(), return_state=True)
        case ["produce", *arguments]:
            with suppress(Pause):
                produce(*arguments, return_state=True)
        case ["again", flow_run_id]:
            with get_client(sync_client=True) as prefect:
                flow_run = prefect.read_flow_run(UUID(flow_run_id))
            run_flow(produce, flow_run=flow_run, return_type="state")
        case _:
            with suppress(SystemExit):
                main(command)


def _upkeep() -> None:
    """One look, as `serve` takes every few seconds."""
    recovery.launch = lambda workspace, name, run_id: _trace("launch", run_id)
    if due := recovery.due_repairs(Workspace(), []):
        _trace("repairs", len(due))
        upkeep_with(due)


def _shorten_waits() -> None:
    retries.FIRST_WAIT_SECONDS, retries.PATIENT_TRIES = 0.01, 0
    sender.RETRY_WAITS = (0.01, 0.02)
    recovery.LOOK_AGAIN = recovery._FIRST_RESEND = recovery._SLOWEST_RESEND = timedelta(0)
    leases.SILENCE = recovery.SETTLE = recovery._START_TIME = timedelta(0)
    _shorten_timeout(client.Claude, "_stream", client, "SILENCE_SECONDS", "model")
    _shorten_timeout(TelegramChat, "send", channel, "SEND_SECONDS", "Telegram")


def _shorten_timeout(owner: type, name: str, module: object, constant: str, service: str) -> None:
    """Only when a hang is coming, since a busy machine can make a sound answer this late."""
    usual = getattr(module, constant)

    def choose() -> None:
        hangs = hang_warning(Path(), service).exists()
        setattr(module, constant, _TIMEOUT_SECONDS if hangs else usual)

    _before(owner, name, choose)


def _arm(kill: Kill) -> None:
    """For the points that no stand-in can see."""
    visits = count(1)

    def reach(*_: object) -> None:
        if next(visits) == kill.at:
            _die()

    write = Ledger.write

    @contextmanager
    def write_and_reach(*args: Any, **kwargs: Any) -> Iterator[Any]:
        with write(*args, **kwargs) as session:
            yield session
        reach()

    match kill.point:
        case Point.REPLY:
            _after(client.Claude, "ask", reach)
        case Point.BETWEEN_PARTS:
            _before(TelegramChat, "send", reach)
        case Point.COMMIT:
            Ledger.write = write_and_reach
        case Point.INSTANT:
            at = time.process_time() + kill.at / 1000
            Thread(target=_die_at, args=(at,), daemon=True).start()


def _before(owner: type, name: str, hook: Callable[[], None]) -> None:
    method = getattr(owner, name)

    @wraps(method)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        hook()
        return method(*args, **kwargs)

    setattr(owner, name, hooked)


def _after(owner: type, name: str, hook: Callable[[Any], None]) -> None:
    method = getattr(owner, name)

    @wraps(method)
    def hooked(*args: Any, **kwargs: Any) -> Any:
        hook(result := method(*args, **kwargs))
        return result

    setattr(owner, name, hooked)


def _die_at(cpu_seconds: float) -> None:
    while (left := cpu_seconds - time.process_time()) > 0:
        time.sleep(max(left / 2, 0.001))
    _die()


def _die() -> None:
    os.kill(os.getpid(), signal.SIGKILL)


def _trace(kind: str, value: object) -> None:
    with Path(TRACE).open("a") as trace:
        trace.write(f"{kind} {value}\n")
