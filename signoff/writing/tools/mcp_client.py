"""A connection to an MCP server, held open for a run. Imported only when one is used."""

import json
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TextIO
from urllib.parse import urlsplit

import anyio
import httpx2
import mcp_types
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from signoff.core.errors import Outage
from signoff.core.secrets import describe, protect, protect_environment, redact_error
from signoff.writing.toolbox import Tool, ToolError

MAX_TOOLS = 200
_LAST_WORDS = 400


@dataclass(frozen=True)
class Endpoint:
    """A URL with its headers, or a command with its variables."""

    url: str | None
    command: list[str]
    headers: dict[str, str] = field(repr=False)
    env: dict[str, str] = field(repr=False)
    start_seconds: float
    timeout_seconds: float

    @property
    def label(self) -> str | None:
        """Not the path or the arguments, which may hold a key."""
        return urlsplit(self.url).hostname if self.url else self.command[0]


def server_tools(server: Endpoint, root: Path, cleanup: ExitStack) -> dict[str, Tool]:
    """By the server's own names for them. Raises `Outage` if it cannot be used."""
    errors = cleanup.enter_context(TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    portal = cleanup.enter_context(start_blocking_portal())
    connection = portal.wrap_async_context_manager(_connect(server, root, errors))
    try:
        client, listed = connection.__enter__()
    except Exception as error:
        errors.seek(0)
        said = " ".join(redact_error(errors.read()).split())[-_LAST_WORDS:]
        raise Outage(
            f"The MCP server {server.label} did not start: {_cause(error, server.start_seconds)}."
            + (f" It said: {said}" if said else "")
        ) from None

    @cleanup.callback
    def close() -> None:
        # A server that has died since is no reason to fail a finished run.
        with suppress(Exception):
            connection.__exit__(None, None, None)

    def run(name: str, tool_input: dict[str, Any]) -> str:
        try:
            result = portal.call(_call, client, name, tool_input, server.timeout_seconds)
        except Exception as error:
            raise ToolError(f"The tool failed: {_cause(error, server.timeout_seconds)}.") from None
        if result.is_error:
            raise ToolError(_as_text(result))
        return _as_text(result)

    return {
        tool.name: Tool(
            tool.name,
            tool.description or tool.name,
            tool.input_schema,
            partial(run, tool.name),
            changes_things=_changes_things(tool.annotations),
        )
        for tool in listed
    }


def _changes_things(hints: mcp_types.ToolAnnotations | None) -> bool:
    """Only if the server says so. A tool that adds and never destroys changes things too."""
    if not hints or hints.read_only_hint:
        return False
    return hints.read_only_hint is False or hints.destructive_hint is not None


@asynccontextmanager
async def _connect(
    server: Endpoint, root: Path, errors: TextIO
) -> AsyncIterator[tuple[Client, list[mcp_types.Tool]]]:
    with anyio.fail_after(server.start_seconds) as limit:
        async with AsyncExitStack() as stack:
            if server.url:
                http = await stack.enter_async_context(_http_client(server))
                transport = streamable_http_client(server.url, http_client=http)
            else:
                transport = stdio_client(_process(server, root), errors)
            client = await stack.enter_async_context(Client(transport))
            listed = await _list_tools(client)
            limit.deadline = float("inf")
            yield client, listed


def _http_client(server: Endpoint) -> httpx2.AsyncClient:
    headers = server.headers
    protect_environment(
        {name.replace("-", "_"): value for name, value in headers.items()}, used=True
    )
    for name, value in headers.items():
        if name.lower() == "authorization":
            protect(value.rpartition(" ")[2])
    # Each call and the start have their own limits.
    return httpx2.AsyncClient(headers=headers, timeout=None)


def _process(server: Endpoint, root: Path) -> StdioServerParameters:
    protect_environment(server.env, used=True)
    program, *arguments = server.command
    return StdioServerParameters(command=program, args=arguments, env=server.env, cwd=root)


async def _list_tools(client: Client) -> list[mcp_types.Tool]:
    page = await client.list_tools()
    listed = list(page.tools)
    while page.next_cursor and len(listed) <= MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        listed += page.tools
    if len(listed) > MAX_TOOLS:
        raise ValueError(f"it lists more than {MAX_TOOLS} tools")
    return listed


async def _call(
    client: Client, name: str, tool_input: dict[str, Any], seconds: float
) -> mcp_types.CallToolResult:
    with anyio.fail_after(seconds):
        return await client.call_tool(name, tool_input)


def _as_text(result: mcp_types.CallToolResult) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    parts = (getattr(block, "resource", block) for block in result.content)
    return "\n".join(getattr(part, "text", "(Content that is not text.)") for part in parts)


def _cause(error: BaseException, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer in {seconds:g} seconds"
    return describe(error).rstrip(".")
