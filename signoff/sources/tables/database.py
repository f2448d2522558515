"""Running the user's query so that it cannot write."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, SQLAlchemyError

from signoff.core.clock import Deadline
from signoff.core.secrets import redact
from signoff.sources.fetcher import Unreadable
from signoff.sources.tables.cells import Cells, as_columns, check_size

MAX_CELLS = 20_000_000

_BATCH = 10_000
_SQLITE_READS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_READ_ONLY = "only one query that reads is allowed"
# Classes of SQLSTATE whose messages are about the query or the connection, and never quote a cell.
_SAFE_STATES = ("", "08", "0A", "25", "28", "3D", "3F", "42", "53", "55", "57")


def run_query(sql: str, url: URL, root: Path, max_rows: int, seconds: float) -> Cells:
    deadline = Deadline(seconds)
    too_slow = Unreadable(f"the query took more than {seconds:g} s; raise `timeout_seconds`")
    try:
        with _read_only(sql, url, root, deadline) as connection:
            # Streamed, so a limit stops a huge result early; PostgreSQL then takes only a query.
            options = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(sql, execution_options=options)
            names = list(result.keys())
            rows: list[Any] = []
            for batch in result.partitions(_BATCH):
                rows += map(tuple, batch)
                if len(rows) > max_rows:
                    raise Unreadable(
                        f"it has more than {max_rows:,} rows; narrow the query or raise `max_rows`"
                    )
                check_size(len(rows), len(names), MAX_CELLS)
                if not deadline.left:
                    raise too_slow
    except (NoSuchModuleError, ImportError):
        hint = "signoff[postgres]" if url.get_backend_name() == "postgresql" else "its driver"
        raise Unreadable(f"there is no driver for {url.drivername}; install {hint}") from None
    except SQLAlchemyError as error:
        raise (Unreadable(_explain(error)) if deadline.left else too_slow) from None
    return Cells(names, as_columns(rows, len(names)))


@contextmanager
def _read_only(sql: str, url: URL, root: Path, deadline: Deadline) -> Iterator[Connection]:
    """Nothing is ever committed."""
    backend = url.get_backend_name()
    options: dict[str, Any] = {}
    if backend == "sqlite":
        url, options = URL.create("sqlite"), {"creator": _sqlite_opener(url, root)}
    elif backend == "postgresql" and "psycopg" in url.get_driver_name():
        options = {"connect_args": {"connect_timeout": max(2, int(min(deadline.left, 15)))}}
    if backend != "sqlite":
        _check_is_one_query(sql, "postgres" if backend == "postgresql" else None)
    with create_engine(url, poolclass=NullPool, **options).connect() as connection:
        if backend == "sqlite":
            raw: Any = connection.connection.driver_connection
            raw.set_authorizer(lambda action, *_: int(action not in _SQLITE_READS))
            raw.set_progress_handler(lambda: not deadline.left, 10_000)
        if backend in ("postgresql", "mysql", "mariadb", "oracle"):
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
        if backend == "postgresql":
            limit = int(deadline.left * 1000) + 10
            connection.exec_driver_sql(f"SET LOCAL statement_timeout = {limit}")
        yield connection


def _sqlite_opener(url: URL, root: Path) -> Any:
    path = (root / (url.database or "").removeprefix("file:")).resolve()
    if not path.is_file():
        raise Unreadable(
            f"there is no database {url.database or ''}; paths start from the workspace's folder"
        )

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
        connection.text_factory = lambda data: data.decode(errors="replace")
        return connection

    return connect


def _check_is_one_query(sql: str, dialect: str | None) -> None:
    from sqlglot import TokenType, tokenize
    from sqlglot.errors import TokenError

    try:
        kinds = [token.token_type for token in tokenize(sql, dialect=dialect)]
    except TokenError:
        raise Unreadable("the query has a quote or comment that is never closed") from None
    writes = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE, TokenType.INTO}
    starts = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN}
    if not starts & set(kinds[:1]) or TokenType.SEMICOLON in kinds[:-1] or writes & set(kinds):
        raise Unreadable(_READ_ONLY)


def _explain(error: SQLAlchemyError) -> str:
    cause = error.orig if isinstance(error, DBAPIError) else error
    state = getattr(cause, "sqlstate", None) or ""
    said = str(cause).partition("\n")[0]
    if said in ("not authorized", "authorization denied") or "one statement at a time" in said:
        return _READ_ONLY
    if state[:2] not in _SAFE_STATES or "DataError" in type(error).__name__ or "JSON path" in said:
        return f"the query failed on a value ({type(cause).__name__}); run it by hand to see which"
    return redact(f"the database said: {said}")
