import base64
import json
import os
from datetime import timedelta

import pytest
from standardwebhooks import Webhook
from starlette.testclient import TestClient

from signoff.core.clock import now
from signoff.ledger.tables import ModelCall, StoredDraft
from signoff.testing.agent_session import Work
from signoff.testing.managed import ManagedAgentsApi
from signoff.workspace.folder import Workspace
from signoff.writing.managed.writer import ManagedWriter
from signoff_cli.receiver import receiver
from tests.studio import CITATIONS, MADE_UP, PRICING, QUOTE, READERS, signoff, signoff_json

MANAGED = {"backend": "managed"}
KEY = "whsec_" + base64.b64encode(b"a signing key for the tests").decode()


@pytest.fixture
def claude(monkeypatch):
    monkeypatch.setattr("signoff.claude.retries.FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr("signoff.writing.managed.platform.PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("signoff.writing.managed.writer.LATE_FILE_SECONDS", 1)
    with ManagedAgentsApi() as stand_in:
        os.environ.update(stand_in.environment)
        yield stand_in


@pytest.fixture(autouse=True)
def managed(studio, claude):
    studio.rubric(CITATIONS)
    studio.deployment(writer=MANAGED)
    claude.work = [Work(studio.draft())]


def only(mapping):
    [value] = mapping.values()
    return value


def left_behind(claude):
    return {*claude.sessions, *claude.uploads} - set(claude.deleted)


def test_a_run_uses_only_what_it_asked_for_and_leaves_nothing_behind(studio, claude):
    claude.work = [Work(studio.draft(), ["needs_revision", "satisfied"])]

    run = studio.run()

    session, toolset = only(claude.sessions), only(claude.agents)["tools"][0]
    [outcome] = session.sent("user.define_outcome")
    assert (run.row.status, run.row.cost_usd) == ("delivered", pytest.approx(0.07))
    assert toolset["default_config"] == {"enabled": False}
    assert [config["name"] for config in toolset["configs"]] == ["read", "write", "edit"]
    assert only(claude.environments)["config"]["networking"]["allowed_hosts"] == []
    assert session.request["budget"]["max_list_cost"]["amount"] == "200"
    assert QUOTE.encode() in only(claude.uploads)
    assert "outputs/report.md" in outcome["description"]
    assert "outputs/report.md" in outcome["rubric"]["content"]
    said = [c.reply["content"][0]["text"] for c in run.rows(ModelCall) if c.step == "outcome-1"]
    assert [text.partition(":")[0] for text in said] == ["needs_revision", "satisfied"]
    assert left_behind(claude) == set()


def test_the_agent_is_reused_until_its_settings_change_or_it_is_gone(studio, claude):
    claude.work *= 4
    studio.run(), studio.run()
    assert (len(claude.agents), len(claude.environments)) == (1, 1)

    studio.deployment(writer=MANAGED | {"effort": "low"})
    studio.run()
    assert (len(claude.agents), len(claude.environments)) == (2, 1)

    claude.agents.clear()
    assert studio.run().row.status == "delivered"


def test_given_ids_are_used_and_a_session_can_be_kept(studio, claude):
    claude.agents["agent_mine"], claude.environments["env_mine"] = {"tools": []}, {}
    mine = {"agent_id": "agent_mine", "environment_id": "env_mine", "keep_session": True}
    studio.deployment(writer=MANAGED | mine)

    assert studio.run().row.status == "delivered"
    assert (list(claude.agents), claude.deleted) == (["agent_mine"], [])


def test_a_platform_pass_with_a_made_up_quote_goes_back_as_a_further_outcome(studio, claude):
    claude.work = [Work(studio.draft(MADE_UP)), Work(studio.draft(), late=3)]
    claude.stream_length = 2

    run = studio.run()

    _, second = only(claude.sessions).sent("user.define_outcome")
    assert "Citations 0/1 verified" in second["description"]
    assert [attempt.text for attempt in run.attempts()] == [studio.draft(MADE_UP), studio.draft()]
    assert sum(call.step.startswith("outcome") for call in run.rows(ModelCall)) == 2
    assert run.row.cost_usd == pytest.approx(0.14)
    assert MADE_UP not in studio.telegram.text_to(READERS)


@pytest.mark.parametrize(
    ("results", "idle", "result"),
    [
        (["max_iterations_reached"], "end_turn", "satisfied"),
        (["failed"], "end_turn", "failed"),
        (["interrupted"], "end_turn", "interrupted"),
        (["needs_revision"], "end_turn", "failed"),
        ([], "budget_reached", "budget_reached"),
        ([], "retries_exhausted", "failed"),
        ([], "refusal", "failed"),
        ([], "terminated", "failed"),
    ],
)
def test_every_ending_is_handled_and_idle_is_not_success(studio, claude, results, idle, result):
    claude.work = [Work(studio.draft(), results, idle)]

    run = studio.run()

    assert run.row.result == result
    assert bool(studio.telegram.sent_to(READERS)) == (result == "satisfied")
    assert [draft.text for draft in run.rows(StoredDraft)] == [studio.draft()]
    assert left_behind(claude) == set()


def test_no_output_fails_and_a_session_past_the_time_limit_is_stopped(studio, claude):
    claude.work = [Work(None), Work(studio.draft(), slow=True)]
    assert "left no report" in studio.run().row.reason

    studio.deployment(writer=MANAGED, budget={"run_minutes": 0.04})
    assert studio.run().row.result == "timed_out"
    assert left_behind(claude) == set()


def test_lost_answers_make_no_second_session_or_outcome(studio, claude):
    claude.lose_answer_to = ["sessions", "events"]

    assert studio.run().row.status == "delivered"
    assert len(only(claude.sessions).sent("user.define_outcome")) == 1


def test_after_a_crash_the_run_attaches_to_the_same_session(studio, claude, monkeypatch):
    claude.work = [Work(studio.draft(), slow=True)]

    def die(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ManagedWriter, "_check_limits", die)
        signoff("run", "brief")
    only(claude.sessions).go_on()

    resumed = signoff_json("resume", studio.ledger.runs()[0].id)

    assert (resumed["status"], resumed["cost_usd"]) == ("delivered", 0.07)
    assert len(only(claude.sessions).sent("user.define_outcome")) == 1


def test_our_tools_and_guardrails_reach_the_agent(studio, claude, site):
    found = site.page("/found", PRICING)
    studio.deployment(
        writer=MANAGED | {"sandbox_tools": ["bash"], "web_search": 1},
        guardrails={"allow": ["command:wc *", site.host], "ask": ["command:curl *"]},
    )
    uses = [("web_search", {"query": "acme"}), ("fetch", {"url": found})]
    uses += [("bash", {"command": command}) for command in ("wc a", "rm a", "curl a")]
    claude.work = [Work(studio.draft(url=found), tools=uses, tool_output=found)]

    run = studio.run()
    assert run.row.status == "waiting"
    signoff("approve", run.id)

    confirmations = only(claude.sessions).sent("user.tool_confirmation")
    assert [event["result"] for event in confirmations] == ["allow", "deny", "allow"]
    assert [use.name for use in run.tool_uses()] == ["web_search", "fetch", "bash", "bash"]
    assert only(claude.environments)["config"]["networking"]["allowed_hosts"] == ["127.0.0.1"]
    assert run.row.status == "delivered"


def test_a_signed_webhook_resumes_the_run_once(studio, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WEBHOOK_SIGNING_KEY", KEY)
    launched = []
    monkeypatch.setattr("signoff_cli.receiver.launch", lambda *call: launched.append(call[-1]))
    claude.work = [Work(studio.draft(), slow=True)]

    def post(key=KEY, age=0):
        data = {"type": "session.status_idled", "session_id": only(claude.sessions).id}
        body, at = (
            json.dumps({"type": "event", "id": "e1", "data": data}),
            now() - timedelta(0, age),
        )
        headers = {"webhook-id": "e1", "webhook-timestamp": str(int(at.timestamp()))}
        if key:
            headers["webhook-signature"] = Webhook(key).sign("e1", at, body)
        return client.post("/", content=body, headers=headers).status_code

    with TestClient(receiver(Workspace())) as client:
        run = studio.run()
        assert run.row.status == "waiting"
        only(claude.sessions).go_on()

        assert [post(key=None), post(key="whsec_b3RoZXIga2V5"), post(age=600)] == [401] * 3
        assert launched == []
        assert [post(), post()] == [200, 200]
        assert launched == [run.id]

        assert signoff_json("resume", run.id)["status"] == "delivered"


def test_the_outcome_can_be_printed_for_use_elsewhere():
    event = json.loads(signoff("outcome", "brief").stdout)

    assert (event["type"], event["max_iterations"]) == ("user.define_outcome", 3)
    assert "citations" in event["rubric"]["content"]
