"""Begin a round with today's files."""

import logging

from signoff.ledger import rounds
from signoff.ledger.record import RunRecord
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_versions import todays_rubric
from signoff.workspace.setup import round_setup

log = logging.getLogger("signoff.run")


def take_up(plan: Plan, run: RunRecord) -> None:
    """Once for each round. A run that is resumed keeps the task and rubric that it began with."""
    row = run.row
    if row.rubric_hash and rounds.current(run).setup is not None:
        return
    if not row.rubric_hash and not row.period:
        run.note(as_of=plan.today)
    # From the tick, so that a late run reports on the same period as a timely one.
    if not row.period and (period := plan.period_before(plan.day_at(row.tick or row.started_at))):
        run.note(period=period.stored())
    rounds.take_up(run, round_setup(plan), plan.deployment.task, todays_rubric(plan, row.category))
    if took_up := rounds.current(run).took_up:
        log.info("Round %d takes up today's %s.", row.round, ", ".join(took_up))
