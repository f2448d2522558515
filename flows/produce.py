"""The one path that a cron tick, Quick run, the bot and `signoff run` all take."""

from typing import Any

from prefect import State, flow
from prefect.states import Completed
from pydantic import AwareDatetime

from signoff.control.begin import begin, take_over
from signoff.core.errors import Waiting
from signoff.core.outcome import Result, Status
from signoff.flows.loop import revise_until_done
from signoff.ledger import questions
from signoff.ledger.leases import Lease
from signoff.tasks.artifacts import publish
from signoff.tasks.chain import followers
from signoff.tasks.context import RunContext
from signoff.tasks.deliver import ask, deliver, escalate, hold, skip
from signoff.tasks.flow_run import due_tick, end_state, run_name
from signoff.tasks.session import RunSession
from signoff.tasks.step import redacting_errors
from signoff.tasks.wrap_up import wrap_up
from signoff.workspace.folder import Workspace


# Each deployment supplies `name`. Were it required, Quick run would open a form.
@flow(name="produce", flow_run_name=run_name, persist_result=False)
@redacting_errors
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
    with Lease(workspace.ledger, workspace.state) as owner:
        if run_id:
            run = workspace.ledger.find(run_id)
            if not take_over(workspace, owner, run):
                return end_state(run.row)
        elif begun := begin(workspace, owner, name, tick or due_tick(), dry_run):
            run = begun
        else:
            return Completed(name="Skipped", message="Another run has this tick.")
        with RunSession(workspace, owner, run) as session, session.context() as context:
            if run.row.status is Status.RUNNING:
                session.end(_carry_out(context, session))
                publish(run)
            else:
                owners = context.deployment.escalate
                context.outbox.flush(context.deployment.deliver + owners, owners=owners)
            wrap_up(context)
            following = followers(context)
    for follower, its_run in following:
        if produce(follower, its_run, return_state=True).is_cancelled():
            break
    return end_state(run.row, session.error)


def _carry_out(context: RunContext, session: RunSession) -> Status:
    try:
        result = revise_until_done(context)
    except Waiting as waiting:
        context.run.update(reason=str(waiting))
        return ask(context) if questions.pending(context.run) else Status.WAITING
    session.confirm()
    if result is None:
        return skip(context)
    if context.run.row.decided_by:
        return deliver(context)
    if result is not Result.SATISFIED:
        return escalate(context)
    return hold(context) if context.deployment.approval == "required" else deliver(context)
