"""Named JSON values that outlive a process."""

from typing import Any

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, delete

from signoff.ledger.database import Database
from signoff.ledger.tables import Note


class Notes:
    def __init__(self, database: Database, scope: str) -> None:
        self._database = database
        self._scope = scope

    def get(self, key: str) -> Any:
        with self._database.read() as session:
            note = session.get(Note, (self._scope, key))
        return note.value if note else None

    def set(self, key: str, value: Any) -> None:
        with self._database.write(lock=f"note:{self._scope}") as session:
            session.merge(Note(scope=self._scope, key=key, value=value))

    def claim(self, key: str, value: Any = True) -> bool:
        """True for exactly one caller, however many race."""
        try:
            with self._database.write() as session:
                session.add(Note(scope=self._scope, key=key, value=value))
        except IntegrityError:
            return False
        return True

    def drop(self, key: str) -> None:
        with self._database.write() as session:
            session.exec(delete(Note).where(col(Note.scope) == self._scope, col(Note.key) == key))
