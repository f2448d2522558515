"""A database query as a source."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, SecretStr, field_validator

from signoff.core.period import Period
from signoff.core.secrets import protect, redact
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.sources.download import Unreadable
from signoff.sources.source import SourceContext
from signoff.sources.tables.source import TableSource

if TYPE_CHECKING:
    from sqlalchemy import URL

    from signoff.sources.tables.table import Table


class SqlSource(TableSource):
    """The result of a read-only query, as a table."""

    sql: str = Field(
        pattern=r"\S",
        description="One SELECT. It may use a `period`'s `:start`, `:end` and `:previous_start`.",
    )
    database: SecretStr = Field(
        description="A SQLAlchemy URL, such as `sqlite:///data/shop.db` or `${WAREHOUSE_URL}`."
    )
    name: str | None = Field(
        None,
        pattern=r"^[\w-]{1,60}$",
        description="It is cited as `tool:NAME`. Default: a name made from the query.",
    )
    max_rows: int = Field(
        1_000_000, ge=1, le=5_000_000, description="A longer result is refused, never cut."
    )
    timeout_seconds: float = Field(120, gt=0, le=3600, description="The query's time limit.")

    @field_validator("database")
    @classmethod
    def _is_url(cls, database: SecretStr) -> SecretStr:
        url = _parse(database)
        for password in (url.password, *url.normalized_query.get("password", ())):
            protect(password or "")
        return database

    @property
    def title(self) -> str:
        place = _parse(self.database)
        return self.name or f"sql-{digest([self.sql, place.host, place.database])[:6]}"

    @property
    def address(self) -> str:
        return f"tool:{self.title}"

    @property
    def parameters(self) -> list[str]:
        """Those of the period that the query uses. Raises `Unreadable`."""
        if ":" not in self.sql:
            return []
        from signoff.sources.tables.statement import parameters_in

        return parameters_in(self.sql, _parse(self.database).get_backend_name())

    def read(self, around: SourceContext) -> list[Snapshot]:
        from signoff.sources.tables.database import schema_behind
        from signoff.sources.tables.statement import columns_before_start

        table, url = self.load(around.root, around.period), _parse(self.database)
        snapshot = self.profiled(table, self.title, around)
        facts = {
            "sql": redact(self.sql.strip()),
            "parameters": {name: str(day) for name, day in self._bound(around.period).items()},
            "schema": schema_behind(self.sql, self.hide, url, around.root, self.timeout_seconds),
            "previous_columns": columns_before_start(self.sql, url.get_backend_name()),
            "lacks_period": self._lacks(table, around.period),
        }
        return [snapshot.model_copy(update={"facts": snapshot.facts | facts})]

    def load(self, root: Path, period: Period | None) -> "Table":
        from signoff.sources.tables.database import run_query
        from signoff.sources.tables.table import Table

        url, bound = _parse(self.database), self._bound(period)
        cells = run_query(self.sql, bound, url, root, self.max_rows, self.timeout_seconds)
        return Table.from_database(cells, self)

    def _bound(self, period: Period | None) -> dict[str, date]:
        if not period and self.parameters:
            raise Unreadable(
                f"the query uses :{self.parameters[0]}; give the deployment a `period`"
            )
        return {name: period.parameters[name] for name in self.parameters} if period else {}

    def _lacks(self, table: "Table", period: Period | None) -> bool:
        """Whether it asks for the period and holds nothing from it."""
        from signoff.sources.tables.statement import columns_from_start, columns_up_to_end

        if not period or not {"start", "end"} & set(self.parameters):
            return False
        backend = _parse(self.database).get_backend_name()
        own = list(filter(None, map(table.find, columns_from_start(self.sql, backend))))
        columns = own or table.columns
        # The sum of no rows is NULL, and their count is 0.
        numbers = [column.values for column in columns if column.type == "number"]
        if all(column.empty.all() for column in columns):
            return True
        if numbers and not any(values.fillna(0).any() for values in numbers):
            return True
        return table.reaches(period, columns_up_to_end(self.sql, backend)) is False


def _parse(database: SecretStr) -> "URL":
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    try:
        url = make_url(database.get_secret_value())
    except (ArgumentError, ValueError):
        raise ValueError(
            "`database` is not a database URL. "
            "Write it as sqlite:///data/shop.db or postgresql://user:password@host/name."
        ) from None
    if "@" in (url.host or ""):
        raise ValueError("the password in `database` holds an @. Write it as %40.")
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url
