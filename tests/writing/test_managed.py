import base64
import json
import os
from datetime import timedelta
from types import SimpleNamespace

import pytest
from standardwebhooks import Webhook
from starlette.testclient import TestClient

from signoff.cli.receiver import receiver
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.ledger.tables import ModelCall, StoredDraft
from signoff.testing.agent_session import Work
from signoff.testing.managed import ManagedAgentsApi
from signoff.workspace.folder import Workspace
from signoff.writing.guardrails import Guardrails
from signoff.writing.managed import setup
from signoff.writing.managed.history import History
from signoff.writing.managed.writer import ManagedWriter
from signoff.writing.spec import WriterSpec
from tests.sandbox import CITATIONS, MADE_UP, OWNER, PRICING, QUOTE, READERS, signoff, signoff_json

MANAGED = {"backend": "managed"}
KEY = "whsec_" + base64.b64encode(b"a signing key for the tests").decode()


@pytest.fixture
def claude(monkeypatch):
    monkeypatch.setattr("signoff.claude.retries.FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr("signoff.claude.retries.PATIENT_TRIES", 0)
    monkeypatch.setattr("signoff.writing.managed.platform.PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("signoff.writing.managed.platform.SETTLE_SECONDS", 0)
    monkeypatch.setattr("signoff.writing.managed.writer.LATE_FILE_SECONDS", 1)
    monkeypatch.setattr("signoff.writing.managed.writer.FALSE_IDLE_SECONDS", 0.01)
    with ManagedAgentsApi() as stand_in:
        os.environ.update(stand_in.environment)
        yield stand_in


@pytest.fixture
def sandbox(sandbox, claude):
    sandbox.rubric(CITATIONS)
    sandbox.deployment(writer=MANAGED)
    claude.work = [Work(sandbox.draft())]
    return sandbox


def about(usd):
    """What the sessions cost. The judge adds a fraction of a cent."""
    return pytest.approx(usd, abs=0.005)


def only(mapping):
    [value] = mapping.values()
    return value


def left_behind(claude):
    return {*claude.sessions, *claude.uploads} - set(claude.deleted)


def test_a_run_uses_only_what_it_asked_for_and_leaves_nothing_behind(sandbox, claude):
    claude.work = [Work(sandbox.draft(), ["needs_revision", "satisfied"])]
    secret = os.environ["TELEGRAM_BOT_TOKEN"]
    sandbox.deployment(writer=MANAGED, task=f"Write a brief. Never mention {secret}.")

    run = sandbox.run()

    session, toolset = only(claude.sessions), only(claude.agents)["tools"][0]
    [outcome] = session.sent("user.define_outcome")
    assert (run.row.status, run.row.cost_usd) == ("delivered", about(0.07))
    assert toolset["default_config"] == {"enabled": False}
    assert [config["name"] for config in toolset["configs"]] == ["read", "write", "edit"]
    assert only(claude.environments)["config"]["networking"]["allowed_hosts"] == []
    assert session.request["budget"]["max_list_cost"]["amount"] == "1000"
    assert QUOTE.encode() in only(claude.uploads)
    assert secret not in only(claude.uploads).decode() + outcome["description"]
    [mounted] = session.request["resources"]
    assert f"/mnt/session/uploads{mounted['mount_path']}" in outcome["description"]
    assert "outputs/report.md" in outcome["description"]
    assert "outputs/report.md" in outcome["rubric"]["content"]
    said = [c.reply["content"][0]["text"] for c in run.rows(ModelCall) if c.step == "outcome-1"]
    assert [text.partition(":")[0] for text in said] == ["needs_revision", "satisfied"]
    assert left_behind(claude) == set()


def test_the_agent_is_reused_until_its_settings_change_or_it_is_gone(sandbox, claude, monkeypatch):
    monkeypatch.setattr("signoff.writing.managed.writer.MAX_INLINE_RUBRIC", 10)
    claude.work *= 3
    sandbox.run()

    sandbox.deployment(writer=MANAGED | {"effort": "low"})
    sandbox.run()
    assert (len(claude.agents), len(claude.environments)) == (2, 1)

    claude.environments.clear()
    assert sandbox.run().row.status == "delivered"
    rubrics = [s.sent("user.define_outcome")[0]["rubric"] for s in claude.sessions.values()]
    assert [rubric["file_id"] for rubric in rubrics] == [*left_behind(claude)] * 3


def test_an_environment_is_made_although_its_name_has_been_used(sandbox, claude):
    claude.environments["env_other"] = {"name": "signoff"}
    claude.lose_answer_to = ["environments"]

    assert sandbox.run().row.status == "delivered"
    assert only(claude.sessions).request["environment_id"] != "env_other"


def saved_files(sandbox):
    return {f.name: f.read_bytes() for f in sandbox.root.glob("out/brief/ungraded/*/*")}


def test_every_file_that_is_left_is_saved_and_goes_to_the_owner_alone(sandbox, claude, telegram):
    names = {
        "chart.png": "chart.png",
        "Chart.PNG": "Chart-2.PNG",
        "../../../deployments/brief.yaml": "deployments_brief.yaml",
        ".env": "env",
        "..": "file",
        "/data/Q3 \u202eвыручка\x00.csv": "data_Q3_выручка_.csv",
        "长" * 300 + ".txt": "长" * 48 + ".txt",
    }
    files = [(name, b"\x89\xff" + name.encode()) for name in names]
    claude.work = [Work(sandbox.draft(MADE_UP), files=files), Work(sandbox.draft())]

    run = sandbox.run()
    signoff("resume", run.id)

    assert saved_files(sandbox) == {names[name]: data for name, data in files}
    assert telegram.text_to(OWNER).count("Nothing in them was graded") == 1
    assert len(telegram.sent_to(OWNER)) == 1 + len(files)
    assert len(telegram.sent_to(READERS)) == 1
    assert (run.row.status, left_behind(claude)) == ("delivered", set())


def test_a_report_md_in_another_folder_is_not_the_report(sandbox, claude):
    notes = sandbox.draft().encode()
    claude.work = [Work("", files=[("notes/report.md", notes)])]

    assert (sandbox.run().row.status, sandbox.telegram.sent_to(READERS)) == ("escalated", [])
    assert saved_files(sandbox) == {"notes_report.md": notes}


def test_a_file_that_is_listed_late_is_waited_for(sandbox, claude, monkeypatch):
    claude.work = [Work(sandbox.draft(), files=[("data.csv", b"a,b")], files_late=True)]
    monkeypatch.setattr("signoff.writing.managed.platform.SETTLE_SECONDS", 3600)
    waiting = SimpleNamespace(
        sleep=lambda seconds: seconds > 1 and only(claude.sessions).list_all()
    )
    monkeypatch.setattr("signoff.writing.managed.platform.time", waiting)

    sandbox.run()

    assert saved_files(sandbox) == {"data.csv": b"a,b"}


def test_a_report_that_could_not_be_used_is_saved_too(sandbox, claude):
    claude.work = [Work("No heading.")]

    assert sandbox.run().row.status == "escalated"
    assert "Kept out/brief/ungraded/" in signoff("prune", "--days", 0).stderr
    assert saved_files(sandbox) == {"report.md": b"No heading."}


def test_a_session_with_a_file_past_the_limit_is_kept(sandbox, claude, telegram, monkeypatch):
    monkeypatch.setattr("signoff.writing.managed.leavings.MAX_BYTES", 5)
    claude.work = [Work(sandbox.draft(), files=[("big.bin", b"123456"), ("small.txt", b"1")])]

    sandbox.run()

    assert (saved_files(sandbox), claude.deleted) == ({"small.txt": b"1"}, [])
    assert "Console: big.bin" in telegram.text_to(OWNER)


def test_a_session_is_deleted_only_once_its_files_are_on_the_disk(sandbox, claude, telegram):
    claude.work = [Work(sandbox.draft(), files=[("data.csv", b"a,b")]), Work(sandbox.draft())]
    in_the_way = sandbox.write("out/brief/ungraded", "A file, where the folder should be.")

    first = sandbox.run()
    assert (first.row.status, claude.deleted) == ("delivered", [])
    in_the_way.unlink()
    sandbox.run()

    assert (saved_files(sandbox), left_behind(claude)) == ({"data.csv": b"a,b"}, set())
    assert f"Run {first.id}" in telegram.text_to(OWNER)


@pytest.mark.parametrize(
    ("error", "down"), [("model_overloaded_error", "service"), ("billing_error", None)]
)
def test_only_an_error_that_may_pass_is_left_for_a_later_try(sandbox, claude, error, down):
    claude.work = [Work(sandbox.draft(), [], "retries_exhausted", error=error)]

    assert sandbox.run().row.down == down


def test_given_ids_are_used_and_a_session_can_be_kept(sandbox, claude):
    claude.agents["agent_mine"], claude.environments["env_mine"] = {"tools": []}, {}
    mine = {"agent_id": "agent_mine", "environment_id": "env_mine", "keep_session": True}
    sandbox.deployment(writer=MANAGED | mine)

    assert sandbox.run().row.status == "delivered"
    assert (list(claude.agents), claude.deleted) == (["agent_mine"], [])


def test_a_platform_pass_with_a_made_up_quote_goes_back_as_a_further_outcome(sandbox, claude):
    claude.work = [Work(sandbox.draft(MADE_UP)), Work(sandbox.draft(), late=3)]
    claude.stream_length = 2

    run = sandbox.run()

    _, second = only(claude.sessions).sent("user.define_outcome")
    assert "Citations 0/1 verified" in second["description"]
    assert [attempt.text for attempt in run.attempts()] == [sandbox.draft(MADE_UP), sandbox.draft()]
    assert sum(call.step.startswith("outcome") for call in run.rows(ModelCall)) == 2
    assert run.row.cost_usd == about(0.14)
    assert "Citations 1/1 verified" in sandbox.telegram.text_to(READERS)


def ended_by(*happenings):
    history = History()
    for n, name in enumerate(["user.define_outcome", *happenings]):
        if "." in name:
            event = {"type": name}
        elif name.startswith("idle:"):
            event = {"type": "session.status_idle", "stop_reason": {"type": name[5:]}}
        else:
            event = {"type": "span.outcome_evaluation_end", "result": name}
        history.add(event | {"id": str(n)})
    assert history.ended
    return (failure := history.failure()) and failure.result


@pytest.mark.parametrize(
    ("happenings", "result"),
    [
        (["satisfied", "idle:end_turn", "session.status_terminated"], None),
        (["interrupted", "idle:end_turn"], "interrupted"),
        (["user.interrupt", "idle:end_turn"], "interrupted"),
        (["satisfied", "idle:end_turn", "user.define_outcome", "idle:end_turn"], "failed"),
        (["idle:retries_exhausted"], "failed"),
        (["idle:refusal"], "failed"),
        (["session.status_terminated"], "failed"),
        (["session.deleted"], "failed"),
    ],
)
def test_events_add_up_to_an_ending(happenings, result):
    assert ended_by(*happenings) == result


@pytest.mark.parametrize(
    ("results", "idle", "result"),
    [
        (["max_iterations_reached"], "end_turn", "satisfied"),
        (["failed"], "end_turn", "failed"),
        (["needs_revision"], "end_turn", "failed"),
        ([], "budget_reached", "budget_reached"),
    ],
)
def test_idle_is_not_success_and_no_ending_loses_the_draft(sandbox, claude, results, idle, result):
    claude.work = [Work(sandbox.draft(), results, idle, late=2)]

    run = sandbox.run()

    assert run.row.result == result
    assert bool(sandbox.telegram.sent_to(READERS)) == (result == "satisfied")
    assert [draft.text for draft in run.rows(StoredDraft)] == [sandbox.draft()]
    assert left_behind(claude) == set()


def test_no_output_fails_and_a_session_past_the_time_limit_is_stopped(sandbox, claude, monkeypatch):
    claude.work = [Work(None), Work(sandbox.draft(), slow=True)]
    assert "left no report" in sandbox.run().row.reason

    def run_out_on_a_ping(self, event):
        take(self, event)
        if not event and self._history.outcomes:
            self._context.claude.deadline.end()

    take = ManagedWriter._take
    monkeypatch.setattr(ManagedWriter, "_take", run_out_on_a_ping)
    run = sandbox.run()
    assert run.row.result == "timed_out"
    assert [draft.text for draft in run.rows(StoredDraft)] == [sandbox.draft()]
    assert left_behind(claude) == set()


def test_an_idle_event_before_the_work_starts_is_not_the_end(sandbox, claude, monkeypatch):
    claude.work = [Work(sandbox.draft(), false_idle=True)]
    monkeypatch.setattr(
        "signoff.writing.managed.writer.time",
        SimpleNamespace(sleep=lambda _: only(claude.sessions).go_on()),
    )

    assert sandbox.run().row.status == "delivered"


def test_a_tool_call_that_the_platform_ruled_on_is_answered_without_an_idle_event(sandbox, claude):
    sandbox.deployment(writer=MANAGED | {"max_tool_calls": 1})
    sums = [("calculate", {"expression": "49 * 2"})] * 2
    claude.work = [
        Work(sandbox.draft(MADE_UP), tools=sums, ruling="allow"),
        Work(sandbox.draft(), tools=sums[:1], ruling="ask", in_place=True),
    ]

    assert sandbox.run().row.status == "delivered"
    session = only(claude.sessions)
    assert [e["is_error"] for e in session.sent("user.custom_tool_result")] == [False, True, False]
    assert len(session.sent("user.tool_confirmation")) == 1


def test_our_budget_stops_a_session_whose_own_has_room(sandbox, claude):
    sandbox.deployment(writer=MANAGED, budget={"run_usd": 0.085})
    claude.work = [Work(sandbox.draft(MADE_UP)), Work(sandbox.draft(), slow=True)]

    run = sandbox.run().row

    assert (run.result, "budget.run_usd" in run.reason) == ("budget_reached", True)
    assert len(only(claude.sessions).sent("user.interrupt")) == 1


def test_trials_of_an_eval_share_its_cap_and_leave_nothing_behind(sandbox, claude):
    sandbox.write("deployments/brief.cases.yaml", [{"id": "usual"}])
    claude.work *= 3

    report = signoff_json("eval", "brief", "--trials", 3, "--max-usd", 1)

    assert [(case["trials"], case["passes"]) for case in report["cases"]] == [(3, 3)]
    assert left_behind(claude) == set()


def test_a_run_whose_session_was_cleared_away_goes_on_in_a_new_one(sandbox, claude, monkeypatch):
    claude.work = [
        Work(sandbox.draft(MADE_UP)),
        Work(sandbox.draft(MADE_UP)),
        Work(sandbox.draft()),
    ]
    sandbox.deployment(writer=MANAGED, max_iterations=2)

    def mistake(self, revision):
        if revision:
            raise UserError("A file is broken.")
        return first_outcome(self, revision)

    first_outcome = ManagedWriter._outcome
    with monkeypatch.context() as patch:
        patch.setattr(ManagedWriter, "_outcome", mistake)
        run = sandbox.run()
    assert signoff_json("resume", run.id)["status"] == "escalated"
    retried = signoff_json("retry", run.id, "--note", "Quote the page.")

    *_, last = claude.sessions.values()
    [outcome] = last.sent("user.define_outcome")
    assert all(text in outcome["description"] for text in ("briefing", MADE_UP, "Quote the page."))
    assert (retried["status"], retried["cost_usd"]) == ("delivered", about(0.21))
    assert left_behind(claude) == set()


def test_host_rules_are_narrowed_to_what_the_platform_can_hold():
    spec = WriterSpec(backend="managed", web_search=1, sandbox_tools=["bash"])
    allow, deny = (
        ["*.acme.com", "*.globex.com", "a.org:8443"],
        ["hr.acme.com", "*.ads.net", "x*.io"],
    )
    rules = Guardrails(allow=allow, deny=deny)

    networking = setup.environment(spec, rules)["config"]["networking"]
    search = setup.agent(spec, rules, [])["tools"][0]["configs"][-1]

    assert networking["allowed_hosts"] == ["*.globex.com", "a.org"]
    assert search["blocked_domains"] == ["ads.net", "hr.acme.com"]


def test_lost_answers_make_no_second_session_or_outcome(sandbox, claude):
    claude.lose_answer_to = ["sessions", "events"]

    assert sandbox.run().row.status == "delivered"
    assert len(only(claude.sessions).sent("user.define_outcome")) == 1


def test_after_a_crash_the_run_attaches_to_the_same_session(sandbox, claude, monkeypatch):
    claude.work = [Work(sandbox.draft(), slow=True)]

    def die(self):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ManagedWriter, "_check_limits", die)
        signoff("run", "brief")
    only(claude.sessions).go_on()

    resumed = signoff_json("resume", sandbox.ledger.runs()[0].id)

    assert (resumed["status"], resumed["cost_usd"]) == ("delivered", about(0.07))
    assert len(only(claude.sessions).sent("user.define_outcome")) == 1


def test_our_tools_and_guardrails_reach_the_agent(sandbox, claude, site):
    found = site.page("/found", PRICING)
    sandbox.deployment(
        writer=MANAGED | {"sandbox_tools": ["bash"], "web_search": 1},
        guardrails={
            "allow": ["command:wc *", site.host, "tool:web_search", "tool:*"],
            "ask": ["command:curl *"],
        },
    )
    uses = [("web_search", {"query": "acme"}), ("fetch", {"url": found})]
    uses += [("bash", {"command": command}) for command in ("wc a", "rm a", "curl a")]
    claude.work = [Work(sandbox.draft(url=found), tools=uses, tool_output=found)]

    run = sandbox.run()
    assert run.row.status == "waiting"
    signoff("approve", run.id)

    confirmations = only(claude.sessions).sent("user.tool_confirmation")
    assert [event["result"] for event in confirmations] == ["allow", "deny", "allow"]
    assert [use.name for use in run.tool_uses()] == ["web_search", "fetch", "bash", "bash"]
    assert only(claude.environments)["config"]["networking"]["allowed_hosts"] == ["127.0.0.1"]
    assert run.row.status == "delivered"


def test_a_signed_webhook_resumes_the_run_once(sandbox, claude, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WEBHOOK_SIGNING_KEY", KEY)
    launched = []
    monkeypatch.setattr("signoff.cli.receiver.launch", lambda *call: launched.append(call[-1]))
    claude.work = [Work(sandbox.draft(), slow=True)]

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
        run = sandbox.run()
        assert run.row.status == "waiting"
        only(claude.sessions).go_on()

        assert [post(key=None), post(key="whsec_b3RoZXIga2V5"), post(age=600)] == [401] * 3
        assert launched == []
        assert [post(), post()] == [200, 200]
        assert launched == [run.id]

        assert signoff_json("resume", run.id)["status"] == "delivered"


def test_the_receiver_does_not_start_with_a_broken_key(sandbox, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WEBHOOK_SIGNING_KEY", "whsec_")

    result = signoff("webhook", "--port", 0)

    assert (result.exit_code, "not a signing key" in result.stderr) == (2, True)


def test_the_outcome_can_be_printed_for_use_elsewhere(sandbox):
    event = json.loads(signoff("outcome", "brief").stdout)

    assert (event["type"], event["max_iterations"]) == ("user.define_outcome", 3)
    assert "citations" in event["rubric"]["content"]


def test_an_agent_that_is_shown_a_private_source_gets_no_search(sandbox, claude):
    sandbox.deployment(writer=MANAGED | {"web_search": 1})
    claude.work = [Work(sandbox.draft())]

    assert sandbox.run().row.status == "delivered"

    assert "web_search" not in str(claude.agents)
    assert len(claude.searcher.requests) == 1
