"""Tables in a DuckDB that can reach nothing else."""

from collections.abc import Mapping
from threading import Timer

import duckdb
import pandas as pd

from signoff.sources.tables.words import written
from signoff.writing.toolbox import ToolError
from signoff.writing.tools.provenance import check_provenance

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


class Database:
    def __init__(self, tables: Mapping[str, pd.DataFrame]) -> None:
        self._names = set(tables)
        self._connection = duckdb.connect(config=_SEALED)
        for name, frame in tables.items():
            self._connection.register(name, frame)
        self._connection.execute("SET lock_configuration = true")

    def close(self) -> None:
        self._connection.close()

    def answer(self, sql: str) -> str:
        if len(sql) > MAX_SQL_CHARACTERS:
            raise ToolError(f"The query is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        timer = Timer(MAX_SECONDS, self._connection.interrupt)
        timer.start()
        try:
            statements = self._connection.extract_statements(sql)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise ToolError("Give exactly one SELECT. The tables cannot be changed.")
            check_provenance(sql, self._names)
            result = self._connection.execute(sql)
            header = [column[0] for column in result.description]
            rows = result.fetchmany(MAX_ROWS + 1)
        except duckdb.InterruptException:
            raise ToolError(f"The query took more than {MAX_SECONDS} seconds.") from None
        except duckdb.Error as error:
            raise ToolError(str(error)) from None
        finally:
            timer.cancel()
        lines = [" | ".join(map(written, row)) for row in [header, *rows[:MAX_ROWS]]]
        if len(rows) > MAX_ROWS:
            lines.append("(There are more rows. Filter or aggregate to see them.)")
        return "\n".join(lines if rows else [*lines, "(No rows.)"])
