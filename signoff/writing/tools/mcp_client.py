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
from mcp import Client, MCPError
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from signoff.core.errors import Outage
from signoff.core.secrets import describe, protect, protect_environment, redact_error
from signoff.writing.toolbox import MAX_RESULT_CHARACTERS, Tool, ToolError

MAX_TOOLS = 200
MAX_LINKS_READ = 10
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
        silent = isinstance(_first(error), TimeoutError | httpx2.TransportError)
        raise Outage(
            f"The MCP server {server.label} did not start: {_cause(error, server.start_seconds)}."
            + (f" It said: {said}" if said else ""),
            down="service" if silent else None,
        ) from None

    @cleanup.callback
    def close() -> None:
        # A server that has died since is no reason to fail a finished run.
        with suppress(Exception):
            connection.__exit__(None, None, None)

    def run(name: str, tool_input: dict[str, Any]) -> str:
        try:
            text, failed = portal.call(_call, client, name, tool_input, server.timeout_seconds)
        except Exception as error:
            raise ToolError(f"The tool failed: {_cause(error, server.timeout_seconds)}.") from None
        if failed:
            raise ToolError(text)
        return str(text)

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
) -> tuple[str, bool]:
    """The result as text, and whether it is an error."""
    with anyio.fail_after(seconds) as limit:
        result = await client.call_tool(name, tool_input)
    parts = [_as_text(block) for block in result.content]
    if _says_more(result.structured_content, parts):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    links = [block for block in result.content if isinstance(block, mcp_types.ResourceLink)]
    # Only the server can open most links. One that it cannot, or not in time, stays a link.
    with anyio.CancelScope(deadline=limit.deadline):
        for link in links[:MAX_LINKS_READ]:
            room = MAX_RESULT_CHARACTERS - sum(len(part) + 1 for part in parts)
            parts.append(await _linked(client, link, room))
    return "\n".join(filter(None, parts)), result.is_error


async def _linked(client: Client, link: mcp_types.ResourceLink, room: int) -> str:
    with suppress(MCPError):
        if (link.size or 0) <= room:
            contents = (await client.read_resource(link.uri)).contents
            text = "\n".join([f"{link.uri} holds:", *map(_as_text, contents)])
            return text if len(text) <= room else ""
    return ""


def _as_text(block: Any) -> str:
    if isinstance(block, mcp_types.ResourceLink):
        about = filter(None, [block.title or block.name, block.description])
        return f"Link: {block.uri} ({': '.join(about)})"
    return getattr(getattr(block, "resource", block), "text", "(Content that is not text.)")


def _says_more(structured: Any, texts: list[str]) -> bool:
    """Many servers give the same data twice, and wrap what is no object as `{"result": ...}`."""
    forms = [structured]
    if isinstance(structured, dict) and structured.keys() == {"result"}:
        forms.append(structured["result"])
    readings = [texts]
    with suppress(ValueError):
        readings.append([json.loads(text) for text in texts])
    repeated = any(read in ([form], form) for read in readings for form in forms)
    return structured is not None and not (texts and repeated)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


def _cause(error: BaseException, seconds: float) -> str:
    if isinstance(error := _first(error), TimeoutError):
        return f"no answer in {seconds:g} seconds"
    return describe(error).rstrip(".")
