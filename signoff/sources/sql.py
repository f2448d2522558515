"""A database query as a source."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field, SecretStr, field_validator

from signoff.core.secrets import protect
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.sources.source import SourceContext
from signoff.sources.tables.spec import TableSource

if TYPE_CHECKING:
    from sqlalchemy import URL

    from signoff.sources.tables.cells import Cells


class SqlSource(TableSource):
    """The result of a read-only query, as a table."""

    sql: str = Field(pattern=r"\S", description="One SELECT.")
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

    def read(self, around: SourceContext) -> list[Snapshot]:
        return [self.profiled(self.title, around)]

    def cells(self, root: Path) -> "Cells":
        from signoff.sources.tables.database import run_query

        return run_query(self.sql, _parse(self.database), root, self.max_rows, self.timeout_seconds)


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
