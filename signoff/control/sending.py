"""Whether a report that is ready may go now. It is asked just before each sending."""

from sqlmodel import col

from signoff.control.alert import owner_channels
from signoff.control.schedules import paused_by_hand
from signoff.core.errors import UserError
from signoff.core.outcome import Result, Status
from signoff.delivery.outbox import Outbox
from signoff.delivery.wording import AWAITS_APPROVAL
from signoff.ledger import outbox
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

# A run in any other status sends its report itself, if it ever does.
_SENT_OR_TRIED = (Status.UNDELIVERED, Status.DELIVERED, Status.SKIPPED)


def why_held(plan: Plan, run: Run) -> str | None:
    """Why a report that passed must wait for its owner. None if it need not."""
    if run.decided_by:
        return None
    if plan.deployment.approval == "required":
        return AWAITS_APPROVAL
    if is_paused_tick(plan, run):
        return "It passed its rubric, and is held because its schedule has been paused."
    return None


def is_paused_tick(plan: Plan, run: Run) -> bool:
    """A Retry, like run-now, is asked for by a person, and works while paused."""
    return bool(run.tick) and run.round == 1 and paused_by_hand(plan.workspace, plan.name)


def flush(workspace: Workspace, name: str) -> list[str]:
    """Send what waits in a deployment's outbox and may go. Returns what stopped it."""
    owners, ledger = owner_channels(workspace, name), workspace.ledger
    box = Outbox(ledger, workspace.settings, name)
    try:
        plan = Plan.load(workspace, name)
    except UserError as mistake:
        # Nothing says who the readers are now, so what is theirs goes on waiting.
        return [*box.flush(owners, owners, ~col(OutboxPart.for_readers)), str(mistake)]
    unsent = outbox.waiting(ledger, OutboxPart.deployment == name, col(OutboxPart.for_readers))
    runs = ledger.runs(col(Run.id).in_({part.run_id for part in unsent}))
    withheld = [run.id for run in runs if not _may_send(plan, run)]
    wanted = ~(col(OutboxPart.for_readers) & col(OutboxPart.run_id).in_(withheld))
    return box.flush(plan.deployment.deliver + owners, owners, wanted)


def _may_send(plan: Plan, run: Run) -> bool:
    return run.status in _SENT_OR_TRIED and not (
        run.result is Result.SATISFIED and why_held(plan, run)
    )
