"""Moments at which a process's death once cost money or left the owner untold."""

from contextlib import suppress
from types import SimpleNamespace

import pytest

from signoff.control import recovery
from signoff.core.outcome import Status
from signoff.flows.produce import produce
from signoff.ledger.outbox import waiting
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.ledger.work import JudgeAnswer
from signoff.testing.judge import questions_in
from signoff.testing.telegram import refusal
from signoff.workspace.folder import Workspace
from tests.flows.test_upkeep import DEAD
from tests.sandbox import MADE_UP, OWNER, READERS, force

KICKED = refusal(403, "Forbidden: bot was kicked")


class Death(BaseException):
    """Nothing in the product handles it, so nothing more is saved."""


def die(*args, **kwargs):
    raise Death


@pytest.fixture
def upkeep(monkeypatch):
    def launch(workspace, name, run_id):
        produce(name, run_id, return_state=True)

    monkeypatch.setattr(recovery, "launch", launch)
    return lambda: [repair.do() for repair in recovery.due_repairs(Workspace(), [])]


def test_a_grading_that_died_half_remembered_asks_no_question_again(sandbox, claude, monkeypatch):
    sandbox.rubric({"id": "support", "check": "support"})
    claims = "Acme sells a Team plan [1].\n\nThe plan is paid monthly [1].\n\nIt is sold by seat"
    claude.writer.replies = [sandbox.draft(claim=claims)]
    save = RunRecord.put

    def save_one_answer(run, state):
        save(run, state)
        if isinstance(state, JudgeAnswer):
            die()

    with monkeypatch.context() as patch, suppress(Death):
        patch.setattr(RunRecord, "put", save_one_answer)
        produce("brief")
    [run] = sandbox.ledger.runs(Run.status == Status.RUNNING)
    produce("brief", run.id)

    assert sandbox.ledger.find(run.id).row.status == "delivered"
    asked = [name for request in claude.judge.requests for name in questions_in(request)]
    assert sorted(asked) == [f"support.{n}" for n in (1, 2, 3, 4)]


def test_a_run_that_dies_before_its_alert_is_not_yet_finished(
    sandbox, telegram, upkeep, monkeypatch
):
    sandbox.rubric({"id": "citations", "check": "citatoins"})
    with monkeypatch.context() as patch, suppress(Death):
        patch.setattr("signoff.tasks.session.alert", die)
        produce("brief")
    run = sandbox.ledger.find(sandbox.ledger.runs()[0].id)
    assert run.row.status == "running"
    force(run, **DEAD)

    upkeep()

    [told] = telegram.sent_to(OWNER)
    assert "brief was not sent" in told.text and "citatoins" in told.text
    assert run.row.status == "escalated"


def test_a_run_that_is_stopped_because_serve_was_killed_is_left_for_upkeep(sandbox, monkeypatch):
    def stopped(job):
        raise KeyboardInterrupt

    killed = SimpleNamespace(is_alive=lambda: False)
    monkeypatch.setattr("signoff.flows.loop.gather", stopped)
    monkeypatch.setattr("multiprocessing.parent_process", lambda: killed)
    monkeypatch.setattr("signoff.tasks.session.os", SimpleNamespace(_exit=die))

    with pytest.raises(Death):
        produce("brief")

    assert [run.status for run in sandbox.ledger.runs()] == ["running"]


def test_a_dead_owner_does_not_hold_up_the_outbox(sandbox, claude, telegram, upkeep):
    claude.writer.replies = [sandbox.draft(MADE_UP)]
    telegram.refusing[OWNER] = KICKED
    force(sandbox.run(), rescues=recovery.MAX_RESCUES, **DEAD)
    telegram.refusing.clear()

    upkeep()

    assert "brief was not sent" in telegram.text_to(OWNER)
    assert waiting(sandbox.ledger) == []


def test_earlier_deaths_do_not_keep_a_sent_report_undelivered(sandbox, telegram, upkeep):
    run = sandbox.ledger.start(Run(deployment="brief", rescues=recovery.MAX_RESCUES))
    telegram.refusing[READERS] = KICKED
    produce("brief", run.id, return_state=True)
    telegram.refusing.clear()

    upkeep()

    assert (run.row.status, len(telegram.sent_to(READERS))) == ("delivered", 1)
