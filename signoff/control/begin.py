"""Claiming a run: a new one, a tick's, or one that was left unfinished."""

from collections import deque
from contextlib import suppress
from datetime import date, datetime
from itertools import takewhile

from signoff.control import schedules
from signoff.control.flow_runs import CANCELLED, wish_for_tick
from signoff.control.prefect_api import NoAnswer
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.ledger import leases, lifecycle, outbox
from signoff.ledger.leases import Lease
from signoff.ledger.lifecycle import Transition
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import ticks_after

# After an outage, no more skipped ticks than this get a row each.
MAX_SKIPPED = 1000


class NotStarted(Exception):
    """This flow run has no work to do, and why."""


def begin(
    workspace: Workspace,
    lease: Lease,
    name: str,
    tick: datetime | None,
    dry_run: bool,
    as_of: date | None = None,
) -> RunRecord:
    """Whichever late tick comes first runs the newest."""
    dated = Plan.load(workspace, name, sending=False).dated(as_of) if as_of else {}
    run = Run(deployment=name, mode=Mode.DRY if dry_run else Mode.LIVE, **dated, **lease.claim)
    if tick is None:
        return workspace.ledger.start(run)
    due = deque([tick], maxlen=MAX_SKIPPED + 1)
    # A broken file is reported once the run exists.
    with suppress(UserError):
        if not dry_run and (schedule := Plan.load(workspace, name).deployment.schedule):
            due.extend(takewhile(now().__ge__, ticks_after(schedule, tick)))
    run.tick = due.pop()
    if unwanted := _why_unwanted(workspace, name, run.tick):
        run = lifecycle.skipped_tick(name, run.tick, unwanted)
    if not (claimed := lifecycle.claim_tick(workspace.ledger, run, missed=due)):
        raise NotStarted("Another run has this tick. For a new report, use Quick run.")
    if unwanted:
        raise NotStarted(f"Run {claimed.id}. {unwanted}")
    return claimed


def take_over(workspace: Workspace, lease: Lease, run: RunRecord) -> bool:
    """False if the run is finished."""
    while can_resume(workspace, row := run.row):
        if lifecycle.take_over(run, row, lease):
            leases.forget(row.lease, workspace.state)
            return True
    return False


def can_resume(workspace: Workspace, run: Run) -> bool:
    """False for a finished run. Raises `UserError` for one that is not ours to take."""
    if run.mode is Mode.EVAL:
        raise UserError(f"Run {run.id} is a trial of an eval.", "Run `signoff eval` again.")
    alive = leases.is_alive(run, workspace.state)
    if alive and run.status is Status.RUNNING:
        host, process, _ = str(run.lease).rsplit(":", 2)
        raise UserError(
            f"Run {run.id} is still running, in process {process} on {host}.",
            f"Wait for it, or stop that process. `signoff show {run.id}` shows how far it is.",
        )
    if run.status in Transition.RESUME.sources:
        return True
    # A finished run may still have parts to send, or a process that died while wrapping up.
    unsent = outbox.waiting(workspace.ledger, OutboxPart.run_id == run.id)
    return not alive and bool(unsent or run.lease)


def _why_unwanted(workspace: Workspace, name: str, tick: datetime) -> str | None:
    """Prefect may start a tick before it hears of a pause, or again after it was cancelled."""
    if schedules.ticks_are_paused(workspace, name):
        return "Its schedule was paused."
    with suppress(NoAnswer):
        if wish_for_tick(workspace, name, tick) == "cancel":
            return CANCELLED
    return None
