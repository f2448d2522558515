"""The `writer` and `specialists` blocks of a deployment."""

from typing import Literal, Self

from pydantic import Field, model_validator

from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.core.spec import mistake
from signoff.sources.kinds import AnySource
from signoff.writing.tools.kinds import AnyToolSpec

_MANAGED_KEYS = (
    "outcome_iterations",
    "sandbox_tools",
    "agent_id",
    "environment_id",
    "keep_session",
)


class Worker(ModelSpec):
    """A model with instructions and tools."""

    model: str = Field(DEFAULT_WRITER, description="The model's id.")
    instructions: str = Field("", description="Voice, audience and habits. No grader sees this.")
    tools: tuple[AnyToolSpec, ...] = Field((), description="Python functions and MCP servers.")
    web_search: int = Field(0, ge=0, le=100, description="Web searches allowed for each draft.")
    max_tool_calls: int = Field(40, ge=1, le=500, description="Tool calls allowed for each draft.")


class WriterSpec(Worker):
    """Who writes, and with what."""

    runbook: tuple[str, ...] = Field((), description="Markdown files of steps to follow.")
    backend: Literal["messages", "managed"] = Field(
        "messages", description="The Messages API, or Anthropic's Managed Agents."
    )
    outcome_iterations: int = Field(
        3, ge=1, le=20, description="Managed: the platform's rounds before each of our gradings."
    )
    sandbox_tools: tuple[Literal["bash", "glob", "grep"], ...] = Field(
        (), description="Managed: built-in tools besides reading and writing files."
    )
    agent_id: str | None = Field(None, description="Managed: use this agent.")
    environment_id: str | None = Field(None, description="Managed: use this environment.")
    keep_session: bool = Field(False, description="Managed: do not delete the agent session.")

    @model_validator(mode="after")
    def _managed_keys_need_that_backend(self) -> Self:
        for key in _MANAGED_KEYS:
            if key in self.model_fields_set and self.backend != "managed":
                raise mistake(f'"{key}" does nothing here. Add `backend: managed`.', at=(key,))
        return self


class Specialist(Worker):
    """A sub-writer that researches one part, such as one competitor, and hands in notes."""

    name: str | None = Field(None, min_length=1, description="Default: `specialist-N`.")
    task: str = Field(min_length=1, description="What to find out.")
    sources: tuple[AnySource, ...] = Field((), max_length=500, description="What it reads first.")
