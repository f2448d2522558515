"""Tell the owner when quality drops."""

from signoff.core.markup import literal
from signoff.delivery.message import Message
from signoff.evals.drops import drops
from signoff.tasks.context import RunContext


def alert_on_drop(context: RunContext) -> None:
    """Once for each drop: a measure must recover before it can raise another alert."""
    floors, name = context.deployment.alert_below, context.plan.name
    if not floors or not context.live:
        return
    notes = context.ledger.notes(name)
    for measure, drop in drops(context.ledger, name, floors).items():
        note = f"alert-below:{measure}"
        if not drop:
            notes.drop(note)
            continue
        # The run that began the drop names the message, and the outbox sends each name once.
        notes.claim(note, context.run.id)
        text = f"**{literal(name)}**: {drop}\n\n`signoff scorecard` says what to change."
        context.outbox.post(f"{notes.get(note)}:{note}", Message(text), context.deployment.escalate)
