import re
from types import SimpleNamespace

import pytest

from signoff.claude import retries
from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, Stop
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.flows.produce import produce
from signoff.ledger import lifecycle
from signoff.testing.replies import Says, error, text
from tests.sandbox import OWNER, signoff

REAL = {name: getattr(retries, name) for name in ("FIRST_WAIT_SECONDS", "PATIENT_TRIES")}
OVERLOADED = error(529, "overloaded_error", "Overloaded")


@pytest.fixture
def clock(claude, monkeypatch):
    """The real waits, on a clock that only waiting moves."""
    clock = SimpleNamespace(now=1.0)
    clock.monotonic = lambda: clock.now
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    for name, value in REAL.items():
        monkeypatch.setattr(retries, name, value)
    monkeypatch.setattr(retries, "time", clock)
    monkeypatch.setattr("signoff.core.clock.time", clock)
    return clock


def ask(deadline=None, *, in_a_run=True, patient=True):
    claude = Claude(Settings(), Tally(), deadline or Deadline(1800), patient=in_a_run)
    messages = [{"role": "user", "content": "Hello"}]
    return claude.ask(ModelSpec(), "test", patient=patient, messages=messages)


@pytest.mark.parametrize("fault", [OVERLOADED, Says([], breaks="overloaded_error")])
def test_an_overload_of_twenty_minutes_is_waited_out(claude, clock, fault):
    claude.judge.replies = [lambda request: fault if clock.now < 1200 else "Hi"]

    assert ask().text == "Hi"
    assert len(claude.judge.requests) < 30


def test_a_run_waits_for_the_writer_and_then_delivers(sandbox, claude, clock):
    claude.writer.replies = [lambda request: OVERLOADED if clock.now < 300 else sandbox.draft()]

    result = signoff("run", "brief")

    assert result.exit_code == 0
    assert re.search(r"Overloaded.* Trying again in .*, and for up to 24 minutes", result.stderr)


@pytest.mark.parametrize("slow", ["writer", "judge"])
def test_a_run_that_an_outage_left_too_little_time_is_tried_again(sandbox, claude, clock, slow):
    def answer(request):
        if clock.now < 1200:
            return OVERLOADED
        clock.now += 600
        return sound[0]

    script = getattr(claude, slow)
    sound, script.replies = script.replies, [answer]
    run = sandbox.run()
    assert run.row.result == "timed_out" and "outage at Anthropic" in run.row.reason
    assert "will be tried again" in sandbox.telegram.text_to(OWNER)

    script.replies = sound
    assert lifecycle.try_again(run, run.row)
    produce("brief", run.id, return_state=True)
    assert (run.row.status, run.row.iterations) == ("delivered", 1)


def test_a_slow_run_is_not_tried_again_for_a_hiccup(sandbox, claude, clock):
    claude.writer.replies = [OVERLOADED, lambda request: clock.sleep(1800) or sandbox.draft()]

    row = sandbox.run().row
    assert (row.result, row.down) == ("timed_out", None)


def test_a_longer_one_ends_as_an_outage_with_time_to_spare(claude, clock):
    claude.judge.replies, deadline = [OVERLOADED], Deadline(1800)

    with pytest.raises(Outage, match=r"over 2\d minutes: Overloaded"):
        ask(deadline)
    assert deadline.left >= 360


@pytest.mark.parametrize("hurry", [{"in_a_run": False}, {"patient": False}])
def test_a_command_or_a_call_with_a_fallback_does_not_wait(claude, clock, hurry):
    claude.judge.replies = [OVERLOADED]

    with pytest.raises(Outage):
        ask(**hurry)
    assert clock.now < 15


def test_replies_that_break_off_are_paid_for_only_a_few_times(claude, clock):
    claude.judge.replies = [Says([text("Half a")], breaks="overloaded_error")]

    with pytest.raises(Outage):
        ask()
    assert len(claude.judge.requests) == retries.MOST_BROKEN


def test_a_cancelled_run_stops_waiting(claude, clock):
    claude.judge.replies = [error(429, "rate_limit_error", "Slow down", retry_after="600")]
    deadline, waits = Deadline(1800), []
    clock.sleep = lambda seconds: (waits.append(seconds), deadline.end())

    with pytest.raises(Stop, match="time limit"):
        ask(deadline)
    assert waits == [1]
