"""Alembic runs this, inside the caller's transaction and lock."""

from typing import Literal

from alembic import context
from sqlalchemy import Enum, TypeDecorator

from signoff.ledger.schema import VERSION_TABLE


def _plain_type(kind: str, item: object, _: object) -> str | Literal[False]:
    """A migration names plain SQL types, so that it does not change when our own types do."""
    if kind == "type" and isinstance(item, Enum):
        return f"sa.String(length={item.length})"
    if kind == "type" and isinstance(item, TypeDecorator):
        return f"sa.{item.impl_instance!r}"
    return False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("tables"),
    version_table=VERSION_TABLE,
    render_as_batch=True,
    render_item=_plain_type,
)
context.run_migrations()
