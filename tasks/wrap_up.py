"""What follows a run's ending. It may happen again after a crash, so each part is idempotent."""

from signoff.ledger.memory import Memory
from tasks.alert_below import alert_on_drop
from tasks.deliver import warn_of_spending
from tasks.job import Job


def wrap_up(job: Job) -> None:
    """Called once the run's status is saved."""
    Memory(job.ledger, job.plan.name).catch_up()
    warn_of_spending(job)
    alert_on_drop(job)
