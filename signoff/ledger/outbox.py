"""The outbox: each part of each message, and what became of it."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, Session, SQLModel, col, select, update

from signoff.core.clock import now
from signoff.ledger.columns import document, prose, word
from signoff.ledger.database import Database


class PartState(StrEnum):
    PENDING = "pending"
    # Saved before the request leaves, so that a sender's death is noticed.
    SENDING = "sending"
    SENT = "sent"
    # No longer wanted: its channel left the file, or its question was answered.
    DROPPED = "dropped"


class OutboxPart(SQLModel, table=True):
    __tablename__ = "outbox"
    __table_args__ = (
        UniqueConstraint("deployment", "key", "channel", "position", name="one_row_per_part"),
    )

    id: int | None = Field(default=None, primary_key=True)
    deployment: str
    # Names the message, so that posting it twice sends it once.
    key: str
    run_id: str | None = Field(default=None, foreign_key="run.id", index=True)
    for_readers: bool = False
    channel: str
    position: int
    content: dict[str, Any] = document()
    state: PartState = word(PartState, default=PartState.PENDING, index=True)
    # An earlier try may have arrived, so the next says that it is a possible repeat.
    unconfirmed: bool = False
    tries: int = 0
    # The process that made the latest try, and when.
    sender: str | None = None
    tried_at: datetime | None = None
    receipt: str | None = Field(default=None, index=True)
    error: str | None = prose(default=None)
    at: datetime = Field(default_factory=now)


class MovedChannel(SQLModel, table=True):
    """A channel that has a new name, as a Telegram group does once it is upgraded."""

    __tablename__ = "moved_channel"

    old: str = Field(primary_key=True)
    new: str


UNSENT = col(OutboxPart.state).in_((PartState.PENDING, PartState.SENDING))


def waiting(database: Database, *conditions: Any, limit: int | None = None) -> list[OutboxPart]:
    """The parts that no channel has confirmed, in the order in which they are to be sent."""
    query = select(OutboxPart).where(UNSENT, *conditions).order_by(col(OutboxPart.id)).limit(limit)
    with database.read() as session:
        return list(session.exec(query))


def change(database: Database, *conditions: Any, **values: Any) -> bool:
    """Change the parts that meet the conditions. False if there are none."""
    with database.write() as session:
        return session.exec(update(OutboxPart).where(*conditions).values(**values)).rowcount > 0


def drop(session: Session, *conditions: Any) -> None:
    # A part may be wanted again, and one that was on its way may have arrived.
    unconfirmed = col(OutboxPart.unconfirmed) | (col(OutboxPart.state) == PartState.SENDING)
    unwanted = update(OutboxPart).where(UNSENT, *conditions)
    session.exec(unwanted.values(state=PartState.DROPPED, unconfirmed=unconfirmed))


def with_receipt(database: Database, receipt: str) -> OutboxPart | None:
    # The latest, since a new bot numbers its messages from the start.
    query = select(OutboxPart).where(OutboxPart.receipt == receipt)
    with database.read() as session:
        return session.exec(query.order_by(col(OutboxPart.id).desc())).first()


def current_name(database: Database, channel: str) -> str:
    with database.read() as session:
        moved = session.get(MovedChannel, channel)
    return moved.new if moved else channel


def record_move(database: Database, old: str, new: str) -> None:
    with database.write(lock="moved-channels") as session:
        session.merge(MovedChannel(old=old, new=new))
