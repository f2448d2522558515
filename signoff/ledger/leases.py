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
from signoff.ledger.database import Database
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Note, Run

HEARTBEAT_SECONDS = 10
# An owner on another machine that has been silent for this long is dead.
SILENCE = timedelta(minutes=2)


class Lease(ExitStack):
    """Shows that it is alive by a file lock, which dies with its process, and by a heartbeat."""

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
        """The values that make a run this owner's."""
        return {"owner": self.name, "heartbeat_at": now()}

    def keep(self, run: RunRecord) -> None:
        """Beat for a run that was claimed, and let go of it on leaving."""
        self.callback(self.update, run, owner=None, heartbeat_at=None)
        self.callback(self._done.set)
        Thread(target=self._beat, args=(run,), daemon=True).start()

    def update(self, run: RunRecord, **values: Any) -> bool:
        """Change a run, unless this owner was given up for dead and another took over."""
        return run.update(Run.owner == self.name, **values)

    def take_turn(self, run: RunRecord) -> str | None:
        """Become the deployment's one active run, or return the id of the run that is."""
        scope = f"deployment:{run.row.deployment}"
        with self._database.write(lock=f"turn:{scope}") as session:
            turn = session.get(Note, (scope, "turn"))
            if turn and turn.value["owner"] != self.name:
                same = (Run.id == turn.value["run"], Run.owner == turn.value["owner"])
                active = session.exec(select(Run).where(*same)).first()
                if active and is_alive(active, self._state):
                    return active.id
            session.merge(Note(scope=scope, key="turn", value={"run": run.id, "owner": self.name}))
        return None

    def _beat(self, run: RunRecord) -> None:
        beat = update(Run).where(col(Run.id) == run.id, col(Run.owner) == self.name)
        while not self._done.wait(HEARTBEAT_SECONDS):
            # The database may be back for the next beat.
            with suppress(SQLAlchemyError), self._database.write() as session:
                session.exec(beat.values(heartbeat_at=now()))


def is_alive(run: Run, state: Path) -> bool:
    """Whether a process is working on the run. Certain on this disk; else its heartbeat tells."""
    if not run.owner:
        return False
    if (folder := _folder(state, run.owner)).is_dir():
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


def forget(owner: str | None, state: Path) -> None:
    """Remove what a dead owner left on this disk, once its run has passed to another."""
    if owner:
        shutil.rmtree(_folder(state, owner), ignore_errors=True)


def _folder(state: Path, owner: str) -> Path:
    return state / "owners" / f"owner-{owner.rpartition(':')[2]}"
