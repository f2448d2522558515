"""An MCP server under `writer.tools`."""

import re
import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from signoff.core.errors import Outage, suggest
from signoff.core.spec import mistake
from signoff.writing.toolbox import Tool
from signoff.writing.tools.mcp_schema import acceptable
from signoff.writing.tools.spec import ToolSpec


class McpServer(ToolSpec):
    """An MCP server, whose tools the writer may call."""

    mcp: str | tuple[str, ...] = Field(
        min_length=1,
        description="Its URL, or the command that starts it: one line, or a list of words. "
        "The command runs in the workspace's folder, with no shell.",
    )
    env: dict[str, SecretStr] = Field(
        default_factory=dict,
        description="Variables for the command, which inherits only basics such as PATH and HOME.",
    )
    headers: dict[str, SecretStr] = Field(
        default_factory=dict, description="Sent with each request to the URL."
    )
    only: tuple[str, ...] = Field((), description="The tools to offer. Default: all of them.")
    prefix: str = Field(
        "", pattern=r"^[a-zA-Z0-9_-]{0,32}$", description="Put before the name of each tool."
    )
    changes_things: bool | tuple[str, ...] = Field(
        (),
        description="The tools that a dry run or an eval must not run, beside those that the "
        "server marks as not read-only. `true` means all of them, and `false` none.",
    )
    start_seconds: float = Field(60, gt=0, le=600, description="The time limit for connecting.")

    @property
    def url(self) -> str | None:
        is_url = isinstance(self.mcp, str) and self.mcp.startswith(("http://", "https://"))
        return str(self.mcp) if is_url else None

    @property
    def command(self) -> list[str]:
        return shlex.split(self.mcp) if isinstance(self.mcp, str) else list(self.mcp)

    @model_validator(mode="after")
    def _options_fit(self) -> Self:
        if self.url and self.env:
            raise mistake("`env` is for a command. Use `headers` with a URL.", at=("env",))
        if not self.url and self.headers:
            raise mistake("`headers` is for a URL. Use `env` with a command.", at=("headers",))
        if not self.url and not self.command:
            raise mistake("`mcp` is blank. Give a URL or a command.", at=("mcp",))
        return self

    def open(self, root: Path, cleanup: ExitStack) -> list[Tool]:
        from signoff.writing.tools.mcp_client import Endpoint, server_tools

        headers, env = _revealed(self.headers), _revealed(self.env)
        command = [] if self.url else self.command
        server = Endpoint(self.url, command, headers, env, self.start_seconds, self.timeout_seconds)
        tools = server_tools(server, root, cleanup)
        declared = self.changes_things if isinstance(self.changes_things, tuple) else ()
        for name in (*self.only, *declared):
            if name not in tools:
                fix = suggest(name, tools)
                raise Outage(f'The MCP server {server.label} has no tool "{name}". {fix}')
        # Sorted, so that the same tools make the same prompt for the cache.
        return [self._offered(tools[name]) for name in sorted(set(self.only or tools))]

    def _offered(self, tool: Tool) -> Tool:
        if isinstance(self.changes_things, bool):
            changes_things = self.changes_things
        else:
            changes_things = tool.changes_things or tool.name in self.changes_things
        name = re.sub(r"[^a-zA-Z0-9_-]", "_", self.prefix + tool.name)[:64]
        return replace(acceptable(tool), name=name, built_in=False, changes_things=changes_things)


def _revealed(secrets: dict[str, SecretStr]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in secrets.items()}
