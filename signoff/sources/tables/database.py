"""Running the user's query so that it cannot write."""

import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, NullPool, create_engine, inspect, text
from sqlalchemy.exc import DBAPIError, NoSuchModuleError, NoSuchTableError, SQLAlchemyError
from sqlalchemy.types import NullType

from signoff.core.clock import Deadline
from signoff.core.secrets import redact_error
from signoff.sources.download import Unreadable
from signoff.sources.tables.cells import Cells, as_array, check_size
from signoff.sources.tables.statement import (
    READ_ONLY,
    check_is_one_query,
    names_in,
    with_parameters_only,
)
from signoff.sources.tables.words import folded

MAX_CELLS = 20_000_000

_BATCH = 10_000
_SQLITE_READS = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
# Classes of SQLSTATE whose messages are about the query or the connection, and never quote a cell.
_SAFE_STATES = ("", "08", "0A", "25", "28", "3D", "3F", "42", "53", "55", "57")


def run_query(
    sql: str, parameters: Mapping[str, date], url: URL, root: Path, max_rows: int, seconds: float
) -> Cells:
    deadline, is_sqlite = Deadline(seconds), url.get_backend_name() == "sqlite"
    too_slow = Unreadable(f"the query took more than {seconds:g} s; raise `timeout_seconds`")
    try:
        if not is_sqlite:
            check_is_one_query(sql, url.get_backend_name())
        with _read_only(url, root, deadline) as connection:
            if is_sqlite:
                raw: Any = connection.connection.driver_connection
                raw.set_authorizer(lambda action, *_: int(action not in _SQLITE_READS))
            # Streamed, so a limit stops a huge result early; PostgreSQL then takes only a query.
            result = connection.execute(
                text(with_parameters_only(sql, url.get_backend_name())),
                # SQLite keeps dates as text.
                {name: str(day) if is_sqlite else day for name, day in parameters.items()},
                execution_options={"stream_results": True},
            )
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
    columns = list(zip(*rows, strict=True)) or [()] * len(names)
    kinds = [set(map(type, column)) for column in columns]
    mixed = frozenset(at for at, found in enumerate(kinds) if str in found and found & {int, float})
    return Cells(names, list(map(as_array, columns)), mixed=mixed)


def schema_behind(sql: str, hidden: Collection[str], url: URL, root: Path, seconds: float) -> str:
    """The tables that a query reads, with their keys and the columns that it names."""
    tables, named = names_in(sql, url.get_backend_name())
    unwanted = set(map(folded, hidden))
    lines = []
    # An account may be allowed to read a table, and not its description.
    with suppress(SQLAlchemyError), _read_only(url, root, Deadline(seconds)) as connection:
        catalog = inspect(connection)
        for schema, table in tables:
            with suppress(NoSuchTableError):
                key = catalog.get_pk_constraint(table, schema)["constrained_columns"]
                parts = [
                    f"{column['name']} {column['type'].compile(connection.dialect)}"
                    if not isinstance(column["type"], NullType)
                    else column["name"]
                    for column in catalog.get_columns(table, schema)
                    if column["name"].lower() in named or column["name"] in key
                    if folded(column["name"]) not in unwanted
                ]
                parts += [f"PRIMARY KEY ({', '.join(key)})"] * bool(key)
                lines.append(f"{table}({', '.join(parts)})")
    return "\n".join(lines)


@contextmanager
def _read_only(url: URL, root: Path, deadline: Deadline) -> Iterator[Connection]:
    """Nothing is ever committed."""
    backend = url.get_backend_name()
    options: dict[str, Any] = {}
    if backend == "sqlite":
        url, options = URL.create("sqlite"), {"creator": _sqlite_opener(url, root)}
    elif backend == "postgresql" and "psycopg" in url.get_driver_name():
        options = {"connect_args": {"connect_timeout": max(2, int(min(deadline.left, 15)))}}
    with create_engine(url, poolclass=NullPool, **options).connect() as connection:
        if backend == "sqlite":
            raw: Any = connection.connection.driver_connection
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


def _explain(error: SQLAlchemyError) -> str:
    cause = error.orig if isinstance(error, DBAPIError) else error
    state = getattr(cause, "sqlstate", None) or ""
    said = str(cause).partition("\n")[0]
    if said in ("not authorized", "authorization denied") or "one statement at a time" in said:
        return READ_ONLY
    if state[:2] not in _SAFE_STATES or "DataError" in type(error).__name__ or "JSON path" in said:
        return f"the query failed on a value ({type(cause).__name__}); run it by hand to see which"
    return redact_error(f"the database said: {said}")
