"""The one path that a cron tick, Quick run, the bot and `signoff run` all take."""

from typing import Any

from prefect import State, flow
from prefect.states import Completed
from pydantic import AwareDatetime

from flows.loop import revise_until_done
from flows.states import due_tick, end_state, run_name
from signoff.core.errors import Waiting
from signoff.core.outcome import Result, Status
from signoff.ledger import questions
from signoff.ledger.ownership import Owner
from signoff.workspace.folder import Workspace
from tasks.artifacts import publish
from tasks.begin import begin, take_over
from tasks.chain import followers
from tasks.deliver import ask, deliver, escalate, hold, skip
from tasks.job import Job
from tasks.shift import Shift
from tasks.step import discreet
from tasks.wrap_up import wrap_up


# Each deployment supplies `name`. Were it required, Quick run would open a form.
@flow(name="produce", flow_run_name=run_name, persist_result=False)
@discreet
def produce(
    name: str = "",
    run_id: str | None = None,
    dry_run: bool = False,
    tick: AwareDatetime | None = None,
) -> State[Any]:
    """Deliver a report that passed its rubric, or hand it to a person.

    With `run_id`, go on from that run's last saved step. With `tick`, make up for a lost one.
    """
    workspace, following = Workspace(), []
    with Owner(workspace.ledger, workspace.state) as owner:
        if run_id:
            run = workspace.ledger.find(run_id)
            if not take_over(workspace, owner, run):
                return end_state(run.row)
        elif begun := begin(workspace, owner, name, tick or due_tick(), dry_run):
            run = begun
        else:
            return Completed(name="Skipped", message="Another run has this tick.")
        with Shift(workspace, owner, run) as shift, shift.job() as job:
            if run.row.status is Status.RUNNING:
                shift.end(_carry_out(job, shift))
                publish(run)
            else:
                owners = job.deployment.escalate
                job.outbox.flush(job.deployment.deliver + owners, owners=owners)
            wrap_up(job)
            following = followers(job)
    for follower, its_run in following:
        if produce(follower, its_run, return_state=True).is_cancelled():
            break
    return end_state(run.row, shift.error)


def _carry_out(job: Job, shift: Shift) -> Status:
    try:
        result = revise_until_done(job)
    except Waiting as waiting:
        job.run.update(reason=str(waiting))
        return ask(job) if questions.pending(job.run) else Status.WAITING
    shift.confirm()
    if result is None:
        return skip(job)
    if job.run.row.decided_by:
        return deliver(job)
    if result is not Result.SATISFIED:
        return escalate(job)
    return hold(job) if job.deployment.approval == "required" else deliver(job)
