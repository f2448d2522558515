"""Send the report to its readers, or the trouble to its owner. Only a live run sends or saves."""

import logging
from dataclasses import replace

from signoff.core.clock import now
from signoff.core.outcome import Status
from signoff.core.secrets import describe
from signoff.delivery import archive, wording
from signoff.delivery.message import Attachment, Message
from signoff.ledger import outbox, questions
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.tasks.step import step

log = logging.getLogger("signoff.run")

WARN_AT = 0.8


@step("deliver")
def deliver(context: RunContext) -> Status:
    if not context.live:
        return _end(context, Status.SKIPPED, "It passed, and nothing was sent: this was a trial.")
    row, message = context.run.row, wording.report(context.run)
    if context.deployment.attach_proof and context.deployment.deliver:
        message = _with_page(context, message)
    alert = f"{row.id}:undelivered"
    problems = context.outbox.post(f"{row.id}:report", message, context.deployment.deliver, row.id)
    superseded = context.ledger.delivered(row.deployment, 1, Run.started_at > row.started_at)
    archive.save_report(
        context.workspace.root, row, message, latest=not problems and not superseded
    )
    if problems:
        context.outbox.post(
            alert, wording.undelivered(row, problems), context.deployment.escalate, row.id
        )
        return _end(context, Status.UNDELIVERED, f"It could not be sent to {'; '.join(problems)}.")
    outbox.drop(context.ledger, OutboxPart.run_id == row.id, OutboxPart.key == alert)
    if message.preface:
        return _end(
            context, Status.DELIVERED, f"It did not pass, and {row.decided_by} overruled that."
        )
    approved = f", and {row.decided_by} approved it" if row.decided_by else ""
    return _end(context, Status.DELIVERED, f"It passed its rubric{approved}.")


@step("escalate")
def escalate(context: RunContext) -> Status:
    _request_decision(context, "escalation", wording.escalation(context.run))
    return _end(
        context, Status.ESCALATED, context.run.row.reason or wording.why_it_ended(context.run)
    )


@step("hold")
def hold(context: RunContext) -> Status:
    """Show the owner a report that passed, for Approve or Reject."""
    if not context.live:
        return _end(context, Status.SKIPPED, "It passed, and was not held: this was a trial.")
    _request_decision(context, "held", wording.held(context.run))
    return _end(context, Status.HELD, "It passed its rubric, and is held for approval.")


@step("ask")
def ask(context: RunContext) -> Status:
    """Put a guardrail's question to the owner."""
    if context.live and questions.pending(context.run):
        key = f"{context.run.id}:question:{wording.question_turn(context.run)}"
        context.outbox.post(
            key, wording.question(context.run), context.deployment.escalate, context.run.id
        )
    return Status.WAITING


@step("skip")
def skip(context: RunContext) -> Status:
    """Tell the readers that there is nothing new."""
    if context.live:
        key = f"{context.run.id}:quiet"
        context.outbox.post(
            key, wording.quiet(context.run), context.deployment.deliver, context.run.id
        )
    return _end(context, Status.SKIPPED, "No source has changed since the last report.")


def warn_of_spending(context: RunContext) -> None:
    """Once a month, and again if the cap is changed."""
    cap = context.month_cap.usd
    if context.live and cap and (spent := context.month_cap.spent(context.ledger)) >= WARN_AT * cap:
        message = wording.spending(context.plan.name, spent, cap)
        context.outbox.post(f"spending:{now():%Y-%m}:{cap:g}", message, context.deployment.escalate)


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


def _with_page(context: RunContext, message: Message) -> Message:
    """Readers get the proof alone, and the owner the whole run."""
    from signoff.pages.run_page import full_page, readers_page

    name, build = ("proof", readers_page) if message.for_readers else (context.run.id, full_page)
    try:
        page = Attachment(f"{context.plan.name}-{name}.html", build(context.run))
    except Exception as error:
        log.warning("The message goes without its page: %s", describe(error))
        return message
    return replace(message, attachments=(*message.attachments, page))


def _end(context: RunContext, status: Status, reason: str) -> Status:
    context.run.update(reason=reason)
    return status
