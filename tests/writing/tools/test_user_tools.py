import json
import socket
import sys
from contextlib import ExitStack
from threading import Thread

import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from pydantic import TypeAdapter, ValidationError

from signoff.core.errors import Stop
from signoff.sources.library import Library
from signoff.testing.replies import calls, prompt_of
from signoff.writing.toolbox import NOT_RUN, ToolError
from signoff.writing.tools.kinds import AnyToolSpec, working_tools
from tests.sandbox import signoff

FUNCTIONS = '''
from __future__ import annotations
import time
from datetime import date

def seats(plan: str, on: date, json: bool = False) -> dict:
    """Count the seats sold.

    Args:
        plan: The plan's name.
    """
    return {"plan": plan, "year": on.year, "seats": 120}

async def motto():
    return "Ship it"

def slow(): time.sleep(3)
def broken(): raise KeyError("no such account")
def refund(): open("refunded", "a").close()
def fetch(): ...
def odd(clock: time.struct_time, lock: type(time)): ...
'''
SERVER = """
import os, anyio
from mcp.server.mcpserver import MCPServer
server = MCPServer("shop")

@server.tool()
def environment() -> str:
    return str(dict(os.environ))

@server.tool()
def fails() -> str:
    raise ValueError

@server.tool()
async def slow() -> str:
    await anyio.sleep(60)

@server.tool()
def dies() -> str:
    os._exit(1)

@server.tool()
def unwanted() -> str: ...

@server.tool(annotations={"readOnlyHint": False})
def pays() -> str: ...

@server.tool(annotations={"destructiveHint": True})
def deletes() -> str: ...

@server.tool(annotations={"readOnlyHint": True})
def looks() -> str: ...

server.run()
"""


@pytest.fixture
def offer(tmp_path):
    (tmp_path / "mine.py").write_text(FUNCTIONS)

    def offer(**keys):
        spec = TypeAdapter(AnyToolSpec).validate_python(keys, context={"root": tmp_path})
        return {t.name: t for t in working_tools([spec], [], tmp_path, Library(None), cleanup)}

    with ExitStack() as cleanup:
        yield offer


def test_a_function_is_described_by_its_signature_and_docstring(offer):
    seats = offer(python="mine.py:seats")["seats"]

    assert seats.description == "Count the seats sold."
    assert seats.input_schema["required"] == ["plan", "on"]
    assert seats.input_schema["properties"]["plan"] == {
        "type": "string",
        "description": "The plan's name.",
    }
    assert json.loads(seats.run({"plan": "a", "on": "2026-01-02", "json": True}))["year"] == 2026
    with pytest.raises(ToolError, match="on: Field required"):
        seats.run({"plan": "Team"})


def test_a_function_may_be_async_and_has_a_time_limit(offer):
    assert offer(python="mine.py:motto")["motto"].run({}) == "Ship it"
    with pytest.raises(ToolError, match=r"no answer in 0\.05 seconds"):
        offer(python="mine.py:slow", timeout_seconds=0.05)["slow"].run({})


@pytest.mark.parametrize(
    ("reference", "message"),
    [("mine.py:seat", 'Did you mean "seats"'), ("x.py:f", "x.py"), ("mine.py:odd", "as JSON")],
)
def test_a_wrong_reference_is_caught_on_loading(offer, reference, message):
    with pytest.raises(ValidationError, match=message):
        offer(python=reference)


def test_two_tools_cannot_share_a_name(offer):
    with pytest.raises(Stop, match="More than one tool is called fetch"):
        offer(python="mine.py:fetch")
    assert "fetch_mine" in offer(python="mine.py:fetch", name="fetch_mine")


def test_the_writer_sees_results_and_failures_and_the_run_goes_on(sandbox, claude):
    sandbox.write("mine.py", FUNCTIONS)
    sandbox.deployment(
        writer={"tools": [{"python": "mine.py:motto"}, {"python": "mine.py:broken"}]}
    )
    claude.writer.replies = [calls("motto"), calls("broken"), sandbox.draft()]

    assert sandbox.run().row.status == "delivered"
    seen = prompt_of(claude.writer.requests[-1])
    assert "Ship it" in seen
    assert "KeyError: 'no such account'" in seen


def test_a_dry_run_names_its_tools_and_runs_none_that_changes_things(sandbox, claude):
    sandbox.write("mine.py", FUNCTIONS)
    tools = [{"python": "mine.py:motto"}, {"python": "mine.py:refund", "changes_things": True}]
    sandbox.deployment(writer={"tools": tools})
    claude.writer.replies = [calls("motto"), calls("refund"), sandbox.draft()]

    said = signoff("run", "brief", "--dry-run").stderr

    assert said.index("dry run or an eval: motto.") < said.index("Writing draft 1")
    assert "will not be run: refund." in said
    assert all(text in prompt_of(claude.writer.requests[-1]) for text in ("Ship it", NOT_RUN))
    assert not (sandbox.root / "refunded").exists()
    claude.writer.replies = [calls("refund"), sandbox.draft()]
    sandbox.run()
    assert (sandbox.root / "refunded").exists()


def test_an_eval_does_the_same_and_says_so_once(sandbox, claude):
    sandbox.write("mine.py", FUNCTIONS)
    sandbox.deployment(writer={"tools": [{"python": "mine.py:refund", "changes_things": True}]})
    sandbox.write("deployments/brief.cases.yaml", [{"id": "a"}, {"id": "b"}])
    claude.writer.replies = [
        lambda request: sandbox.draft() if NOT_RUN in prompt_of(request) else calls("refund")
    ]

    said = signoff("eval", "brief").output

    assert said.count("will not be run: refund.") == 1, said
    assert NOT_RUN in prompt_of(claude.writer.requests[-1])
    assert not (sandbox.root / "refunded").exists()


def test_a_servers_hints_and_the_users_list_both_say_what_changes_things(offer, tmp_path):
    (tmp_path / "server.py").write_text(SERVER)

    tools = offer(mcp=[sys.executable, "server.py"], changes_things=["dies"])

    assert [t.name for t in tools.values() if t.changes_things] == ["deletes", "dies", "pays"]


def test_a_server_started_by_command_gets_none_of_our_keys(offer, tmp_path, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ours")
    (tmp_path / "server.py").write_text(SERVER)
    tools = offer(
        mcp=[sys.executable, "server.py"],
        env={"SHOP": "theirs"},
        only=["environment", "fails", "slow", "dies"],
        prefix="shop_",
        timeout_seconds=1,
    )

    for name, message in (("shop_fails", "fails"), ("shop_slow", "no answer in 1 seconds")):
        with pytest.raises(ToolError, match=message):
            tools[name].run({})
    environment = tools["shop_environment"].run({})
    with pytest.raises(ToolError, match="closed"):
        tools["shop_dies"].run({})

    assert "theirs" in environment
    assert "sk-ours" not in environment
    assert "shop_unwanted" not in tools


def test_a_server_is_reached_by_url_with_its_headers(offer):
    shop = MCPServer("shop")

    @shop.tool()
    def who(context: Context) -> str:
        return context.request_context.request.headers["x-team"]

    server = uvicorn.Server(uvicorn.Config(shop.streamable_http_app(), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listening:
        (serving := Thread(target=server.run, args=([listening],), daemon=True)).start()
        url = f"http://127.0.0.1:{listening.getsockname()[1]}/mcp"
        try:
            assert offer(mcp=url, headers={"X-Team": "growth"})["who"].run({}) == "growth"
        finally:
            server.should_exit = True
            serving.join(10)


@pytest.mark.parametrize(
    ("command", "seconds", "message"),
    [
        ("no-such-program --flag", 30, "no-such-program did not start: FileNotFoundError"),
        ([sys.executable, "-c", "raise SystemExit('Set SHOP first')"], 30, "It said: Set SHOP"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], 0.2, r"no answer in 0\.2 seconds"),
    ],
)
def test_a_server_that_will_not_start_stops_the_run_with_the_cause(
    offer, command, seconds, message
):
    with pytest.raises(Stop, match=message):
        offer(mcp=command, start_seconds=seconds)


ODD_SERVER = """
import mcp_types as t
from mcp.server.mcpserver import MCPServer

def text(words): return t.TextContent(type="text", text=words)
def link(uri): return t.ResourceLink(type="resource_link", uri=uri, name="Orders")
def kind(name, /, **more):
    properties = {"by": {"const": name}, **more}
    return {"properties": properties, "required": list(properties)}

FIND = {
    "type": "object",
    "$defs": {"Id": kind("id", id={"type": "integer"})},
    "oneOf": [{"$ref": "#/$defs/Id"}, kind("name", name={"type": "string"})],
    "allOf": [{"properties": {"$top": {"type": "integer"}}, "required": ["$top"]}],
}

class Odd(MCPServer):
    async def list_tools(self):
        return [t.Tool(name="find", input_schema=FIND), *await super().list_tools()]

    async def call_tool(self, name, arguments, context=None):
        if name != "find":
            return await super().call_tool(name, arguments, context)
        content = [text("Found one."), link("shop://orders"), link("https://example.com/more")]
        return t.CallToolResult(content=content, structured_content={"asked": arguments})

server = Odd("shop")

@server.resource("shop://orders")
def orders() -> str: return "Order 7 came to $120"

@server.tool()
def totals() -> dict[str, int]: return {"orders": 4312}

@server.tool()
def names() -> list[str]: return ["Ann", "Bo"]

server.run()
"""


def test_any_schema_that_mcp_allows_is_offered_and_all_of_a_result_is_read(sandbox, claude):
    sandbox.write("server.py", ODD_SERVER)
    sandbox.deployment(writer={"tools": [{"mcp": [sys.executable, "server.py"]}]})

    def find(request):
        [tool] = (tool for tool in request["tools"] if tool["name"] == "find")
        schema = tool["input_schema"]
        top, by = schema["required"]
        assert set(schema["properties"]) == {top, "by", "id", "name"}
        assert schema["properties"][by] == {"anyOf": [{"const": "id"}, {"const": "name"}]}
        assert '"oneOf"' in tool["description"]
        return calls("find", by="id", id=7, **{top: 1})

    claude.writer.replies = [find, calls("totals"), calls("names"), sandbox.draft()]

    run = sandbox.run()

    found, totals, names = (use.output for use in run.tool_uses())
    assert run.row.status == "delivered"
    assert '{"asked": {"by": "id", "id": 7, "$top": 1}}' in found
    assert "Link: https://example.com/more (Orders)" in found
    assert "shop://orders holds:\nOrder 7 came to $120" in found
    assert (totals.count("4312"), names.count("Ann")) == (1, 1)


def test_a_web_page_is_not_taken_for_a_server(offer, site):
    with pytest.raises(Stop, match=r"127\.0\.0\.1 did not start") as refusal:
        offer(mcp=f"{site.url}/mcp")

    assert refusal.value.down is None


def test_a_server_that_cannot_be_reached_is_left_for_a_later_try(offer):
    with socket.socket() as not_listening, pytest.raises(Stop) as outage:
        not_listening.bind(("127.0.0.1", 0))
        offer(mcp=f"http://127.0.0.1:{not_listening.getsockname()[1]}/mcp")

    assert outage.value.down == "service", outage.value
