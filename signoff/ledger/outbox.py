"""The outbox: each part of each message, and what became of it."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel, col, select

from signoff.core.clock import now
from signoff.ledger.columns import document, prose
from signoff.ledger.database import Database


class OutboxPart(SQLModel, table=True):
    __tablename__ = "outbox"
    __table_args__ = (UniqueConstraint("key", "channel", "position", name="one_row_per_part"),)

    id: int | None = Field(default=None, primary_key=True)
    # Names the message, so that posting it twice sends it once.
    key: str
    deployment: str
    run_id: str | None = Field(default=None, foreign_key="run.id", index=True)
    channel: str
    position: int
    content: dict[str, Any] = document()
    state: str = Field(default="pending", index=True)
    receipt: str | None = None
    error: str | None = prose(default=None)
    at: datetime = Field(default_factory=now)


def waiting(database: Database, *conditions: Any) -> list[OutboxPart]:
    """The parts that no channel has confirmed, in the order in which they are to be sent."""
    unsent = col(OutboxPart.state).in_(("pending", "sending"))
    query = select(OutboxPart).where(unsent, *conditions).order_by(col(OutboxPart.id))
    with database.read() as session:
        return list(session.exec(query))
