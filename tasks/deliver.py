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
from tasks.job import Job
from tasks.step import step

log = logging.getLogger("signoff.run")

WARN_AT = 0.8


@step("deliver")
def deliver(job: Job) -> Status:
    if not job.live:
        return _end(job, Status.SKIPPED, "It passed, and nothing was sent: this was a trial.")
    row, message = job.run.row, wording.report(job.run)
    if job.deployment.attach_proof and job.deployment.deliver:
        message = _with_page(job, message)
    alert = f"{row.id}:undelivered"
    problems = job.outbox.post(f"{row.id}:report", message, job.deployment.deliver, row.id)
    superseded = job.ledger.delivered(row.deployment, 1, Run.started_at > row.started_at)
    archive.save_report(job.workspace.root, row, message, latest=not problems and not superseded)
    if problems:
        job.outbox.post(alert, wording.undelivered(row, problems), job.deployment.escalate, row.id)
        return _end(job, Status.UNDELIVERED, f"It could not be sent to {'; '.join(problems)}.")
    outbox.drop(job.ledger, OutboxPart.run_id == row.id, OutboxPart.key == alert)
    if message.preface:
        return _end(job, Status.DELIVERED, f"It did not pass, and {row.decided_by} overruled that.")
    approved = f", and {row.decided_by} approved it" if row.decided_by else ""
    return _end(job, Status.DELIVERED, f"It passed its rubric{approved}.")


@step("escalate")
def escalate(job: Job) -> Status:
    _request_decision(job, "escalation", wording.escalation(job.run))
    return _end(job, Status.ESCALATED, job.run.row.reason or wording.why_it_ended(job.run))


@step("hold")
def hold(job: Job) -> Status:
    """Show the owner a report that passed, for Approve or Reject."""
    if not job.live:
        return _end(job, Status.SKIPPED, "It passed, and was not held: this was a trial.")
    _request_decision(job, "held", wording.held(job.run))
    return _end(job, Status.HELD, "It passed its rubric, and is held for approval.")


@step("ask")
def ask(job: Job) -> Status:
    """Put a guardrail's question to the owner."""
    if job.live and questions.pending(job.run):
        key = f"{job.run.id}:question:{wording.question_turn(job.run)}"
        job.outbox.post(key, wording.question(job.run), job.deployment.escalate, job.run.id)
    return Status.WAITING


@step("skip")
def skip(job: Job) -> Status:
    """Tell the readers that there is nothing new."""
    if job.live:
        key = f"{job.run.id}:quiet"
        job.outbox.post(key, wording.quiet(job.run), job.deployment.deliver, job.run.id)
    return _end(job, Status.SKIPPED, "No source has changed since the last report.")


def warn_of_spending(job: Job) -> None:
    """Once a month, and again if the cap is changed."""
    cap = job.month_cap.usd
    if job.live and cap and (spent := job.month_cap.spent(job.ledger)) >= WARN_AT * cap:
        message = wording.spending(job.plan.name, spent, cap)
        job.outbox.post(f"spending:{now():%Y-%m}:{cap:g}", message, job.deployment.escalate)


def _request_decision(job: Job, kind: str, message: Message) -> None:
    if job.live:
        row = job.run.row
        archive.save_unsent(job.workspace.root, row, kind, message)
        if job.deployment.escalate:
            message = _with_page(job, message)
        # The bot reads the round from this key when the owner replies.
        job.outbox.post(f"{row.id}:{kind}:{row.round}", message, job.deployment.escalate, row.id)


def _with_page(job: Job, message: Message) -> Message:
    """Readers get the proof alone, and the owner the whole run."""
    from signoff.pages.run_page import full_page, readers_page

    name, build = ("proof", readers_page) if message.for_readers else (job.run.id, full_page)
    try:
        page = Attachment(f"{job.plan.name}-{name}.html", build(job.run))
    except Exception as error:
        log.warning("The message goes without its page: %s", describe(error))
        return message
    return replace(message, attachments=(*message.attachments, page))


def _end(job: Job, status: Status, reason: str) -> Status:
    job.run.update(reason=reason)
    return status
