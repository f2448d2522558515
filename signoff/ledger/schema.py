"""Bringing a ledger up to the current format."""

import pkgutil
from importlib import import_module

from sqlalchemy import Connection
from sqlmodel import SQLModel

import signoff.ledger


def is_current(connection: Connection) -> bool:
    return False


def upgrade(connection: Connection) -> None:
    for module in pkgutil.iter_modules(signoff.ledger.__path__, "signoff.ledger."):
        import_module(module.name)
    SQLModel.metadata.create_all(connection)
