"""Tables in a DuckDB that can reach nothing else."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from threading import Lock, Timer
from typing import Any

import duckdb
import pyarrow as pa
import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify

from signoff.core.document import Block, Document
from signoff.core.period import Period
from signoff.core.text import plural
from signoff.sources.tables.grid import grid_blocks
from signoff.sources.tables.words import written
from signoff.writing.toolbox import ToolError, ToolResult
from signoff.writing.tools.joins import check_joins
from signoff.writing.tools.measures import columns_before, headings_of
from signoff.writing.tools.provenance import check_provenance, typed_labels

MAX_SECONDS = 20
MAX_ROWS = 200
MAX_SQL_CHARACTERS = 10_000

_SEALED: dict[str, str | bool | int | float | list[str]] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "memory_limit": "1GB",
    "temp_directory": "",
    "threads": 2,
}
_CANNOT_CHECK = "That SQL cannot be checked. Write it more plainly."


class Database:
    def __init__(
        self,
        tables: Mapping[str, pa.Table],
        origins: Mapping[str, str],
        period: Period | None = None,
    ) -> None:
        """`origins` says where each table is from."""
        self._period = period
        self._schemas = {name: table.schema for name, table in tables.items()}
        self._described: dict[str, str] = {}
        self._lock = Lock()
        self._connection = duckdb.connect(config=_SEALED)
        for name, table in tables.items():
            # A table, since a view has no rowid to tell repeated rows by.
            relation = self._connection.from_arrow(table)
            relation.create(f'"{name}"')
            columns = map("{} {}".format, table.column_names, relation.types)
            about = f"{plural(table.num_rows, 'row')}, from {origins[name]}"
            self._described[name] = f"{name}({', '.join(columns)}) -- {about}"
        self._connection.execute("SET lock_configuration = true")

    def close(self) -> None:
        self._connection.close()

    def answer(self, sql: str) -> ToolResult:
        if len(sql) > MAX_SQL_CHARACTERS:
            raise ToolError(f"The query is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        timer = Timer(MAX_SECONDS, self._connection.interrupt)
        try:
            with self._lock:
                timer.start()
                return self._answer(sql)
        except duckdb.InterruptException:
            raise ToolError(f"The query took more than {MAX_SECONDS} seconds.") from None
        except duckdb.Error as error:
            raise ToolError(str(error)) from None
        except sqlglot.errors.SqlglotError:
            raise ToolError(_CANNOT_CHECK) from None
        finally:
            timer.cancel()

    def _answer(self, sql: str) -> ToolResult:
        statements = self._connection.extract_statements(sql)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise ToolError("Give exactly one SELECT. The tables cannot be changed.")
        query = sqlglot.parse_one(sql, dialect="duckdb")
        assumed = check_provenance(query, self._schemas)
        result = self._connection.execute(sql)
        names = [column[0] for column in result.description]
        rows = result.fetchmany(MAX_ROWS + 1)
        resolved = self._resolved(query)
        check_joins(resolved, self._count_rows)
        shown = [[_plain(value) for value in row] for row in rows[:MAX_ROWS]]
        headings = headings_of(resolved, names, shown, self._schemas)
        blocks = list(grid_blocks(headings, shown, typed_labels(query)))
        if len(rows) > MAX_ROWS:
            blocks.append(Block(text="(There are more rows. Filter or aggregate to see them.)"))
        elif not rows:
            blocks.append(Block(text="(No rows.)"))
        if assumed:
            note = "(You typed a number into this, so it is evidence only if the task or a cited "
            blocks.insert(0, Block(text=f"{note}source gives that number.)"))
        read = {table.name.lower() for table in query.find_all(exp.Table)}
        schema = "\n".join(text for name, text in self._described.items() if name in read)
        facts = {"sql": sql, "schema": schema, "assumed": assumed}
        if self._period:
            facts["previous_columns"] = columns_before(resolved, names, self._period.start)
        return ToolResult(Document(blocks=tuple(blocks)), facts)

    def _resolved(self, query: exp.Expr) -> exp.Expr:
        """With stars spelled out, and each column under the name of its table."""
        schema: dict[str, Any] = {
            name: dict.fromkeys(fields.names, "UNKNOWN") for name, fields in self._schemas.items()
        }
        resolved = qualify(query.copy(), "duckdb", schema=schema, validate_qualify_columns=False)
        # sqlglot does not know all of DuckDB's aggregates, such as mean and fsum.
        for call in list(resolved.find_all(exp.Anonymous)):
            if call.name.lower() in self._aggregates:
                call.replace(exp.AnonymousAggFunc(this=call.name, expressions=call.expressions))
        return resolved

    @cached_property
    def _aggregates(self) -> set[str]:
        listed = "SELECT function_name FROM duckdb_functions() WHERE function_type = 'aggregate'"
        return {name for (name,) in self._connection.execute(listed).fetchall()}

    def _count_rows(self, probe: exp.Expr) -> Sequence[int]:
        try:
            return self._connection.execute(probe.sql("duckdb")).fetchall()[0]
        except (duckdb.BinderException, duckdb.ParserException):
            raise ToolError(f"{_CANNOT_CHECK} Put each join in a WITH of its own.") from None


def _plain(value: object) -> object:
    """Python would write a duration as "1 day, 2:00:00"."""
    if isinstance(value, timedelta):
        hours = value / timedelta(hours=1)
        return f"{written(hours)} hours" if abs(hours) < 48 else f"{written(hours / 24)} days"
    return value
