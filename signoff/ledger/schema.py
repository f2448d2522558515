"""Bringing a ledger up to the current format."""

from sqlalchemy import Connection, column, inspect, select, table

from signoff.core.errors import UserError

# The newest migration. Knowing it here saves every command the import of Alembic.
HEAD = "0002"
# Not Alembic's usual name, since the ledger may share a database with another program.
VERSION_TABLE = "ledger_version"


def is_current(connection: Connection) -> bool:
    if not inspect(connection).has_table(VERSION_TABLE):
        return False
    return bool(connection.scalar(select(table(VERSION_TABLE, column("version_num")))) == HEAD)


def upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.util import CommandError

    from signoff.ledger.migrations import config

    try:
        command.upgrade(config(connection), HEAD)
    except CommandError:
        raise UserError(
            "The ledger was written by a newer Signoff than this one.", "Upgrade Signoff."
        ) from None
