"""What is kept for each deployment between its runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from sqlmodel import Field, SQLModel, select

from signoff.ledger.database import Database


class DeploymentState(SQLModel, table=True):
    __tablename__ = "deployment_state"

    deployment: str = Field(primary_key=True)
    # The pause switch. None until a person sets it, and the file's `active` holds.
    paused: bool | None = None
    # The lease of its one active run.
    turn: str | None = None

    # Prefect's id for it, and how we last left its two switches there.
    served_id: str | None = None
    schedule_id: str | None = None
    deployment_shown_paused: bool = False
    schedule_shown_paused: bool = False

    # The schedule that owes us runs, and since when.
    expected_cron: str | None = None
    expected_timezone: str | None = None
    expected_since: datetime | None = None
    # When upkeep last noticed a lost tick, made up for one, and tried the outbox.
    noticed_at: datetime | None = None
    made_up_at: datetime | None = None
    flushed_at: datetime | None = None


class QualityDrop(SQLModel, table=True):
    """A measure that is under its floor, and the run that took it there."""

    __tablename__ = "quality_drop"

    deployment: str = Field(primary_key=True)
    measure: str = Field(primary_key=True)
    run_id: str


def state_of(database: Database, name: str) -> DeploymentState:
    with database.read() as session:
        return session.get(DeploymentState, name) or DeploymentState(deployment=name)


@contextmanager
def changing(database: Database, name: str) -> Iterator[DeploymentState]:
    """Its state, saved on leaving. Those who change it take turns."""
    with database.write(lock=f"deployment:{name}") as session:
        session.add(state := session.get(DeploymentState, name) or DeploymentState(deployment=name))
        yield state


def is_served(database: Database, served_id: str) -> bool:
    """Whether `serve` made this Prefect deployment, under its present name or an earlier one."""
    with database.read() as session:
        return bool(session.exec(select(DeploymentState).filter_by(served_id=served_id)).first())
