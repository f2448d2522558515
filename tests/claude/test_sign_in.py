import json
import os
import struct
from base64 import b64encode
from dataclasses import replace
from zlib import crc32

import pytest

from signoff.claude.client import Claude
from signoff.claude.sign_in import has_credentials
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, UserError
from signoff.core.meter import Tally
from signoff.core.secrets import redact
from signoff.core.settings import Settings
from signoff.testing.judge import judge
from signoff.testing.messages import API_KEY
from signoff.testing.replies import error
from signoff.testing.server import Response, StandIn
from tests.sandbox import PRICING, signoff

SEARCH = {"type": "web_search_20260318", "name": "web_search", "allowed_callers": ["direct"]}


def ask(tally=None, model="claude-haiku-5-5", **request):
    claude = Claude(Settings(), tally or Tally(), Deadline(60))
    messages = [{"role": "user", "content": "Hello"}]
    return claude.ask(ModelSpec(model=model), "test", messages=messages, **request).text


class Gate(StandIn):
    """Another way in to the Messages stand-in: a token server, or a cloud."""

    def __init__(self, claude):
        super().__init__()
        self.claude, self.asked = claude, []
        self.token = Response.json(
            {"access_token": API_KEY, "token_type": "Bearer", "expires_in": 3600}
        )

    def handle(self, request):
        if request.path.endswith("/token"):
            return self.token
        self.asked.append(request)
        body = request.json()
        body.pop("anthropic_version", None)
        body = {"model": "claude-haiku-5-5", "stream": True} | body
        inner = replace(request, path="/v1/messages", body=json.dumps(body).encode())
        answer = self.claude.route(inner)
        return Response(map(aws_frame, answer.body)) if "/invoke" in request.path else answer


def aws_frame(event):
    payload = json.dumps({"bytes": b64encode(event.partition(b"data: ")[2]).decode()}).encode()
    headers = b"".join(
        bytes([len(name)]) + name + struct.pack(">BH", 7, len(value)) + value
        for name, value in ((b":message-type", b"event"), (b":event-type", b"chunk"))
    )
    lengths = struct.pack(">II", 16 + len(headers) + len(payload), len(headers))
    frame = lengths + struct.pack(">I", crc32(lengths)) + headers + payload
    return frame + struct.pack(">I", crc32(frame))


@pytest.fixture
def gate(claude):
    """The key is left empty, as it is in a new .env."""
    claude.judge.replies = claude.writer.replies = ["Hi"]
    with Gate(claude) as stand_in:
        os.environ.update(ANTHROPIC_API_KEY="", ANTHROPIC_BASE_URL=stand_in.url)
        assert not has_credentials(Settings())
        yield stand_in


def test_a_key_that_is_not_scoped_to_a_workspace(sandbox, claude):
    claude.workspace_id, claude.writer.replies = "wrkspc_01", [sandbox.draft()]
    with pytest.raises(Outage, match="ANTHROPIC_WORKSPACE_ID"):
        ask()
    os.environ["ANTHROPIC_WORKSPACE_ID"] = "wrkspc_01"

    assert sandbox.run().row.status == "delivered"


def test_an_auth_token(sandbox, claude):
    os.environ.update(ANTHROPIC_API_KEY="", ANTHROPIC_AUTH_TOKEN=API_KEY)
    claude.writer.replies = [sandbox.draft()]

    assert signoff("run", "brief").exit_code == 0


@pytest.mark.parametrize("name", ["default", "work"])
def test_a_profile_with_its_own_server(gate, tmp_path, name):
    files = {
        "configs": {"authentication": {"type": "user_oauth"}, "base_url": gate.url},
        "credentials": {"type": "oauth_token", "access_token": API_KEY},
    }
    for folder, content in files.items():
        (tmp_path / folder).mkdir(0o700)
        (file := tmp_path / folder / f"{name}.json").write_text(json.dumps(content))
        file.chmod(0o600)
    os.environ["ANTHROPIC_CONFIG_DIR"] = str(tmp_path)
    os.environ.update({"ANTHROPIC_PROFILE": name} if name != "default" else {})
    del os.environ["ANTHROPIC_BASE_URL"]

    assert Claude(Settings(), Tally(), Deadline(1)).sdk.base_url.host == "127.0.0.1"
    assert ask() == "Hi"
    assert gate.asked[0].headers["Authorization"] == f"Bearer {API_KEY}"


def test_federation(gate):
    os.environ["ANTHROPIC_FEDERATION_RULE_ID"] = "fdrl_01"
    with pytest.raises(UserError, match="ANTHROPIC_ORGANIZATION_ID"):
        ask()
    os.environ.update(ANTHROPIC_ORGANIZATION_ID="org", ANTHROPIC_IDENTITY_TOKEN="a.signed.jwt")
    granted, gate.token = gate.token, error(401, "authentication_error", "No such rule")
    with pytest.raises(Outage, match="refused"):
        ask()
    gate.token = granted

    assert ask() == "Hi"
    assert gate.asked[0].headers["Authorization"] == f"Bearer {API_KEY}"


def test_bedrock(gate, tmp_path):
    pytest.importorskip("boto3")
    os.environ.update(
        SIGNOFF_PLATFORM="bedrock",
        ANTHROPIC_BEDROCK_BASE_URL=gate.url,
        AWS_REGION="eu-west-1",
        AWS_BEARER_TOKEN_BEDROCK="ABSKdummy0123456789",
    )
    Settings.load(tmp_path)

    assert ask(tally := Tally(), cache_control={"type": "ephemeral"}) == "Hi"
    assert ask(tally, "eu.anthropic.claude-haiku-5-5") == "Hi"

    first = gate.asked[0]
    assert first.path.startswith("/model/global.anthropic.claude-haiku-5-5/")
    assert "cache_control" not in first.json()
    assert "cache_control" in first.json()["messages"][0]["content"][0]
    assert tally.charges[1].cost_usd == pytest.approx(1.1 * tally.charges[0].cost_usd)
    assert "ABSK" not in redact(first.headers["Authorization"])


def test_a_whole_run_on_bedrock_with_the_reader(sandbox, gate, claude):
    pytest.importorskip("boto3")
    os.environ.update(SIGNOFF_PLATFORM="bedrock", ANTHROPIC_BEDROCK_BASE_URL=gate.url)
    os.environ.update(AWS_REGION="eu-west-1", AWS_BEARER_TOKEN_BEDROCK="ABSKdummy0123456789")
    filler = "".join(f"<h2>Topic {n}</h2><p>Nobody asked about topic {n}.</p>" for n in range(40))
    sandbox.site.page("/pricing", PRICING + filler, "Acme pricing")
    sandbox.deployment(source_tokens=300)
    claude.writer.replies, claude.judge.replies = [sandbox.draft()], [judge()]

    result = signoff("run", "brief")

    assert result.exit_code == 0 and "reader failed" not in result.stderr
    assert claude.reader.requests[0]["output_config"]["format"]["type"] == "json_schema"
    models = {request.path.split("/")[2] for request in gate.asked}
    assert models == {f"global.anthropic.claude-{m}" for m in ("haiku-5-5", "sonnet-5-6")}
    assert "web_search" not in json.dumps([request.json().get("tools") for request in gate.asked])


def test_vertex(gate, tmp_path):
    pytest.importorskip("google.auth")
    os.environ.update(
        SIGNOFF_PLATFORM="vertex",
        ANTHROPIC_VERTEX_BASE_URL=f"{gate.url}/v1",
        ANTHROPIC_VERTEX_PROJECT_ID="shop",
        CLOUD_ML_REGION="global",
        GOOGLE_APPLICATION_CREDENTIALS=str(file := tmp_path / "google.json"),
    )
    with pytest.raises(Outage, match=r"google\.json"):
        ask()
    user = dict.fromkeys(("client_id", "client_secret", "refresh_token"), "dummy")
    kind = {"type": "external_account_authorized_user", "token_url": f"{gate.url}/token"}
    file.write_text(json.dumps(user | kind))

    assert ask(tally := Tally(), tools=[SEARCH]) == "Hi"
    os.environ["CLOUD_ML_REGION"] = "europe-west1"
    assert ask(tally, tools=[SEARCH]) == "Hi"

    assert "/projects/shop/locations/global/" in gate.asked[0].path
    assert gate.asked[0].json()["tools"] == [{"type": "web_search_20250305", "name": "web_search"}]
    assert tally.charges[1].cost_usd == pytest.approx(1.1 * tally.charges[0].cost_usd)


def test_foundry_gets_its_own_key_and_not_ours(gate):
    os.environ.update(
        SIGNOFF_PLATFORM="foundry",
        ANTHROPIC_FOUNDRY_BASE_URL=gate.url,
        ANTHROPIC_FOUNDRY_API_KEY="from-azure",
        ANTHROPIC_API_KEY=API_KEY,
    )

    assert ask() == "Hi"
    assert gate.asked[0].headers["api-key"] == "from-azure"
    assert API_KEY not in str(gate.asked[0].headers)


@pytest.mark.parametrize(
    ("variables", "writer", "words"),
    [
        ({"SIGNOFF_PLATFORM": "bedrock"}, {"web_search": 3}, "Bedrock does not offer web search"),
        ({"SIGNOFF_PLATFORM": "vertex"}, {"backend": "managed"}, "not offer Managed Agents"),
        ({"SIGNOFF_PLATFORM": "foundry"}, {}, "ANTHROPIC_FOUNDRY_API_KEY"),
        ({"SIGNOFF_PLATFORM": "azure"}, {}, "foundry"),
        ({"ANTHROPIC_API_KEY": "", "ANTHROPIC_PROFILE": "absent"}, {}, "absent"),
    ],
)
def test_what_cannot_work_is_said_before_a_run(sandbox, claude, variables, writer, words):
    sandbox.deployment(writer=writer)
    os.environ.update(variables)

    result = signoff("run", "brief")

    assert (result.exit_code, claude.replies) == (2, [])
    assert words in " ".join(result.stderr.split())
