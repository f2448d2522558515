"""Tools with which the writer reads."""

from typing import Any

from signoff.core.markup import fenced
from signoff.sources.library import Library
from signoff.writing.toolbox import Tool, ToolError


def reading_tools(library: Library) -> list[Tool]:
    def fetch(tool_input: dict[str, Any]) -> str:
        page = library.open(str(tool_input.get("url")))
        if page.problem:
            raise ToolError(f"{page.address} cannot be cited: {page.problem}.")
        return fenced("source", page.text, address=page.address, title=page.title)

    schema = {"type": "object", "properties": {"url": {"type": "string"}}, "required": ["url"]}
    return [Tool("fetch", "Read a page so that you can cite it.", schema, fetch, citable=False)]
