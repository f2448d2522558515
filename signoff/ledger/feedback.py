"""What readers made of a delivered report."""

from datetime import datetime

from sqlmodel import Field, SQLModel

from signoff.core.clock import now
from signoff.ledger.database import Database


class Feedback(SQLModel, table=True):
    """One reader's mark on one run. A passed report that is marked wrong is the grader's miss."""

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    # Such as `telegram:4242`.
    user: str = Field(primary_key=True)
    useful: bool
    at: datetime = Field(default_factory=now)


def mark(database: Database, run_id: str, user: str, useful: bool) -> None:
    """A reader has one mark on a run, and may change it."""
    with database.write(lock=f"feedback:{run_id}") as session:
        session.merge(Feedback(run_id=run_id, user=user, useful=useful))
