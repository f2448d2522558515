"""The one path that a cron tick, Quick run, the bot and `signoff run` all take."""

from typing import Any

from prefect import State, flow
from prefect.states import Completed

from flows.loop import revise_until_done
from signoff.core.clock import now
from signoff.core.errors import Waiting
from signoff.core.outcome import Mode, Result, Status
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tasks.deliver import deliver, escalate, skip
from tasks.job import Job, new_run
from tasks.step import discreet
from tasks.wrap_up import wrap_up


@flow(name="produce", flow_run_name="{name}", persist_result=False)
@discreet
def produce(name: str, run_id: str | None = None, dry_run: bool = False) -> State[Any]:
    """Deliver a report that passed its rubric, or hand it to a person.

    With `run_id`, go on from that run's last saved step.
    """
    plan = Plan.load(Workspace(), name)
    plan.check_ready(sending=not dry_run)
    ledger = plan.workspace.ledger
    mode = Mode.DRY if dry_run else Mode.LIVE
    run = ledger.find(run_id) if run_id else ledger.start(new_run(plan, mode=mode))
    with Job(plan, run) as job:
        status = _carry_out(job)
        run.update(status=status, ended_at=now())
        wrap_up(job)
    return Completed(name=status.title(), data=run.id)


def _carry_out(job: Job) -> Status:
    try:
        result = revise_until_done(job)
    except Waiting as waiting:
        job.run.update(reason=str(waiting))
        return Status.WAITING
    if result is None:
        return skip(job)
    if result is Result.SATISFIED or job.run.row.decided_by:
        return deliver(job)
    return escalate(job)
