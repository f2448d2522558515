"""The outbox: each part of each message, and what became of it."""

from datetime import datetime
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel

from signoff.core.clock import now
from signoff.ledger.columns import document, prose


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
