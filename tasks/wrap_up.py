"""What follows a run's ending. It may happen again after a crash, so each part is idempotent."""

from signoff.ledger.memory import Memory
from signoff.tasks.alert_below import alert_on_drop
from signoff.tasks.context import RunContext
from signoff.tasks.deliver import warn_of_spending


def wrap_up(context: RunContext) -> None:
    """Called once the run's status is saved."""
    Memory(context.ledger, context.plan.name).catch_up()
    warn_of_spending(context)
    alert_on_drop(context)
