"""One process's time with a run: however it ends, the ledger says so and the owner hears."""

import logging
import multiprocessing
import os
import signal
import time
from contextlib import ExitStack, suppress
from threading import current_thread, main_thread
from types import TracebackType
from typing import Self

from prefect import get_run_logger
from prefect.exceptions import Pause, TerminationSignal
from prefect.runtime import flow_run
from sqlmodel import col

from signoff.control.alert import alert, ping
from signoff.control.flow_runs import wish_for
from signoff.control.take_up import take_up
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Result, Status
from signoff.core.secrets import describe, redact
from signoff.core.text import digest
from signoff.delivery import wording
from signoff.ledger import lifecycle
from signoff.ledger.database import LedgerFault
from signoff.ledger.leases import Lease
from signoff.ledger.lifecycle import Transition
from signoff.ledger.record import LeaseLost, RunRecord
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff.run")
# Progress also goes to the flow run's page in Prefect's UI.
log.setLevel(logging.INFO)

_TURN_POLL_SECONDS = 0.25


class _Cancelled(BaseException):
    """Its flow run was cancelled, and no signal has reached this process."""


class RunSession:
    def __init__(self, workspace: Workspace, lease: Lease, run: RunRecord) -> None:
        # What stopped the run, if that was not a bound of the loop.
        self.error = ""
        self._workspace = workspace
        self._lease = lease
        self._heartbeat_url: str | None = None
        # Entered before the run is held, so that it ends after the lease has let go.
        self._ignoring_signals = lease.enter_context(ExitStack())
        self.run = lease.hold(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, traceback: TracebackType | None
    ) -> bool:
        stopped = isinstance(error, KeyboardInterrupt | TerminationSignal | _Cancelled)
        with suppress(LeaseLost):
            if stopped:
                self._ignore_more_signals()
                _die_with_parent()
                self._interrupted()
            elif isinstance(error, Pause):
                lifecycle.end(self.run, Transition.PAUSE, lifecycle.PAUSED)
            elif isinstance(error, Exception) and not isinstance(error, LeaseLost):
                self._failed(error)
        if error and not isinstance(error, Exception):
            return stopped
        row = self.run.row
        if self._heartbeat_url and row.mode is Mode.LIVE and row.status is not Status.WAITING:
            ping(self._heartbeat_url)
        return True

    def begin(self) -> RunContext:
        """Wait for the deployment's turn, then read its files."""
        self.run.attach(flow_run.id)
        log.info("Run %s of %s.", self.run.id, self.run.row.deployment)
        if self.run.row.status is Status.RUNNING:
            self._wait_for_turn()
        plan = self._read_files()
        if self.run.row.status is Status.RUNNING:
            take_up(plan, self.run)
        plan.check_ready(sending=self.run.row.mode is Mode.LIVE)
        return RunContext.for_run(plan, self.run)

    def before_sending(self) -> RunContext:
        """Whatever says "do not send" may have been said while the writer worked."""
        self.heed()
        return RunContext.for_run(self._read_files(), self.run)

    def heed(self) -> None:
        """Stop here if the run was cancelled or paused in Prefect's UI, or was taken over."""
        wish = wish_for(self._workspace, flow_run.id)
        if wish == "cancel":
            raise _Cancelled
        if wish == "pause":
            raise Pause
        self.run.confirm()

    def _read_files(self) -> Plan:
        self._workspace.follow_renames()
        row = self.run.row
        plan = Plan.load(self._workspace, row.deployment, sending=row.mode is Mode.LIVE)
        self._workspace.keep_copy(plan.name)
        self._heartbeat_url = plan.deployment.heartbeat_url
        return plan

    def _wait_for_turn(self) -> None:
        row = self.run.row
        if not (ahead := self._lease.take_turn(row.deployment)):
            return
        log.info("Waiting for run %s to end.", ahead)
        fresh = row.round == 1 and self.run.gathered() is None
        while self._lease.take_turn(row.deployment):
            # Runs that are slower than their schedule must not pile up.
            if fresh and row.tick and self._has_later_tick(row):
                lifecycle.end(self.run, Transition.SKIP, lifecycle.MISSED)
                raise LeaseLost
            time.sleep(_TURN_POLL_SECONDS)
        if fresh:
            self.run.note(started_at=now())

    def _has_later_tick(self, row: Run) -> bool:
        later = (Run.deployment == row.deployment, col(Run.tick) > row.tick)
        return bool(self._workspace.ledger.runs(*later, limit=1))

    def _ignore_more_signals(self) -> None:
        """The terminal, `serve` and Prefect's runner each send one. None may cut the save short."""
        for number in (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ():
            before = signal.signal(number, lambda *_: None)
            self._ignoring_signals.callback(signal.signal, number, before)

    def _interrupted(self) -> None:
        # `serve` restarts what it interrupted, and must not so undo a pause.
        if wish_for(self._workspace, flow_run.id) == "pause":
            lifecycle.end(self.run, Transition.PAUSE, lifecycle.PAUSED)
            return
        row = self.run.row
        reason = (row.reason if row.result else "") or lifecycle.STOPPED
        result = row.result or Result.INTERRUPTED
        lifecycle.end(self.run, Transition.INTERRUPT, reason, result=result)

    def _failed(self, error: Exception) -> None:
        # What goes wrong in a process that has been replaced is nobody's concern.
        with suppress(LedgerFault):
            self.run.confirm()
        row, expected = self.run.row, isinstance(error, UserError)
        self.error = redact(str(error)) if expected else f"Unexpected error. {describe(error)}"
        if not expected:
            # Prefect's log of the flow run keeps the traceback.
            get_run_logger().error("%s", self.error, exc_info=error)
        if row.status is not Status.RUNNING:
            self._tell(row, f"ended as {row.status}, and then failed", "show")
            return
        transition, result = _after_error(row, expected)
        # The alert comes first: nothing would look again at a run that died as a finished one.
        self._tell(row, "was not sent", "retry" if transition is Transition.ESCALATE else "resume")
        lifecycle.end(self.run, transition, self.error, result=result, owner_told=True)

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


def _after_error(run: Run, expected: bool) -> tuple[Transition, Result | None]:
    """Work that was paid for stays resumable; a report that passed is never lost."""
    if run.result is Result.SATISFIED or run.decided_by:
        return Transition.FAIL_TO_SEND, run.result
    if expected and run.cost_usd and not run.result:
        return Transition.INTERRUPT, Result.INTERRUPTED
    return Transition.ESCALATE, run.result or Result.FAILED
