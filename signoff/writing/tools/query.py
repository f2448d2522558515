"""Read-only SQL on the table sources whose rows are shared."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.sources.library import Library
from signoff.sources.source import Source
from signoff.sources.tables.source import TableSource
from signoff.writing.toolbox import Tool, ToolError, ToolResult, schema_of

if TYPE_CHECKING:
    import pyarrow as pa

    from signoff.writing.tools.database import Database

_SCHEMA = schema_of(sql={"type": "string"})


def query_tools(
    sources: Sequence[Source], root: Path, library: Library, cleanup: ExitStack
) -> list[Tool]:
    """None unless rows are shared: with filters, even counts would give away every cell."""
    shared: dict[str, tuple[TableSource, Snapshot]] = {}
    for source in sources:
        if isinstance(source, TableSource) and source.share_rows:
            snapshot = library.get(source.address)
            if snapshot and snapshot.live and snapshot.kind == "table":
                name = re.sub(r"\W+", "_", PurePath(snapshot.title).stem).lower()
                shared[f"{name}_{len(shared) + 1}" if name in shared else name] = source, snapshot
    if not shared:
        return []

    @cache
    def database() -> "Database":
        from signoff.writing.tools.database import Database

        tables = {name: _rows(*pair, root) for name, pair in shared.items()}
        origins = {name: _origin(read) for name, (_, read) in shared.items()}
        opened = Database(tables, origins, _period_of(next(iter(shared.values()))[1]))
        cleanup.callback(opened.close)
        return opened

    def run(tool_input: dict[str, Any]) -> ToolResult:
        return database().answer(str(tool_input.get("sql", "")))

    names = ", ".join(f'"{name}" ({snapshot.address})' for name, (_, snapshot) in shared.items())
    return [Tool("query", f"Run one DuckDB SELECT on all rows of: {names}.", _SCHEMA, run)]


def _rows(source: TableSource, snapshot: Snapshot, root: Path) -> "pa.Table":
    """The table that the snapshot describes, whatever the source holds by now."""
    from signoff.sources.tables.stored import as_arrow, unpacked

    if packed := snapshot.facts.get("parquet"):
        rows = unpacked(packed)
    else:
        table = source.load(root, _period_of(snapshot))
        if table.digest != snapshot.facts["digest"]:
            raise ToolError(
                f"{snapshot.address} has changed since it was read, and no copy of its rows was "
                "kept. Work from its profile."
            )
        rows = as_arrow(table)
    return rows.select([name for name in rows.column_names if not source.hides(name)])


def _period_of(snapshot: Snapshot) -> Period | None:
    return Period.model_validate(period) if (period := snapshot.facts.get("period")) else None


def _origin(snapshot: Snapshot) -> str:
    if sql := snapshot.facts.get("sql"):
        bound = (f":{name} = {day}" for name, day in snapshot.facts["parameters"].items())
        return ", ".join([f"the result of {' '.join(sql.split())}", *bound])
    return snapshot.address
