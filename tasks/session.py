"""One process's time with a run: however it ends, the ledger says so and the owner hears."""

import logging
import multiprocessing
import os
import signal
import time
from contextlib import ExitStack
from threading import current_thread, main_thread
from types import TracebackType
from typing import Any, Self

from prefect import get_run_logger
from prefect.exceptions import TerminationSignal
from prefect.runtime import flow_run
from sqlmodel import col

from signoff.control.alert import alert, ping, remember_owner
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Result, Status
from signoff.core.secrets import describe, redact
from signoff.core.text import digest
from signoff.delivery import wording
from signoff.ledger.claims import MISSED
from signoff.ledger.leases import Lease
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext, new_run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.run")
# Progress also goes to the flow run's page in Prefect's UI.
log.setLevel(logging.INFO)

_TURN_POLL_SECONDS = 0.25


class StoodDown(Exception):
    """The run is no longer this process's to work on."""


class RunSession:
    def __init__(self, workspace: Workspace, owner: Lease, run: RunRecord) -> None:
        self.run = run
        # What stopped the run, if that was not a bound of the loop.
        self.error = ""
        self._workspace = workspace
        self._owner = owner
        self._heartbeat_url: str | None = None
        # Entered before the run is kept, so that it ends after the owner has let go.
        self._deafness = owner.enter_context(ExitStack())

    def __enter__(self) -> Self:
        self._owner.keep(self.run)
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        if isinstance(error, KeyboardInterrupt | TerminationSignal):
            self._ignore_more_signals()
            _die_with_parent()
            self._interrupted()
            return True
        if error and not isinstance(error, Exception):
            return False
        if isinstance(error, Exception) and not isinstance(error, StoodDown):
            self._failed(error)
        row = self.run.row
        if self._heartbeat_url and row.mode is Mode.LIVE and row.status is not Status.WAITING:
            ping(self._heartbeat_url)
        return True

    def context(self) -> RunContext:
        """Wait for the deployment's turn, then read its files."""
        self.run.update(flow_run_id=flow_run.id)
        log.info("Run %s of %s.", self.run.id, self.run.row.deployment)
        if self.run.row.status is Status.RUNNING:
            self._wait_for_turn()
        row = self.run.row
        plan = Plan.load(self._workspace, row.deployment)
        remember_owner(plan)
        self._heartbeat_url = plan.deployment.heartbeat_url
        if not row.rubric_hash:
            self.run.update(**new_run(plan).model_dump(exclude_unset=True))
        plan.check_ready(sending=row.mode is Mode.LIVE)
        return RunContext(plan, self.run)

    def confirm(self) -> None:
        """Stop here if this process was silent for so long that another took the run over."""
        self._save(heartbeat_at=now())

    def end(self, status: Status) -> None:
        # Upkeep's patience may have gone on earlier deaths, and sending this later will need it.
        fresh_start = {"rescues": 0} if status is Status.UNDELIVERED else {}
        self._save(status=status, ended_at=now(), **fresh_start)

    def _save(self, **values: Any) -> None:
        if not self._owner.update(self.run, **values):
            raise StoodDown

    def _wait_for_turn(self) -> None:
        row = self.run.row
        if not (ahead := self._owner.take_turn(self.run)):
            return
        log.info("Waiting for run %s to end.", ahead)
        fresh = self.run.gathered() is None
        while self._owner.take_turn(self.run):
            # Runs that are slower than their schedule must not pile up.
            if fresh and row.tick and self._has_later_tick(row):
                self._save(status=Status.SKIPPED, reason=MISSED, ended_at=now())
                raise StoodDown
            time.sleep(_TURN_POLL_SECONDS)
        if fresh:
            self._save(started_at=now())

    def _has_later_tick(self, row: Run) -> bool:
        later = (Run.deployment == row.deployment, col(Run.tick) > row.tick)
        return bool(self._workspace.ledger.runs(*later, limit=1))

    def _ignore_more_signals(self) -> None:
        """The terminal, `serve` and Prefect's runner each send one. None may cut the save short."""
        for number in (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ():
            before = signal.signal(number, lambda *_: None)
            self._deafness.callback(signal.signal, number, before)

    def _interrupted(self) -> None:
        if (row := self.run.row).status is Status.RUNNING:
            stopped = {"result": Result.INTERRUPTED, "reason": "It was stopped from outside."}
            values = {} if row.result else stopped
            self._owner.update(self.run, status=Status.INTERRUPTED, ended_at=now(), **values)

    def _failed(self, error: Exception) -> None:
        row, expected = self.run.row, isinstance(error, UserError)
        self.error = redact(str(error)) if expected else f"Unexpected error. {describe(error)}"
        if not expected:
            # Prefect's log of the flow run keeps the traceback.
            get_run_logger().error("%s", self.error, exc_info=error)
        if row.status is not Status.RUNNING:
            self._tell(row, f"ended as {row.status}, and then failed", "show")
        elif self._owner.update(self.run, heartbeat_at=now()):
            status, result = _after_error(row, expected)
            # The alert comes first: nothing would look again at a run that died as a finished one.
            self._tell(row, "was not sent", "retry" if status is Status.ESCALATED else "resume")
            if status is Status.INTERRUPTED:
                self.run.notes.set("told-interrupted", True)
            values = {"status": status, "result": result, "reason": self.error, "ended_at": now()}
            self._owner.update(self.run, **values)

    def _tell(self, row: Run, headline: str, command: str) -> None:
        if row.mode is Mode.LIVE:
            key = f"{row.id}:error:{row.round}:{digest(self.error)}"
            advice = f"Next: signoff {command} {row.id}"
            lines = [f"{row.deployment} {headline}.", self.error, advice]
            draft = wording.as_file(row, self.run.best()) if row.status is Status.RUNNING else ()
            alert(self._workspace, row.deployment, key, *lines, run_id=row.id, files=draft)


def _die_with_parent() -> None:
    """Prefect stops a run whose `serve` was killed. Nobody chose that, so upkeep must rescue it."""
    if (parent := multiprocessing.parent_process()) and not parent.is_alive():
        os._exit(1)


def _after_error(run: Run, expected: bool) -> tuple[Status, Result | None]:
    """Work that was paid for stays resumable; a report that passed is never lost."""
    if run.result is Result.SATISFIED or run.decided_by:
        return Status.UNDELIVERED, run.result
    if expected and run.cost_usd and not run.result:
        return Status.INTERRUPTED, Result.INTERRUPTED
    return Status.ESCALATED, run.result or Result.FAILED
