"""Send the report to its readers, or the trouble to its owner. Only a live run sends or saves."""

import logging
from dataclasses import replace

from signoff.control.sending import is_stopped_by_pause
from signoff.core.markup import literal
from signoff.core.secrets import describe
from signoff.core.text import digest
from signoff.delivery import archive, wording
from signoff.delivery.message import Attachment, Message
from signoff.ledger import lifecycle, outbox, questions
from signoff.ledger.lifecycle import Transition
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.tasks.step import step

log = logging.getLogger("signoff.run")


@step("deliver")
def deliver(context: RunContext) -> None:
    if not context.live:
        return _end(context, Transition.SKIP, "It passed, and nothing was sent: this was a trial.")
    row, message = context.run.row, wording.report(context.run)
    message, lacks = _with_files(context, message) if context.deployment.deliver else (message, "")
    alert = f"{row.id}:undelivered"
    problems = context.outbox.post(
        f"{row.id}:report:{row.chosen_draft}", message, context.deployment.deliver, row.id
    )
    superseded = context.ledger.delivered(row.deployment, 1, Run.started_at > row.started_at)
    unsaved = archive.save_report(
        context.workspace.root, context.run, message, latest=not problems and not superseded
    )
    if lacks:
        _tell_owner(context, f"{row.id}:files", "lacks a file", lacks)
    if unsaved:
        lacks += (why := f" {' '.join(unsaved)}")
        _tell_owner(context, f"{row.id}:unsaved", "was not saved", why)
    if message.attachments:
        lacks += _sent_without_files(context)
    if problems:
        context.outbox.post(
            alert, wording.undelivered(row, problems), context.deployment.escalate, row.id
        )
        return _end(
            context, Transition.FAIL_TO_SEND, f"It could not be sent to {'; '.join(problems)}."
        )
    with context.run.write() as session:
        outbox.drop(session, OutboxPart.run_id == row.id, OutboxPart.key == alert)
    if message.preface:
        return _end(
            context,
            Transition.DELIVER,
            f"It did not pass, and {row.decided_by} overruled that.{lacks}",
        )
    approved = f", and {row.decided_by} approved it" if row.decided_by else ""
    return _end(context, Transition.DELIVER, f"It passed its rubric{approved}.{lacks}")


@step("escalate")
def escalate(context: RunContext) -> None:
    # All the tries that meet an outage post under one key, so the owner hears of it once.
    kind = "outage" if context.run.row.down else "escalation"
    _request_decision(context, kind, wording.escalation(context.run))
    return _end(
        context, Transition.ESCALATE, context.run.row.reason or wording.why_it_ended(context.run)
    )


@step("hold")
def hold(context: RunContext, reason: str) -> None:
    """Show the owner a report that passed, for Approve or Reject."""
    if not context.live:
        return _end(context, Transition.SKIP, "It passed, and was not held: this was a trial.")
    _request_decision(context, "held", wording.held(context.run, reason))
    return _end(context, Transition.HOLD, reason)


@step("wait")
def wait(context: RunContext, reason: str) -> None:
    """Give up the process, and put any guardrail's question to the owner."""
    if context.live and questions.pending(context.run):
        key = f"{context.run.id}:question:{wording.question_turn(context.run)}"
        context.outbox.post(
            key, wording.question(context.run), context.deployment.escalate, context.run.id
        )
    return _end(context, Transition.WAIT, reason)


@step("skip")
def skip(context: RunContext) -> None:
    """Tell the readers that there is nothing new, unless the deployment is silent then."""
    speaks = context.live and context.deployment.when_unchanged != "silent"
    if speaks and not is_stopped_by_pause(context.plan, context.run.row):
        key = f"{context.run.id}:quiet"
        context.outbox.post(
            key, wording.quiet(context.run), context.deployment.deliver, context.run.id
        )
    return _end(context, Transition.SKIP, "No source has changed since the last report.")


def _request_decision(context: RunContext, kind: str, message: Message) -> None:
    if context.live:
        row = context.run.row
        archive.save_unsent(context.workspace.root, row, kind, message)
        if context.deployment.escalate:
            message = _with_page(context, message)
        # The bot reads the round from this key when the owner replies.
        context.outbox.post(
            f"{row.id}:{kind}:{row.round}", message, context.deployment.escalate, row.id
        )


def _with_files(context: RunContext, message: Message) -> tuple[Message, str]:
    """A file that cannot be made does not hold up its message, and is named for the owner."""
    lacks = ""
    for kind in context.deployment.files:
        try:
            from signoff.pages.files import files_for_readers

            files = files_for_readers(kind, context.run, message.edition())
            message = replace(message, attachments=(*message.attachments, *files))
        except Exception as error:
            lacks += f" {_not_attached(kind, error)}"
    return message, lacks


def _sent_without_files(context: RunContext) -> str:
    """Every run would say the same, so the owner hears once of each such set of channels."""
    names = sorted(each.name for each in context.deployment.deliver if not each.takes_files())
    if not names:
        return ""
    why = f" No files can be attached for {', '.join(names)}."
    log.warning("%s", why.strip())
    once = f"{why} You will not be told again."
    _tell_owner(context, f"no-files:{digest(names)}", "lacks a file", once)
    return why


def _tell_owner(context: RunContext, key: str, fault: str, why: str) -> None:
    name, run_id = context.plan.name, context.run.id
    told = literal(f"The report of {name}, run {run_id}, {fault}.{why}")
    notice = Message(told, subject=f"{name}'s report {fault}")
    context.outbox.post(key, notice, context.deployment.escalate, run_id)


def _with_page(context: RunContext, message: Message) -> Message:
    """The whole run, which is for the owner alone."""
    from signoff.pages.run_page import full_page

    try:
        page = Attachment(f"{context.plan.name}-{context.run.id}.html", full_page(context.run))
    except Exception as error:
        lack = literal(_not_attached("page", error))
        return replace(message, footer=f"{message.footer}\n\n{lack}")
    return replace(message, attachments=(*message.attachments, page))


def _not_attached(what: str, error: Exception) -> str:
    log.warning("%s", told := f"Its {what} could not be attached ({describe(error)}).")
    return told


def _end(context: RunContext, transition: Transition, reason: str) -> None:
    lifecycle.end(context.run, transition, reason)
