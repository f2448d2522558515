"""The one path that a cron tick, Quick run, the bot and `signoff run` all take."""

from datetime import date, datetime
from typing import Any

from prefect import State, flow
from prefect.states import Completed
from pydantic import AwareDatetime

from signoff.control import sending
from signoff.control.begin import NotStarted, begin, take_over
from signoff.control.chain import followers
from signoff.control.wrap_up import wrap_up
from signoff.core.errors import UserError, Waiting
from signoff.core.outcome import Mode, Result, Status
from signoff.flows.loop import revise_until_done
from signoff.ledger import lifecycle
from signoff.ledger.leases import Lease
from signoff.ledger.record import RunRecord
from signoff.tasks.artifacts import publish
from signoff.tasks.context import RunContext
from signoff.tasks.deliver import deliver, escalate, hold, skip, wait
from signoff.tasks.flow_run import due_tick, earlier_try, end_state, run_name
from signoff.tasks.session import RunSession
from signoff.tasks.step import redacting_errors
from signoff.workspace.folder import Workspace


# Each deployment supplies `name`. Were it required, Quick run would open a form.
@flow(name="produce", flow_run_name=run_name, persist_result=False)
@redacting_errors
def produce(
    name: str = "",
    run_id: str | None = None,
    dry_run: bool = False,
    tick: AwareDatetime | None = None,
    as_of: date | None = None,
) -> State[Any]:
    """Deliver a report that passed its rubric, or hand it to a person.

    Args:
        name: The deployment's name. Leave it as it is.
        run_id: The id of a run to go on with, from its last saved step. Leave empty for a new run.
        dry_run: Write and grade, but send and remember nothing. Model calls still cost money.
        tick: A scheduled time whose run was lost, to make up for it. Leave empty to run now.
        as_of: Report on the last complete period before this day. Leave empty for today.
    """
    workspace, following = Workspace(), []
    with Lease(workspace.ledger, workspace.state) as lease:
        try:
            run, claimed = _claim(workspace, lease, name, run_id, dry_run, tick, as_of)
        except NotStarted as why:
            return Completed(name="Skipped", message=str(why))
        if not claimed:
            return end_state(run, already=True)
        with RunSession(workspace, lease, run) as session:
            with session.begin() as context:
                if run.row.status is Status.RUNNING:
                    context = _carry_out(context, session)
                    publish(run)
                else:
                    sending.flush(workspace, context.plan.name)
            wrap_up(context.plan, run, context.outbox)
            following = followers(context.plan, run)
    _run_in_turn(following)
    return end_state(run, session.error)


def _run_in_turn(following: list[RunRecord]) -> None:
    """Stopping one stops the rest, which upkeep would otherwise take for deserted and send."""
    stopped = False
    for run in following:
        # While it waited, upkeep may have started it, and a person may have stopped it there.
        if (row := run.row).status is not Status.RUNNING or row.lease:
            continue
        if stopped:
            lifecycle.give_up(run, row, lifecycle.STOPPED)
        else:
            stopped = produce(row.deployment, run.id, return_state=True).is_cancelled()


def _claim(
    workspace: Workspace,
    lease: Lease,
    name: str,
    run_id: str | None,
    dry_run: bool,
    tick: datetime | None,
    as_of: date | None,
) -> tuple[RunRecord, bool]:
    """The run, and False if it has already ended."""
    if not (run := workspace.ledger.find(run_id) if run_id else earlier_try(workspace)):
        # A rehearsal of a tick leaves that tick to its real run.
        tick = (None if dry_run else tick) or due_tick()
        return begin(workspace, lease, name, tick, dry_run, as_of), True
    if dry_run and run.row.mode is Mode.LIVE:
        raise UserError(
            f"Run {run.id} is live, so it cannot go on as a dry run. Nothing was sent.",
            "Leave out `run_id` for a dry run, or `dry_run` to go on with this one.",
        )
    return run, take_over(workspace, lease, run)


def _carry_out(context: RunContext, session: RunSession) -> RunContext:
    """Returns the context that it ended in, which is built from the files as they are by then."""
    try:
        result = revise_until_done(context, session.heed)
    except Waiting as waiting:
        wait(context := session.before_sending(), str(waiting))
        return context
    context, row = session.before_sending(), session.run.row
    if result is None:
        skip(context)
    elif result is not Result.SATISFIED and not row.decided_by:
        escalate(context)
    elif reason := sending.why_held(context.plan, row):
        hold(context, reason)
    else:
        deliver(context)
    return context
