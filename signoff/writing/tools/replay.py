"""In a frozen case, a tool answers as it did in the run that the case was made from."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from signoff.core.snapshot import Snapshot
from signoff.writing.toolbox import Tool, ToolError, ToolResult


def replayed(tool: Tool, recorded: Sequence[Snapshot]) -> Tool:
    """The tool itself is never called: today's answer would not fit the case's date."""
    results = [result for result in recorded if result.title == tool.name]

    def run(tool_input: dict[str, Any]) -> ToolResult:
        for result in results:
            if result.facts["input"] == tool_input:
                return ToolResult(result.document)
        inputs = dict.fromkeys(json.dumps(r.facts["input"], ensure_ascii=False) for r in results)
        if not inputs:
            raise ToolError(f"{tool.name} is not available in this run.")
        raise ToolError(f"In this run {tool.name} can answer only: {'; '.join(inputs)}")

    return replace(tool, run=run)
