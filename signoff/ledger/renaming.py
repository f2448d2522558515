"""Giving all that a deployment has stored to its new name."""

from sqlmodel import SQLModel, select, update

from signoff.ledger.changes import StoredChange
from signoff.ledger.deployments import DeploymentState, QualityDrop
from signoff.ledger.evals import Eval
from signoff.ledger.lessons import Lesson
from signoff.ledger.memory import FailingSource, SourceStreaks, StoredBaseline
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run

# Every table with a `deployment` column. A test holds the list to that.
TABLES: tuple[type[SQLModel], ...] = (
    *(Run, OutboxPart, Eval, StoredBaseline, FailingSource),
    *(DeploymentState, QualityDrop, SourceStreaks, StoredChange, Lesson),
)


def known_names(ledger: Ledger) -> set[str]:
    with ledger.read() as session:
        with_runs = session.exec(select(Run.deployment).distinct()).all()
        return {*with_runs, *session.exec(select(DeploymentState.deployment))}


def rename(ledger: Ledger, old: str, new: str) -> None:
    with ledger.write(lock=f"deployment:{old}") as session:
        for table in TABLES:
            session.exec(update(table).filter_by(deployment=old).values(deployment=new))
