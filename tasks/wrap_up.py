"""What follows a run's ending. It may happen again after a crash, so each part is idempotent."""

from tasks.job import Job


def wrap_up(job: Job) -> None:
    """Called once the run's status is saved."""
