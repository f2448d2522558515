"""Tell the owner when quality drops."""

from signoff.core.markup import literal
from signoff.delivery.message import Message
from signoff.evals.drops import drops
from tasks.job import Job


def alert_on_drop(job: Job) -> None:
    """Once for each drop: a measure must recover before it can raise another alert."""
    floors, name = job.deployment.alert_below, job.plan.name
    if not floors or not job.live:
        return
    notes = job.ledger.notes(name)
    for measure, drop in drops(job.ledger, name, floors).items():
        note = f"alert-below:{measure}"
        if not drop:
            notes.drop(note)
            continue
        # The run that began the drop names the message, and the outbox sends each name once.
        notes.claim(note, job.run.id)
        text = f"**{literal(name)}**: {drop}\n\n`signoff scorecard` says what to change."
        job.outbox.post(f"{notes.get(note)}:{note}", Message(text), job.deployment.escalate)
