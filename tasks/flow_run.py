"""How a run looks to Prefect: what started it, its name and its end."""

import time
from datetime import UTC, datetime
from typing import Any

from prefect import State
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from signoff.core.outcome import Result, Status
from signoff.ledger.leases import is_alive
from signoff.ledger.record import RunRecord
from signoff.ledger.review import next_step
from signoff.workspace.folder import Workspace

_LEAVE_POLL_SECONDS = 0.5


def due_tick() -> datetime | None:
    """The time for which the scheduler made this flow run. None for run-now."""
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    if not run or not run.auto_scheduled or not run.expected_start_time:
        return None
    return datetime.fromtimestamp(run.expected_start_time.timestamp(), UTC)


def run_name() -> str:
    given = flow_run.parameters
    if given.get("run_id"):
        return f"{given['name']} run {given['run_id']}"
    ticked = given.get("tick") or due_tick()
    cause = "dry run" if given.get("dry_run") else "tick" if ticked else "run now"
    return f"{given['name']} {cause} {flow_run.scheduled_start_time:%Y-%m-%d %H:%M} UTC"


def earlier_try(workspace: Workspace) -> RunRecord | None:
    """The run of this flow run, if Retry or Resume in the UI has started it a second time."""
    run = workspace.ledger.of_flow_run(flow_run.id)
    # A pause that is resumed at once finds the first process still on its way out.
    while run and (row := run.row).flow_run_id == flow_run.id and is_alive(row, workspace.state):
        time.sleep(_LEAVE_POLL_SECONDS)
    return run


def end_state(record: RunRecord, error: str = "", *, already: bool = False) -> State[Any]:
    """Named for the run's status. A draft that the gate stopped is no failure; a fault is."""
    run = record.row
    name, message = run.status.title(), f"Run {run.id}. {error or run.reason}".strip()
    if already:
        _, advice = next_step(record, with_reason=False)
        message += f" It had already ended, so nothing was done. {advice}"
    broke = run.status is Status.ESCALATED and run.result is Result.FAILED
    if error or broke or run.status is Status.UNDELIVERED:
        return Failed(name=name, message=message)
    if run.status is Status.INTERRUPTED:
        return Cancelled(name=name, message=message)
    if run.status is Status.RUNNING:
        name = "TakenOver"
    return Completed(name=name, message=message, data=run.id)
