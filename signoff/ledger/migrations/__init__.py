"""The ledger's formats, as Alembic migrations. Every released one stays for good."""

import pkgutil
from importlib import import_module

from alembic.config import Config
from sqlalchemy import Connection, MetaData
from sqlmodel import SQLModel

from signoff import ledger


def config(connection: Connection) -> Config:
    settings = Config(attributes={"connection": connection})
    settings.set_main_option("script_location", "signoff.ledger:migrations")
    return settings


def declared_tables() -> MetaData:
    """Tables live beside the code that uses them, so all of it must be imported."""
    for module in pkgutil.iter_modules(ledger.__path__, f"{ledger.__name__}."):
        import_module(module.name)
    return SQLModel.metadata
