"""Connections and transactions that are safe among many processes, on both databases."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from threading import RLock

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, OperationalError
from sqlmodel import Session, SQLModel, create_engine

from signoff.core.errors import UserError
from signoff.core.secrets import redacted_json
from signoff.ledger import schema

_BUSY_SECONDS = 60
_CONNECT_SECONDS = 15
_POSTGRES = "postgresql+psycopg"
_DRIVERS = {"sqlite": "sqlite", "postgresql": _POSTGRES, "postgres": _POSTGRES}


class LedgerFault(UserError):
    """Its disk is full or read-only, or its server is down."""


def ledger_url(setting: str, root: Path) -> URL:
    """SIGNOFF_DATABASE_URL, with our own driver. A file's path starts from the workspace."""
    # It is not shown, because the password in a URL that cannot be parsed cannot be found.
    unusable = UserError(
        "SIGNOFF_DATABASE_URL names neither a SQLite file nor a PostgreSQL database.",
        "Write sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME, with any @ in the password "
        "as %40.",
    )
    try:
        url = make_url(setting.strip())
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (ArgumentError, KeyError, ValueError):
        raise unusable from None
    if url.drivername == _POSTGRES and "@" not in (url.host or ""):
        return url
    if url.host or not url.database or url.database == ":memory:":
        raise unusable
    return url.set(database=str(root / Path(url.database).expanduser()))


class Database:
    def __init__(self, url: str | URL) -> None:
        url = make_url(url)
        try:
            self.engine = _engine(url)
            self.is_sqlite = self.engine.dialect.name == "sqlite"
            # Threads queue here, which is faster than SQLite's sleeping and polling.
            self._turn = RLock() if self.is_sqlite else nullcontext()
            self._prepare()
        except ModuleNotFoundError as error:
            raise UserError(
                f"The ledger's driver, {error.name}, is not installed.",
                "Install Signoff with its `postgres` extra.",
            ) from None
        except (DBAPIError, OSError) as error:
            raise UserError(
                f"The ledger at {url.set(query={})} cannot be opened: {_cause(error)}",
                "Check SIGNOFF_DATABASE_URL, and that the database is up.",
            ) from None

    @contextmanager
    def read(self) -> Iterator[Session]:
        with self._explained(), Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Session]:
        """One transaction. Those that name the same lock take turns, so may read, then write."""
        with (
            self._explained(),
            self._turn,
            Session(self.engine, expire_on_commit=False) as session,
            session.begin(),
        ):
            if self.is_sqlite:
                session.connection().exec_driver_sql("BEGIN IMMEDIATE")
            elif lock:
                key = zlib.crc32(lock.encode())
                session.connection().execute(select(func.pg_advisory_xact_lock(key)))
            yield session

    def add_once(self, row: SQLModel) -> bool:
        """False if its key is taken."""
        try:
            with self.write() as session:
                session.add(row)
        except IntegrityError:
            return False
        return True

    @contextmanager
    def outside_transaction(self) -> Iterator[Connection]:
        with self._explained(), self.engine.connect() as connection:
            yield connection.execution_options(isolation_level="AUTOCOMMIT")

    def close(self) -> None:
        """Leave SQLite's ledger whole in its one file. It waits for no other process."""
        if self.is_sqlite and Path(self.engine.url.database or "").exists():
            with suppress(LedgerFault), self.outside_transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)")
        self.engine.dispose()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OperationalError as error:
            fix = "Check that its disk has room and can be written to, or that its server is up."
            raise LedgerFault(f"The ledger failed: {_cause(error)}.", fix) from None

    def _prepare(self) -> None:
        with self.engine.connect() as connection:
            if schema.is_current(connection):
                return
        if self.is_sqlite:
            # Switching to WAL ignores the busy timeout, so first starts take turns.
            with FileLock(f"{self.engine.url.database}.lock"), self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        with self.write(lock="schema") as session:
            schema.upgrade(session.connection())


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).splitlines()[0]


def _engine(url: URL) -> Engine:
    # Parameters stay out of error messages, because they hold whole drafts and pages.
    options = {"json_serializer": redacted_json, "hide_parameters": True}
    if url.get_backend_name() != "sqlite":
        url = url.update_query_dict({"connect_timeout": str(_CONNECT_SECONDS), **url.query})
        return create_engine(url, pool_pre_ping=True, pool_size=2, max_overflow=8, **options)
    Path(url.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return create_engine(url, connect_args={"timeout": _BUSY_SECONDS}, max_overflow=-1, **options)
