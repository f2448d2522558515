"""What a tap on a button, or a reply with a note or an edit, does."""

from signoff.cli.bot.edits import is_edit
from signoff.cli.bot.people import Person, owned_plan
from signoff.control.launch import launch
from signoff.core.errors import UserError
from signoff.core.text import MAX_TEXT_FILE_BYTES
from signoff.delivery import decisions
from signoff.delivery.message import Action, Press
from signoff.learning import marks, offers
from signoff.ledger import lessons
from signoff.ledger.outbox import with_receipt
from signoff.workspace.folder import Workspace


def settle(workspace: Workspace, person: Person, press: Press, note: str = "") -> str:
    run = workspace.ledger.find(press.run_id)
    plan = owned_plan(workspace, person, run.row.deployment)
    if press.action is not Action.REJECT:
        plan.check_ready(sending=True)
    decided = decisions.decide(run, press.action, str(person), note, press.turn)
    if decided.resume:
        launch(workspace, plan.name, run.id)
    return decided.summary


def answer(workspace: Workspace, person: Person, press: Press, text: str, markdown: str) -> str:
    """A typed reply is a note, unless it is plainly the report itself."""
    run = workspace.ledger.find(press.run_id)
    owned_plan(workspace, person, run.row.deployment)
    if (draft := decisions.draft_to_edit(run)) and is_edit(markdown, draft.text):
        return edit(workspace, person, press, markdown)
    return settle(workspace, person, press, text)


def check_file(workspace: Workspace, person: Person, press: Press, name: str, size: int) -> str:
    """Asked before the file is downloaded."""
    run = workspace.ledger.find(press.run_id)
    owned_plan(workspace, person, run.row.deployment)
    decisions.check_editable(run, press.turn)
    decisions.check_file_name(name)
    if size > MAX_TEXT_FILE_BYTES:
        raise UserError(f"{name} is too large for a report.", "Is it the right file?")
    return name


def edit(workspace: Workspace, person: Person, press: Press, text: str) -> str:
    run = workspace.ledger.find(press.run_id)
    plan = owned_plan(workspace, person, run.row.deployment)
    plan.check_ready(sending=True)
    decided = decisions.edit(run, text, str(person), press.turn)
    launch(workspace, plan.name, run.id)
    return decided.summary


def overrule(workspace: Workspace, person: Person, press: Press) -> str:
    run = workspace.ledger.find(press.run_id)
    owned_plan(workspace, person, run.row.deployment)
    return marks.overrule(run, str(person))


def answer_offer(workspace: Workspace, person: Person, press: Press) -> str:
    lesson = lessons.find(workspace.ledger, press.turn)
    owned_plan(workspace, person, lesson.deployment)
    return offers.answer(workspace, lesson.id, press.action, str(person))


def retry_of(workspace: Workspace, receipt: str, button: Press | None) -> Press | None:
    """What a note means as a reply to this message. None unless the message asks for a decision.

    A message that arrived unconfirmed has no receipt, and is known by its buttons.
    """
    if button and button.action in (Action.APPROVE, Action.RETRY):
        return Press(Action.RETRY, button.run_id, button.turn)
    part = with_receipt(workspace.ledger, receipt)
    match part.key.split(":") if part else None:
        case [run_id, "escalation" | "outage" | "held" | "question", turn]:
            return Press(Action.RETRY, run_id, turn)
    return None
