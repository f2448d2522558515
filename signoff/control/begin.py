"""Becoming the owner of a run: a new one, a tick's, or one that was left unfinished."""

from collections import deque
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Result, Status
from signoff.ledger import leases, outbox
from signoff.ledger.claims import claim_tick
from signoff.ledger.leases import Lease
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.ticks import ticks_after

# After an outage, no more skipped ticks than this get a row each.
MAX_SKIPPED = 1000
_UNFINISHED = (Status.RUNNING, Status.INTERRUPTED, Status.WAITING, Status.UNDELIVERED)


def begin(
    workspace: Workspace, owner: Lease, name: str, tick: datetime | None, dry_run: bool
) -> RunRecord | None:
    """None if another run has the tick. Whichever late tick comes first runs the newest."""
    run = Run(deployment=name, mode=Mode.DRY if dry_run else Mode.LIVE, **owner.claim)
    if tick is None:
        return workspace.ledger.start(run)
    due = deque([tick], maxlen=MAX_SKIPPED + 1)
    # A broken file is reported once the run exists.
    with suppress(UserError):
        if schedule := Plan.load(workspace, name).deployment.schedule:
            due.extend(takewhile(now().__ge__, ticks_after(schedule, tick)))
    run.tick = due.pop()
    return claim_tick(workspace.ledger, run, missed=due)


def take_over(workspace: Workspace, owner: Lease, run: RunRecord) -> RunRecord | None:
    """None if the run is finished."""
    while can_resume(workspace, row := run.row):
        values = owner.claim
        if row.status in _UNFINISHED:
            values |= {"status": Status.RUNNING, "ended_at": None}
        if row.status in _UNFINISHED and row.result in (None, Result.INTERRUPTED):
            values |= {"result": None, "reason": ""}
        if run.update(Run.owner == row.owner, Run.status == row.status, **values):
            leases.forget(row.owner, workspace.state)
            return run
    return None


def can_resume(workspace: Workspace, run: Run) -> bool:
    """False for a finished run. Raises `UserError` for one that is not ours to take."""
    if run.mode is Mode.EVAL:
        raise UserError(f"Run {run.id} is a trial of an eval.", "Run `signoff eval` again.")
    alive = leases.is_alive(run, workspace.state)
    if alive and run.status is Status.RUNNING:
        host, process, _ = str(run.owner).rsplit(":", 2)
        raise UserError(
            f"Run {run.id} is still running, in process {process} on {host}.",
            f"Wait for it, or stop that process. `signoff show {run.id}` shows how far it is.",
        )
    if run.status in _UNFINISHED:
        return True
    # A finished run may still have parts to send, or an owner that died while wrapping up.
    unsent = outbox.waiting(workspace.ledger, OutboxPart.run_id == run.id)
    return not alive and bool(unsent or run.owner)
