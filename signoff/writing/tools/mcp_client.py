"""A connection to an MCP server, held open for a run. Imported only when one is used."""

import json
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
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

from signoff.core.errors import Outage, suggest
from signoff.core.secrets import describe, protect, protect_environment, redact
from signoff.writing.toolbox import Tool, ToolError
from signoff.writing.tools.servers import McpServer

MAX_TOOLS = 200
_LAST_WORDS = 400


def server_tools(server: McpServer, root: Path, cleanup: ExitStack) -> list[Tool]:
    """Raises `Outage` if the server cannot be used."""
    # Not the path or the arguments, which may hold a key.
    label = urlsplit(server.url).hostname if server.url else server.command[0]
    errors = cleanup.enter_context(TemporaryFile("w+", errors="replace"))  # noqa: SIM115
    portal = cleanup.enter_context(start_blocking_portal())
    connection = portal.wrap_async_context_manager(_connect(server, root, errors))
    try:
        client, listed = connection.__enter__()
    except Exception as error:
        errors.seek(0)
        said = " ".join(redact(errors.read()).split())[-_LAST_WORDS:]
        raise Outage(
            f"The MCP server {label} did not start: {_cause(error, server.start_seconds)}."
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

    by_name = {tool.name: tool for tool in listed}
    for name in server.only:
        if name not in by_name:
            raise Outage(f'The MCP server {label} has no tool "{name}". {suggest(name, by_name)}')
    return [
        Tool(
            re.sub(r"[^a-zA-Z0-9_-]", "_", server.prefix + name)[:64],
            by_name[name].description or name,
            by_name[name].input_schema,
            partial(run, name),
        )
        # Sorted, so that the same tools make the same prompt for the cache.
        for name in sorted(set(server.only or by_name))
    ]


@asynccontextmanager
async def _connect(
    server: McpServer, root: Path, errors: TextIO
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


def _http_client(server: McpServer) -> httpx2.AsyncClient:
    headers = {name: value.get_secret_value() for name, value in server.headers.items()}
    protect_environment({name.replace("-", "_"): value for name, value in headers.items()})
    for name, value in headers.items():
        if name.lower() == "authorization":
            protect(value.rpartition(" ")[2])
    # Each call and the start have their own limits.
    return httpx2.AsyncClient(headers=headers, timeout=None)


def _process(server: McpServer, root: Path) -> StdioServerParameters:
    env = {name: value.get_secret_value() for name, value in server.env.items()}
    protect_environment(env)
    program, *arguments = server.command
    return StdioServerParameters(command=program, args=arguments, env=env, cwd=root)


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
