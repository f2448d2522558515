"""Write a migration for whatever the tables have gained: `make migration`."""

import sys

from alembic import command
from sqlalchemy import create_engine

from signoff.ledger.migrations import config, declared_tables

with create_engine("sqlite://").begin() as connection:
    settings = config(connection)
    command.upgrade(settings, "head")
    settings.attributes["tables"] = declared_tables()
    command.revision(settings, sys.argv[1], autogenerate=True)
