"""How a run looks to Prefect: what started it, its name and its end."""

from datetime import UTC, datetime
from typing import Any

from prefect import State
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed

from signoff.core.outcome import Status
from signoff.ledger.tables import Run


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


def end_state(run: Run, error: str = "") -> State[Any]:
    """Named for the run's status. Only an error is a failure: an escalation is the gate at work."""
    name, message = run.status.title(), f"Run {run.id}. {error or run.reason}".strip()
    if error:
        return Failed(name=name, message=message)
    if run.status is Status.INTERRUPTED:
        return Cancelled(name=name, message=message)
    if run.status is Status.RUNNING:
        name = "TakenOver"
    return Completed(name=name, message=message, data=run.id)
