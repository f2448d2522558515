"""Read-only SQL on the table sources whose rows are shared."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from signoff.core.snapshot import Snapshot
from signoff.sources.library import Library
from signoff.sources.source import Source
from signoff.sources.tables.spec import TableSource
from signoff.writing.toolbox import Tool

if TYPE_CHECKING:
    from signoff.writing.tools.database import Database

_SCHEMA = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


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

        tables = {name: source.load(root).frame for name, (source, _) in shared.items()}
        opened = Database(tables)
        cleanup.callback(opened.close)
        return opened

    def run(tool_input: dict[str, Any]) -> str:
        return database().answer(str(tool_input.get("sql", "")))

    names = ", ".join(f'"{name}" ({snapshot.address})' for name, (_, snapshot) in shared.items())
    return [Tool("query", f"Run one DuckDB SELECT on all rows of: {names}.", _SCHEMA, run)]
