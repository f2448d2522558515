"""Calling the flow in this process, for the command and for the Python API."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import date
from typing import Any
from uuid import UUID

from sqlmodel import col

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.core.secrets import describe
from signoff.core.text import digest
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.serving.environment import use_prefect
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

log = logging.getLogger("signoff")

_ABANDON_SECONDS = 3


def run_now(
    workspace: Workspace,
    name: str,
    record: RunRecord | None = None,
    *,
    dry_run: bool = False,
    as_of: date | None = None,
    caller: str | None = None,
    occasion: str | None = None,
) -> tuple[RunRecord, Plan]:
    """Start a run, or go on with `record`. With a `caller`, as a subflow of that flow run.

    However often it is called for one `occasion`, the readers get one report.
    """
    plan = Plan.load(workspace, name, sending=not dry_run)
    plan.check_ready(sending=not dry_run)
    dated = plan.dated(as_of) if as_of else {}
    use_prefect(workspace)
    if occasion:
        record = _run_for(occasion, workspace.ledger, deployment=name, **dated)
        if record.row.paused:
            return record, plan
    from prefect.exceptions import Pause

    from signoff.flows.produce import produce

    try:
        with _inside(caller) if caller else nullcontext():
            state = produce(
                name, record.id if record else None, dry_run, as_of=as_of, return_state=True
            )
    except Pause:
        paused = workspace.ledger.runs(Run.deployment == name, col(Run.paused))
        return record or workspace.ledger.find(paused[0].id), plan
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


def _run_for(occasion: str, ledger: Ledger, **fields: Any) -> RunRecord:
    """One that was escalated or skipped has sent nothing, so a retry may do better."""
    run_id = digest(occasion)[:12]
    earlier = ledger.runs(Run.id == run_id)
    if earlier and earlier[0].status in (Status.ESCALATED, Status.SKIPPED):
        return _run_for(run_id, ledger, **fields)
    if earlier:
        log.warning("This flow run has already begun run %s, so it begins no other.", run_id)
    ledger.add_once(Run(id=run_id, heartbeat_at=now(), **fields))
    return ledger.find(run_id)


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
