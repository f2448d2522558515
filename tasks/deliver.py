"""Send the report to its readers, or the trouble to its owner."""

import logging
from pathlib import Path

from signoff.core.markup import literal
from signoff.core.outcome import Status
from signoff.core.text import digest
from signoff.delivery import wording
from signoff.delivery.message import Message
from tasks.job import Job
from tasks.step import step

log = logging.getLogger("signoff.run")


@step("deliver")
def deliver(job: Job) -> Status:
    row, attempt = job.run.row, job.run.best()
    assert attempt, "only a run with a draft is delivered"
    if not job.live:
        return Status.SKIPPED
    _save(job, f"{row.as_of}-{row.id}.md", attempt.text)
    _save(job, "latest.md", attempt.text)
    message = wording.report(row, attempt, _remarks(job))
    problems = job.outbox.post(f"{row.id}:report", message, job.deployment.deliver, row.id)
    return Status.UNDELIVERED if problems else Status.DELIVERED


@step("escalate")
def escalate(job: Job) -> Status:
    row = job.run.row
    message = wording.escalation(row, job.run.best(), _remarks(job))
    if job.live:
        key = f"{row.id}:escalation:{row.round}"
        job.outbox.post(key, message, job.deployment.escalate, row.id)
    return Status.ESCALATED


@step("hold")
def hold(job: Job) -> Status:
    """Show the owner a report that passed, for Approve or Reject."""
    row, attempt = job.run.row, job.run.best()
    assert attempt, "only a run with a draft is held"
    if not job.live:
        return Status.SKIPPED
    message = wording.report(row, attempt, _remarks(job))
    job.outbox.post(f"{row.id}:held:{row.round}", message, job.deployment.escalate, row.id)
    return Status.HELD


@step("ask")
def ask(job: Job) -> Status:
    """Put a guardrail's question to the owner."""
    row = job.run.row
    if job.live:
        message = Message(literal(row.reason))
        job.outbox.post(
            f"{row.id}:ask:{digest(row.reason)}", message, job.deployment.escalate, row.id
        )
    return Status.WAITING


@step("skip")
def skip(job: Job) -> Status:
    """Tell the readers that there is nothing new."""
    if job.live:
        message = Message(f"{job.plan.name}: no source has changed since the last report.")
        job.outbox.post(f"{job.run.id}:quiet", message, job.deployment.deliver, job.run.id)
    return Status.SKIPPED


def _remarks(job: Job) -> list[str]:
    gathered = job.run.gathered()
    failed = gathered.failed if gathered else {}
    return [f"Could not read {address}: {why}." for address, why in failed.items()]


def _save(job: Job, name: str, text: str) -> Path:
    path = job.workspace.root / "out" / job.plan.name / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8")
    return path
