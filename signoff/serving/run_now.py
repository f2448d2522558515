"""Calling the flow in this process, for the command and for the Python API."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from uuid import UUID

from sqlmodel import col

from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.core.secrets import describe
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.serving.environment import use_prefect
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

_ABANDON_SECONDS = 3


def run_now(
    workspace: Workspace,
    name: str,
    record: RunRecord | None = None,
    *,
    dry_run: bool = False,
    as_of: date | None = None,
    caller: str | None = None,
) -> tuple[RunRecord, Plan]:
    """Start a run, or go on with `record`. With a `caller`, as a subflow of that flow run."""
    plan = Plan.load(workspace, name, sending=not dry_run)
    plan.check_ready(sending=not dry_run)
    if as_of:
        plan.dated(as_of)
    use_prefect(workspace)
    from prefect.exceptions import Pause

    from signoff.flows.produce import produce

    try:
        with _inside(caller) if caller else nullcontext():
            state = produce(
                name, record.id if record else None, dry_run, as_of=as_of, return_state=True
            )
    except Pause:
        return record or workspace.ledger.find(
            workspace.ledger.runs(Run.deployment == name, col(Run.paused))[0].id
        ), plan
    except Exception as error:
        workspace.check_storage()
        raise UserError(
            f"Prefect failed: {describe(error)}",
            "`signoff runs` shows whether the run began, and `signoff resume` goes on with it.",
        ) from None
    run = workspace.ledger.of_flow_run(str(state.state_details.flow_run_id)) or record
    # Such a run could not even save what went wrong.
    if not run or (state.is_failed() and run.row.status is Status.RUNNING):
        cause = state.data if isinstance(state.data, UserError) else state.message
        raise UserError(str(cause or "The run did not begin."))
    return run, plan


def leave_in_time(run: Run) -> None:
    """The judge works in a pool's threads, and a request of its may hang for minutes."""
    asking = any(thread.name.startswith("ThreadPoolExecutor") for thread in threading.enumerate())
    if run.status is Status.INTERRUPTED and asking:
        timer = threading.Timer(_ABANDON_SECONDS, os._exit, [1])
        timer.daemon = True
        # Unlike `atexit`, this comes before Python waits for its threads.
        threading._register_atexit(timer.start)  # type: ignore[attr-defined]


@contextmanager
def _inside(flow_run_id: str) -> Iterator[None]:
    """The context of a flow run in another process, without the user's code being loaded here."""
    from prefect import get_client
    from prefect.context import FlowRunContext
    from prefect.results import ResultStore
    from prefect.task_runners import ThreadPoolTaskRunner

    with (
        get_client(sync_client=True) as client,
        FlowRunContext(
            flow_run=client.read_flow_run(UUID(flow_run_id)),
            client=client,
            task_runner=ThreadPoolTaskRunner(),
            result_store=ResultStore(),
            detached=True,
        ),
    ):
        yield
