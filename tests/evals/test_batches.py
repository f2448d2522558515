"""`--batch`, through the real SDK."""

import json
import os
import signal
import subprocess
from threading import Thread

import pytest

from signoff.claude.batches import Batches
from signoff.core.errors import Outage, UserError
from signoff.ledger.tables import ModelCall
from signoff.testing.batches import BatchesApi
from signoff.testing.replies import error
from signoff.workspace.folder import Workspace
from tests.flows.served import SIGNOFF, eventually
from tests.sandbox import CITATIONS, signoff, signoff_json

HELLO = {
    "model": "claude-haiku-5-5",
    "max_tokens": 100,
    "messages": [{"role": "user", "content": "Hello"}],
}


@pytest.fixture
def claude(monkeypatch):
    monkeypatch.setattr("signoff.claude.retries.FIRST_WAIT_SECONDS", 0.01)
    monkeypatch.setattr("signoff.claude.batches.FIRST_POLL_SECONDS", 0.01)
    monkeypatch.setattr("signoff.claude.batches.GATHER_SECONDS", 0.01)
    with BatchesApi() as stand_in:
        os.environ.update(stand_in.environment)
        yield stand_in


@pytest.fixture
def open_batches(claude, tmp_path):
    claude.judge.replies = ["Hi"]
    (tmp_path / "deployments").mkdir()
    return lambda: Batches(Workspace(tmp_path).settings, tmp_path / "journal")


def sizes(claude):
    return [len(batch.requests) for batch in claude.batches.values()]


def test_a_regrade_costs_half_and_asks_afresh_each_time(sandbox, claude):
    run = sandbox.run()

    def cost(*options):
        before = run.row.cost_usd
        assert signoff("regrade", run.id, *options).exit_code == 0
        return run.row.cost_usd - before

    full = cost()

    assert [cost("--batch"), cost("--batch")] == [pytest.approx(full / 2, rel=0.01)] * 2
    assert sum(sizes(claude)) == len(claude.judge.requests) / 2
    assert not any(call.reserved_usd for call in run.rows(ModelCall))


def test_requests_that_are_open_together_share_a_batch(open_batches, claude, monkeypatch):
    monkeypatch.setattr("signoff.claude.batches.GATHER_SECONDS", 1)
    claude.judge.replies = [lambda request: request["system"]]
    said = {}

    def ask(word):
        said[word] = batches.reply(HELLO | {"system": word})["content"][0]["text"]

    with open_batches() as batches:
        for thread in (threads := [Thread(target=ask, args=[word]) for word in "abc"]):
            thread.start()
        for thread in threads:
            thread.join()

    assert (sizes(claude), said) == ([3], {"a": "a", "b": "b", "c": "c"})


def test_what_expires_or_meets_a_fault_is_sent_again_a_few_times(open_batches, claude):
    claude.expiring, claude.judge.replies = 1, [error(529, "overloaded_error", "Busy"), "Hi"]
    with open_batches() as batches:
        assert batches.reply(HELLO)["content"][0]["text"] == "Hi"

        with pytest.raises(Outage, match="refused the request: model: nope"):
            batches.reply(HELLO | {"model": "nope"})
        claude.expiring = 9
        with pytest.raises(Outage, match="3 batches: it expired"):
            batches.reply(HELLO)

    assert len(claude.batches) == 3 + 1 + 3


def test_a_lost_answer_makes_no_second_batch(open_batches, claude):
    claude.lose_answer = True

    with open_batches() as batches:
        batches.reply(HELLO)
        with pytest.raises(UserError, match="Another process"), open_batches():
            pass

    assert sizes(claude) == [1]


def test_an_earlier_reply_answers_one_request_and_one_that_is_gone_none(open_batches, claude):
    with open_batches() as batches:
        first, _ = batches.reply(HELLO), batches.reply(HELLO)
    claude.batches.popitem()

    with open_batches() as batches:
        ids = [batches.reply(HELLO)["id"] for _ in range(2)]

    assert (ids[0], batches.reused, len(claude.replies)) == (first["id"], 1, 3)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "killed"])
def test_an_interrupted_eval_pays_for_nothing_twice(sandbox, claude, how):
    claude.capacity, command = 2, ["eval", "brief", "--batch", "--trials", "3", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([SIGNOFF, *command], **pipes) as process:
        eventually(lambda: not claude.capacity or process.poll() is not None, seconds=200)
        process.send_signal(how)
        stdout, stderr = process.communicate(timeout=100)
    if how is signal.SIGINT:
        assert {batch.status for batch in claude.batches.values()} == {"ended"}
        assert json.loads(stdout)["cost_usd"] > 0
        assert "cancelling" in stderr and "Traceback" not in stderr
    claude.capacity = None

    report = signoff_json(*command[:-1])

    assert [(case["passes"], case["trials"]) for case in report["cases"]] == [(3, 3)]
    assert len(claude.writer.requests) == 3
    runs = (sandbox.ledger.find(run.id) for run in sandbox.ledger.runs())
    paid = [call for run in runs for call in run.rows(ModelCall) if call.cost_usd]
    assert len(paid) == len(claude.replies)
    assert any("had paid for 2" in w for w in report["warnings"]) == (how is signal.SIGINT)


def test_half_price_lets_no_trial_pass_that_would_cost_too_much_live(sandbox):
    sandbox.rubric(CITATIONS)
    sandbox.deployment(verify=False, max_iterations=1)

    def outcome():
        report = signoff_json("eval", "brief", "--batch", "--trials", 1)
        return report["cases"][0]["passes"], report["cost_usd"]

    passes, half = outcome()
    sandbox.rubric(CITATIONS, {"id": "cheap", "check": "within_limits", "usd": 1.2 * half})

    assert (passes, outcome()[0]) == (1, 0)


@pytest.mark.parametrize(
    ("writer", "platform", "why"),
    [({"backend": "managed"}, "anthropic", "managed writer"), ({}, "foundry", "Message Batches")],
)
def test_it_is_refused_before_any_call_where_it_cannot_work(sandbox, claude, writer, platform, why):
    sandbox.deployment(writer=writer)
    os.environ.update(SIGNOFF_PLATFORM=platform, ANTHROPIC_FOUNDRY_API_KEY="a-key-for-the-test")
    os.environ["ANTHROPIC_FOUNDRY_BASE_URL"] = claude.url

    result = signoff("eval", "brief", "--batch")

    assert (result.exit_code, why in result.stderr, claude.replies) == (2, True, [])
