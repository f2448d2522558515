"""What a tap on a button, or a reply with a note, does."""

from signoff.cli.bot.people import Person, owned_plan
from signoff.control.launch import launch
from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.delivery.decisions import decide
from signoff.delivery.message import Action, Press
from signoff.ledger import feedback
from signoff.ledger.outbox import with_receipt
from signoff.workspace.folder import Workspace


def settle(workspace: Workspace, person: Person, press: Press, note: str = "") -> str:
    run = workspace.ledger.find(press.run_id)
    plan = owned_plan(workspace, person, run.row.deployment)
    if press.action is not Action.REJECT:
        plan.check_ready(sending=True)
    decided = decide(run, press.action, str(person), note, press.turn)
    if decided.resume:
        launch(workspace, plan.name, run.id)
    return decided.summary


def mark(workspace: Workspace, person: Person, press: Press) -> str:
    """Anyone who got the report may mark it."""
    row = workspace.ledger.find(press.run_id).row
    if row.status in (Status.ESCALATED, Status.HELD):
        raise UserError("That report has not been sent to its readers.")
    feedback.mark(workspace.ledger, row.id, person.key, press.action is Action.USEFUL)
    return f"Thank you. You marked this report {press.action}."


def retry_of(workspace: Workspace, receipt: str, button: Press | None) -> Press | None:
    """What a note means as a reply to this message. None unless the message asks for a decision.

    A message that arrived unconfirmed has no receipt, and is known by its buttons.
    """
    if button and button.turn:
        return Press(Action.RETRY, button.run_id, button.turn)
    part = with_receipt(workspace.ledger, receipt)
    match part.key.split(":") if part else None:
        case [run_id, "escalation" | "held" | "question", turn]:
            return Press(Action.RETRY, run_id, turn)
    return None
