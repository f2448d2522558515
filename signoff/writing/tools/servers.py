"""An MCP server under `writer.tools`."""

import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from pydantic import Field, SecretStr, model_validator

from signoff.core.spec import mistake
from signoff.writing.toolbox import Tool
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
        from signoff.writing.tools.mcp_client import server_tools

        return server_tools(self, root, cleanup)
