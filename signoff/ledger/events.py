"""Events from outside, which may be handed over more than once."""

from sqlmodel import Field, SQLModel

from signoff.ledger.database import Database


class HandledEvent(SQLModel, table=True):
    __tablename__ = "handled_event"

    # Such as `command:CHAT:MESSAGE` or `webhook:ID`.
    key: str = Field(primary_key=True)


def is_first(database: Database, key: str) -> bool:
    """True for exactly one caller, however many race."""
    return database.add_once(HandledEvent(key=key))
