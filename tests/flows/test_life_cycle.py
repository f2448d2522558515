"""Ticks, turns, errors and resuming, with the flow called in this process."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from markdown_it import MarkdownIt

from signoff.core.outcome import Mode
from signoff.flows.produce import produce
from signoff.ledger import lifecycle
from signoff.ledger.leases import Lease
from signoff.ledger.tables import Run
from signoff.tasks.artifacts import code_block
from signoff.testing.replies import edits
from signoff.testing.server import Response
from tests.sandbox import MADE_UP, OWNER, QUOTE, READERS, signoff, signoff_json

TICK = datetime(2026, 3, 2, 7, tzinfo=UTC)


@pytest.fixture
def tick(sandbox, monkeypatch):
    """Call the flow as the scheduler would, without the command's own checks."""

    def fire(name="brief"):
        monkeypatch.setattr("signoff.flows.produce.due_tick", lambda: TICK)
        return produce(name, return_state=True)

    return fire


def interrupt_once(step):
    def ctrl_c(*arguments):
        patch.undo()
        raise KeyboardInterrupt

    patch = pytest.MonkeyPatch()
    patch.setattr(step, ctrl_c)


def test_two_workers_that_race_for_due_deployments_deliver_each_once(
    sandbox, telegram, tick, postgres_url
):
    os.environ["SIGNOFF_DATABASE_URL"] = postgres_url
    chats = {f"due-{n}": f"-100{n}" for n in range(3)}
    for name, chat in chats.items():
        sandbox.deployment(name, deliver=[{"telegram": chat}])

    with ThreadPoolExecutor(2) as workers:
        ends = workers.map(lambda _: [tick(name).name for name in chats], range(2))

    assert [sorted(pair) for pair in zip(*ends, strict=True)] == [["Delivered", "Skipped"]] * 3
    assert sorted(message.chat for message in telegram.sent) == sorted(chats.values())


def test_run_now_always_runs_and_waits_its_turn(sandbox, telegram):
    with ThreadPoolExecutor(2) as people:
        list(people.map(produce, ["brief"] * 2))

    assert len(telegram.sent_to(READERS)) == 2
    assert all(b.ended_at <= a.started_at for a, b in pairwise(sandbox.ledger.runs()))


@pytest.mark.parametrize("text", ["task: [", "escalate: [{telegram: '4242'}]\ntsak: x"])
def test_a_file_that_breaks_is_recorded_and_its_owner_told(sandbox, telegram, tick, text):
    if "escalate" not in text:
        sandbox.run("brief", "--dry-run")
    sandbox.write("deployments/brief.yaml", text)

    state = tick()

    [run] = sandbox.ledger.runs(Run.mode == Mode.LIVE)
    assert state.is_failed()
    assert (run.status, run.result, run.tick) == ("escalated", "failed", TICK)
    assert "deployments/brief.yaml:" in telegram.text_to(OWNER)


def test_a_missing_key_on_a_tick_is_told_and_the_monitor_pinged(sandbox, site, telegram, tick):
    sandbox.deployment(heartbeat_url=site.route("/ping", Response()))
    del os.environ["ANTHROPIC_API_KEY"]

    tick()

    assert "ANTHROPIC_API_KEY is not set" in telegram.text_to(OWNER)
    assert site.hits("/ping") == 1


def test_an_unexpected_error_is_told_without_its_secret(sandbox, telegram, monkeypatch):
    key = os.environ["ANTHROPIC_API_KEY"]
    monkeypatch.setattr("signoff.flows.loop.grade", lambda *_: {}[f"lost {key}"])

    result = signoff("run", "brief")

    assert result.exit_code == 1
    assert "KeyError" in telegram.text_to(OWNER)
    assert "KeyError" in result.stdout and "Traceback" not in result.output
    assert key not in telegram.text_to(OWNER) + result.output
    assert telegram.sent_to(READERS) == []


def test_the_alert_for_an_unexpected_error_carries_the_best_draft(sandbox, telegram, monkeypatch):
    monkeypatch.setattr("signoff.flows.produce.escalate", lambda job: 1 / 0)
    sandbox.claude.writer.replies = [sandbox.draft(MADE_UP)]

    sandbox.run()

    told, draft = telegram.sent_to(OWNER)
    assert "ZeroDivisionError" in told.text
    assert draft.document.decode() == sandbox.draft(MADE_UP)


def test_an_error_while_sending_loses_no_report(sandbox, claude, telegram):
    blocker = sandbox.write("out", "A file where the folder should be.")
    run = sandbox.run()
    if run.row.status != "delivered":
        assert (run.row.status, run.row.result) == ("undelivered", "satisfied")
        assert f"signoff resume {run.id}" in telegram.text_to(OWNER)
    blocker.unlink()

    assert signoff_json("resume", run.id)["status"] == "delivered"
    assert (len(claude.writer.requests), len(telegram.sent_to(READERS))) == (1, 1)


def test_an_interrupted_dry_run_resumes_dry_and_pays_once(sandbox, claude, telegram):
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    interrupt_once("signoff.flows.loop.grade")
    run = sandbox.run("brief", "--dry-run")
    assert (run.row.status, run.row.result, run.row.lease) == ("interrupted", "interrupted", None)

    result = signoff("resume", run.id)

    assert (run.row.result, len(claude.writer.requests)) == ("satisfied", 2)
    assert QUOTE in result.stdout
    assert telegram.sent == []


@pytest.mark.parametrize("second", [signal.SIGINT, signal.SIGTERM])
def test_more_signals_do_not_stop_an_interruption_being_saved(sandbox, monkeypatch, second):
    def signalled(*arguments, **values):
        signal.raise_signal(second)
        return end(*arguments, **values)

    def ctrl_c(job):
        monkeypatch.setattr(lifecycle, "end", signalled)
        raise KeyboardInterrupt

    end, handler = lifecycle.end, signal.getsignal(second)
    monkeypatch.setattr("signoff.flows.loop.gather", ctrl_c)

    run = sandbox.run()

    assert (run.row.status, run.row.lease) == ("interrupted", None)
    assert signal.getsignal(second) is handler


def test_resuming_a_finished_run_reports_it_and_sends_nothing(sandbox, telegram):
    run = sandbox.run()
    before = run.row

    assert signoff_json("resume", run.id)["status"] == "delivered"
    assert produce("brief", run.id, return_state=True).name == "Delivered"
    assert (run.row, len(telegram.sent)) == (before, 1)


def test_a_live_run_and_an_eval_trial_cannot_be_resumed(sandbox):
    with Lease(sandbox.ledger, sandbox.root / ".signoff") as lease:
        live = sandbox.ledger.start(Run(deployment="brief", **lease.claim))
        trial = sandbox.ledger.start(Run(deployment="brief", mode=Mode.EVAL))

        refusals = [signoff("resume", run.id) for run in (live, trial)]

    assert [refusal.exit_code for refusal in refusals] == [2, 2]
    assert f"still running, in process {os.getpid()}" in refusals[0].stderr


def test_with_no_channel_the_report_is_printed_but_never_into_json(sandbox):
    sandbox.deployment(deliver=[], escalate=[])

    plain = signoff("run", "brief")

    assert QUOTE in plain.stdout and plain.stdout.splitlines()[-1].startswith("Next: ")
    assert "Draft 1" in plain.stderr
    assert signoff_json("run", "brief")["status"] == "delivered"


@pytest.mark.parametrize("fence", ["", "```", "`````", "~~~"])
def test_a_draft_cannot_break_out_of_its_artifact(fence):
    text = f"{fence}\n![x](http://a.example/x.png) <script>f()</script>\n[y](javascript:f())\n"

    assert [(t.type, t.content) for t in MarkdownIt().parse(code_block(text))] == [
        ("fence", text + "\n")
    ]
