"""What follows a run's ending. It may happen again after a crash, so each part is idempotent."""

from signoff.control.alert import alert
from signoff.core.clock import now
from signoff.core.markup import literal
from signoff.core.outcome import Mode
from signoff.delivery import archive, wording
from signoff.delivery.message import Message
from signoff.delivery.outbox import Outbox
from signoff.evals.drops import drops
from signoff.ledger.agent_sessions import Leavings, untold_leavings
from signoff.ledger.deployments import QualityDrop
from signoff.ledger.memory import Memory
from signoff.ledger.record import RunRecord
from signoff.workspace.plan import Plan

WARN_AT = 0.8


def wrap_up(plan: Plan, run: RunRecord, outbox: Outbox) -> None:
    """Called once the run's status is saved."""
    Memory(plan.workspace.ledger, plan.name).catch_up()
    if (row := run.row).mode is Mode.LIVE:
        hand_over_leavings(plan, run, outbox)
        warn_of_spending(plan, outbox)
        alert_on_drop(plan, run, outbox)
    elif row.tick and row.mode is Mode.DRY:
        headline = (
            f"{row.deployment} was due, and nothing was sent: `dry_run` was set in Prefect's UI."
        )
        advice = f"For a report: signoff run {row.deployment}"
        alert(plan.workspace, row.deployment, f"{row.id}:dry-tick", headline, advice)


def hand_over_leavings(plan: Plan, run: RunRecord, outbox: Outbox) -> None:
    """Also those of an earlier run, whose session could be cleared away only later."""
    for session, row in untold_leavings(plan.workspace.ledger, plan.name):
        left = Leavings.model_validate(session.leavings)
        message = wording.leavings(row, left, archive.to_attach(plan.workspace.root, left))
        outbox.post(f"{session.label}:leavings", message, plan.deployment.escalate)
        session.leavings = None
        run.add(session)


def warn_of_spending(plan: Plan, outbox: Outbox) -> None:
    """Once a month, and again if the cap is changed."""
    cap = plan.month_cap
    if cap.usd and (spent := cap.spent(plan.workspace.ledger)) >= WARN_AT * cap.usd:
        message = wording.spending(plan.name, spent, cap.usd)
        key = f"spending:{now():%Y-%m}:{cap.usd:g}"
        outbox.post(key, message, plan.deployment.escalate)


def alert_on_drop(plan: Plan, run: RunRecord, outbox: Outbox) -> None:
    """Once for each drop: a measure must recover before it can raise another alert."""
    floors, name = plan.deployment.alert_below, plan.name
    for measure, drop in drops(plan.workspace.ledger, name, floors).items() if floors else ():
        with run.write(lock=f"drops:{name}") as session:
            known = session.get(QualityDrop, (name, measure))
            if known and not drop:
                session.delete(known)
            elif drop and not known:
                session.add(known := QualityDrop(deployment=name, measure=measure, run_id=run.id))
        if drop and known:
            # The run that began the drop names the message, and the outbox sends each name once.
            key = f"{known.run_id}:alert-below:{measure}"
            text = f"**{literal(name)}**: {drop}\n\n`signoff scorecard` says what to change."
            outbox.post(key, Message(text), plan.deployment.escalate)
