"""What follows a run's ending. It may happen again after a crash, so each part is idempotent."""

from signoff.control.alert import alert
from signoff.core.clock import now
from signoff.core.markup import literal
from signoff.core.outcome import Mode
from signoff.delivery import archive, wording
from signoff.delivery.message import Message
from signoff.evals.drops import drops
from signoff.ledger.agent_sessions import Leavings, untold_leavings
from signoff.ledger.deployments import QualityDrop
from signoff.ledger.memory import Memory
from signoff.tasks.context import RunContext, month_cap

WARN_AT = 0.8


def wrap_up(context: RunContext) -> None:
    """Called once the run's status is saved."""
    Memory(context.ledger, context.plan.name).catch_up()
    if context.live:
        hand_over_leavings(context)
        warn_of_spending(context)
        alert_on_drop(context)
    elif (row := context.run.row).tick and row.mode is Mode.DRY:
        headline = (
            f"{row.deployment} was due, and nothing was sent: `dry_run` was set in Prefect's UI."
        )
        advice = f"For a report: signoff run {row.deployment}"
        alert(context.workspace, row.deployment, f"{row.id}:dry-tick", headline, advice)


def hand_over_leavings(context: RunContext) -> None:
    """Also those of an earlier run, whose session could be cleared away only later."""
    for session, row in untold_leavings(context.ledger, context.plan.name):
        left = Leavings.model_validate(session.leavings)
        message = wording.leavings(row, left, archive.to_attach(context.workspace.root, left))
        context.outbox.post(f"{session.label}:leavings", message, context.deployment.escalate)
        session.leavings = None
        context.run.add(session)


def warn_of_spending(context: RunContext) -> None:
    """Once a month, and again if the cap is changed."""
    cap = month_cap(context.plan)
    if cap.usd and (spent := cap.spent(context.ledger)) >= WARN_AT * cap.usd:
        message = wording.spending(context.plan.name, spent, cap.usd)
        key = f"spending:{now():%Y-%m}:{cap.usd:g}"
        context.outbox.post(key, message, context.deployment.escalate)


def alert_on_drop(context: RunContext) -> None:
    """Once for each drop: a measure must recover before it can raise another alert."""
    floors, name = context.deployment.alert_below, context.plan.name
    for measure, drop in drops(context.ledger, name, floors).items() if floors else ():
        with context.run.write(lock=f"drops:{name}") as session:
            known = session.get(QualityDrop, (name, measure))
            if known and not drop:
                session.delete(known)
            elif drop and not known:
                session.add(
                    known := QualityDrop(deployment=name, measure=measure, run_id=context.run.id)
                )
        if drop and known:
            # The run that began the drop names the message, and the outbox sends each name once.
            key = f"{known.run_id}:alert-below:{measure}"
            text = f"**{literal(name)}**: {drop}\n\n`signoff scorecard` says what to change."
            context.outbox.post(key, Message(text), context.deployment.escalate)
