"""Whether a report that is ready may go now. It is asked just before each sending."""

from sqlmodel import col

from signoff.control.alert import owner_channels
from signoff.control.schedules import paused_by_hand, ticks_are_paused
from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.delivery.outbox import Outbox
from signoff.delivery.wording import AWAITS_APPROVAL
from signoff.ledger import outbox
from signoff.ledger.later_tries import newer_runs
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

# A run in any other status sends its report itself, if it ever does.
_SENT_OR_TRIED = (Status.UNDELIVERED, Status.DELIVERED)


def why_held(plan: Plan, run: Run) -> str | None:
    """Why a report that passed must wait for its owner. None if it need not."""
    if run.decided_by:
        return None
    if plan.deployment.approval == "required":
        return AWAITS_APPROVAL
    if is_stopped_by_pause(plan, run):
        what = "schedule" if run.tick else "deployment"
        return f"It passed its rubric, and is held because its {what} has been paused."
    if run.later_tries and any(
        newer.status in _SENT_OR_TRIED for newer in newer_runs(plan.workspace.ledger, run)
    ):
        return "It passed its rubric after an outage, and is held because a newer report was sent."
    return None


def is_stopped_by_pause(plan: Plan, run: Run) -> bool:
    """A Retry or run-now works while paused, since a person asked. A later try of it does not."""
    if run.round > 1 and not run.later_tries:
        return False
    if run.tick:
        return ticks_are_paused(plan.workspace, plan.name)
    return bool(run.follows or run.later_tries) and paused_by_hand(plan.workspace, plan.name)


def flush(workspace: Workspace, name: str) -> list[str]:
    """Send what waits in a deployment's outbox and may go. Returns what stopped it."""
    owners, ledger = owner_channels(workspace, name), workspace.ledger
    box = Outbox(ledger, workspace.settings, name)
    # Each kind goes only to its own list, since a chat may have moved from one to the other.
    problems = box.flush(owners, owners, ~col(OutboxPart.for_readers))
    try:
        plan = Plan.load(workspace, name)
    except UserError as mistake:
        # Nothing says who the readers are now, so what is theirs goes on waiting.
        return [*problems, str(mistake)]
    unsent = outbox.waiting(ledger, OutboxPart.deployment == name, col(OutboxPart.for_readers))
    runs = ledger.runs(col(Run.id).in_({part.run_id for part in unsent}))
    cleared = col(OutboxPart.run_id).in_([run.id for run in runs if _may_send(plan, run)])
    return problems + box.flush(plan.deployment.deliver, (), col(OutboxPart.for_readers), cleared)


def _may_send(plan: Plan, run: Run) -> bool:
    if run.status is Status.SKIPPED:
        return not is_stopped_by_pause(plan, run)
    return run.status in _SENT_OR_TRIED and not why_held(plan, run)
