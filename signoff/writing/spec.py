"""The `writer` block of a deployment."""

from pydantic import Field

from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.writing.tools.kinds import AnyToolSpec


class WriterSpec(ModelSpec):
    """Who writes, and with what."""

    model: str = Field(DEFAULT_WRITER, description="The model's id.")
    instructions: str = Field("", description="Voice, audience and habits. No grader sees this.")
    runbook: tuple[str, ...] = Field((), description="Markdown files of steps to follow.")
    tools: tuple[AnyToolSpec, ...] = Field((), description="Python functions and MCP servers.")
    web_search: int = Field(0, ge=0, le=100, description="Web searches allowed in each request.")
    max_tool_calls: int = Field(40, ge=1, le=500, description="Tool calls allowed for each draft.")
