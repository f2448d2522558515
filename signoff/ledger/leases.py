"""Which process works on a run, whether it is alive, and whose turn it is."""

import os
import shutil
import socket
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path
from secrets import token_hex
from threading import Event, Thread
from typing import Any, Self

from filelock import FileLock, Timeout
from sqlalchemy.exc import SQLAlchemyError
from sqlmodel import col, select, update

from signoff.core.clock import now
from signoff.ledger import deployments
from signoff.ledger.database import Database, LedgerFault
from signoff.ledger.record import LeaseLost, RunRecord
from signoff.ledger.tables import Run

HEARTBEAT_SECONDS = 10
# A process on another machine that has been silent for this long is dead.
SILENCE = timedelta(minutes=2)


class Lease(ExitStack):
    """One process's hold on a run, shown by a file lock that dies with it, and by a heartbeat."""

    def __init__(self, database: Database, state: Path) -> None:
        super().__init__()
        self.name = f"{socket.gethostname()}:{os.getpid()}:{token_hex(8)}"
        self._database = database
        self._state = state
        self._done = Event()

    def __enter__(self) -> Self:
        folder = _folder(self._state, self.name)
        folder.mkdir(parents=True)
        self.callback(shutil.rmtree, folder, ignore_errors=True)
        self.enter_context(FileLock(folder / "lock"))
        return self

    @property
    def claim(self) -> dict[str, Any]:
        """The values that make a run this lease's."""
        return {"lease": self.name, "heartbeat_at": now()}

    def hold(self, run: RunRecord) -> RunRecord:
        """Beat for a run that was claimed, and let go of it on leaving. Returns it fenced."""
        held = RunRecord(self._database, run.id, self.name)
        self.callback(self._release, held)
        self.callback(self._done.set)
        Thread(target=self._beat, args=(held,), daemon=True).start()
        return held

    def take_turn(self, deployment: str) -> str | None:
        """Become the deployment's one active run, or return the id of the run that is."""
        with deployments.changing(self._database, deployment) as state:
            if state.turn not in (None, self.name):
                its = select(Run).where(Run.deployment == deployment, Run.lease == state.turn)
                with self._database.read() as session:
                    active = session.exec(its).first()
                if active and is_alive(active, self._state):
                    return active.id
            state.turn = self.name
        return None

    def _release(self, run: RunRecord) -> None:
        free = update(Run).where(col(Run.id) == run.id).values(lease=None, heartbeat_at=None)
        with suppress(LeaseLost, LedgerFault), run.write() as session:
            session.exec(free)

    def _beat(self, run: RunRecord) -> None:
        while not self._done.wait(HEARTBEAT_SECONDS):
            # The database may be back for the next beat.
            with suppress(SQLAlchemyError, LedgerFault, LeaseLost):
                run.confirm()


def is_alive(run: Run, state: Path) -> bool:
    """Whether a process is working on the run. Certain on this disk; else its heartbeat tells."""
    if not run.lease:
        return False
    if (folder := _folder(state, run.lease)).is_dir():
        return is_locked(folder / "lock")
    return run.heartbeat_at is not None and now() - run.heartbeat_at < SILENCE


def is_locked(path: Path) -> bool:
    # Those who only look take turns, or one would mistake another for the holder.
    with FileLock(path.with_suffix(".probe")):
        try:
            with FileLock(path, blocking=False):
                return False
        except Timeout:
            return True


def forget(lease: str | None, state: Path) -> None:
    """Remove what a dead process left on this disk, once its run has passed to another."""
    if lease:
        shutil.rmtree(_folder(state, lease), ignore_errors=True)


def _folder(state: Path, lease: str) -> Path:
    """Its name stays as released, so that a process that died before an upgrade is known dead."""
    return state / "owners" / f"owner-{lease.rpartition(':')[2]}"
