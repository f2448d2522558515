"""The kinds of tool that a deployment can add, and those that are built in."""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from signoff.core.errors import Stop
from signoff.core.outcome import Result
from signoff.core.snapshot import Snapshot
from signoff.core.spec import by_key
from signoff.sources.library import Library
from signoff.sources.source import Source
from signoff.writing.edits import EDIT_DRAFT
from signoff.writing.toolbox import Tool
from signoff.writing.tools.calculate import CALCULATE
from signoff.writing.tools.functions import PythonTool
from signoff.writing.tools.query import query_tools
from signoff.writing.tools.replay import replayed
from signoff.writing.tools.servers import McpServer
from signoff.writing.tools.spec import ToolSpec

KINDS: dict[str, type[ToolSpec]] = {"python": PythonTool, "mcp": McpServer}

AnyToolSpec = Annotated[
    SerializeAsAny[ToolSpec], BeforeValidator(lambda data, info: by_key(KINDS, data, info))
]


def working_tools(
    specs: Sequence[ToolSpec],
    sources: Sequence[Source],
    root: Path,
    library: Library,
    cleanup: ExitStack,
    recorded: Sequence[Snapshot] | None = None,
) -> list[Tool]:
    """Raises `Stop`, before any model is paid, if one cannot be offered."""
    tools = [CALCULATE, *query_tools(sources, root, library, cleanup)]
    own = [tool for spec in specs for tool in spec.open(root, cleanup)]
    tools += own if recorded is None else [replayed(tool, recorded) for tool in own]
    names = Counter([str(EDIT_DRAFT["name"]), "web_search", "fetch", "search_sources"])
    names.update(tool.name for tool in tools)
    if clashes := [name for name, count in names.items() if count > 1]:
        raise Stop(
            Result.FAILED,
            f"More than one tool is called {', '.join(clashes)}. Under `writer.tools`, "
            "give the function another `name`, or the MCP server a `prefix`.",
        )
    return tools
