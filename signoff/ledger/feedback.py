"""What readers made of a report."""

from datetime import datetime
from typing import Any

from sqlalchemy import exists
from sqlmodel import Field, SQLModel, col, select, update

from signoff.core.clock import now
from signoff.ledger.columns import prose
from signoff.ledger.database import Database
from signoff.ledger.tables import Run


class Feedback(SQLModel, table=True):
    """One reader's mark on one run. A passed report that is marked wrong is the grader's miss."""

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    # Such as `telegram:4242`.
    user: str = Field(primary_key=True)
    useful: bool
    # Their reason, in their own words.
    note: str = prose(default="")
    # The receipt of the message that asked them for it.
    asked_in: str | None = None
    # The owner who found the report right after all.
    overruled_by: str | None = prose(default=None)
    at: datetime = Field(default_factory=now)


WRONG = ~col(Feedback.useful) & col(Feedback.overruled_by).is_(None)
# A condition on `Run`.
MARKED_WRONG = exists().where(col(Feedback.run_id) == Run.id, WRONG).correlate(Run)


def mark(database: Database, run_id: str, user: str, useful: bool, note: str = "") -> None:
    """A reader has one mark on a run, and may change it. The same mark again keeps its reason.

    Once they have been overruled, only a new reason makes their Wrong count again.
    """
    with database.write(lock=f"feedback:{run_id}") as session:
        new = Feedback(run_id=run_id, user=user, useful=useful, note=note)
        if (old := session.get(Feedback, (run_id, user))) and old.useful == useful:
            new.note, new.asked_in = note or old.note, old.asked_in
        if old and (useful or note in ("", old.note)):
            new.overruled_by = old.overruled_by
        session.merge(new)


def overrule(database: Database, run_id: str, by: str) -> int:
    """Returns how many marks were Wrong."""
    standing = update(Feedback).where(col(Feedback.run_id) == run_id, WRONG)
    with database.write(lock=f"feedback:{run_id}") as session:
        return session.exec(standing.values(overruled_by=by)).rowcount


def record_asking(database: Database, run_id: str, user: str, receipt: str) -> None:
    theirs = update(Feedback).filter_by(run_id=run_id, user=user)
    with database.write() as session:
        session.exec(theirs.values(asked_in=receipt, at=now()))


def marks(database: Database, *conditions: Any) -> list[Feedback]:
    """Oldest first."""
    with database.read() as session:
        return list(session.exec(select(Feedback).where(*conditions).order_by(col(Feedback.at))))


def wrong_marks(database: Database, run_id: str) -> list[Feedback]:
    return marks(database, Feedback.run_id == run_id, WRONG)
