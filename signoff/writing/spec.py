"""The `writer` and `specialists` blocks of a deployment."""

from pydantic import Field

from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.sources.kinds import AnySource
from signoff.writing.tools.kinds import AnyToolSpec


class Worker(ModelSpec):
    """A model with instructions and tools."""

    model: str = Field(DEFAULT_WRITER, description="The model's id.")
    instructions: str = Field("", description="Voice, audience and habits. No grader sees this.")
    tools: tuple[AnyToolSpec, ...] = Field((), description="Python functions and MCP servers.")
    web_search: int = Field(0, ge=0, le=100, description="Web searches allowed in each request.")
    max_tool_calls: int = Field(40, ge=1, le=500, description="Tool calls allowed for each draft.")


class WriterSpec(Worker):
    """Who writes, and with what."""

    runbook: tuple[str, ...] = Field((), description="Markdown files of steps to follow.")


class Specialist(Worker):
    """A sub-writer that researches one part, such as one competitor, and hands in notes."""

    name: str | None = Field(None, min_length=1, description="Default: `specialist-N`.")
    task: str = Field(min_length=1, description="What to find out.")
    sources: tuple[AnySource, ...] = Field((), max_length=500, description="What it reads first.")
