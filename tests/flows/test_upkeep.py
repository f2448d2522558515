"""Upkeep, with its launches carried out in this process."""

from datetime import timedelta

import pytest

from flows import chores
from flows.api import PrefectApi
from flows.produce import produce
from flows.schedules import set_paused
from flows.upkeep import upkeep
from signoff.core.clock import now
from signoff.core.errors import Waiting
from signoff.core.outcome import Mode, Status
from signoff.ledger import questions
from signoff.ledger.ownership import Owner
from signoff.ledger.tables import Run
from signoff.testing.telegram import refusal
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.studio import OWNER, READERS

LONG_AGO = now() - timedelta(hours=1)
DEAD = {"owner": "elsewhere:1:gone", "heartbeat_at": LONG_AGO}


@pytest.fixture
def launched(monkeypatch):
    runs = []
    monkeypatch.setattr(chores, "launch", lambda workspace, name, run_id: runs.append(run_id))
    return runs


def tidy():
    workspace = Workspace()
    for chore in (due := chores.due_chores(workspace, [Plan.load(workspace, "brief")])):
        chore.do()
    return due


def test_a_dead_run_is_rescued_a_few_times_and_then_its_owner_is_told(studio, telegram, launched):
    run = studio.ledger.start(Run(deployment="brief"))

    for _ in range(chores.MAX_RESCUES + 2):
        run.update(Run.status == Status.RUNNING, **DEAD)
        tidy()

    assert launched == [run.id] * chores.MAX_RESCUES
    assert run.row.status == "interrupted"
    [told] = telegram.sent_to(OWNER)
    assert f"signoff resume {run.id}" in told.text


def test_a_dead_runs_flow_run_is_not_left_running(studio, launched, prefect_api):
    api = PrefectApi(prefect_api)
    flow = api.call("POST", "/flows/", {"name": "produce"})
    left = api.call("POST", "/flow_runs/", {"flow_id": flow["id"], "state": {"type": "RUNNING"}})
    studio.ledger.start(Run(deployment="brief", flow_run_id=left["id"], **DEAD))

    tidy()

    assert api.call("GET", f"/flow_runs/{left['id']}")["state_type"] == "CRASHED"


def test_live_runs_and_fresh_decisions_are_left_alone(studio, launched):
    with Owner(studio.ledger, Workspace().state) as owner:
        studio.ledger.start(Run(deployment="brief", **owner.claim))
        decided = studio.ledger.start(Run(deployment="brief", started_at=LONG_AGO))

        assert tidy() == tidy() == []

        decided.update(heartbeat_at=LONG_AGO)
        tidy()
    assert launched == [decided.id]


@pytest.mark.parametrize("mode", [Mode.DRY, Mode.EVAL])
def test_a_dead_dry_run_or_trial_is_closed_and_nobody_is_told(studio, telegram, launched, mode):
    run = studio.ledger.start(Run(deployment="brief", mode=mode, **DEAD))

    tidy()

    assert (run.row.status, launched, telegram.sent) == ("interrupted", [], [])


@pytest.mark.parametrize("chat", [READERS, "-100777"], ids=["let back in", "corrected"])
def test_an_undelivered_report_is_sent_later_with_no_model_call(
    studio, claude, telegram, launched, chat
):
    telegram.refusing[READERS] = refusal(403, "Forbidden: bot was kicked")
    run = studio.run()
    calls = len(claude.replies)
    telegram.refusing.pop(chat, None)
    studio.deployment(deliver=[{"telegram": chat}])

    assert upkeep(return_state=True).is_completed()
    produce("brief", *launched)

    assert (run.row.status, len(claude.replies)) == ("delivered", calls)
    assert len(telegram.sent_to(chat)) == 1
    assert tidy() == []


def test_only_a_run_that_waits_for_no_person_is_looked_at_again(studio, launched):
    parked = {"deployment": "brief", "status": Status.WAITING, "ended_at": LONG_AGO}
    for_webhook, for_owner = (studio.ledger.start(Run(**parked)) for _ in range(2))
    with pytest.raises(Waiting):
        questions.ask(for_owner, "key", "May I?")

    tidy()
    tidy()

    assert launched == [for_webhook.id]


def test_a_scheduled_run_that_was_interrupted_is_told_once(studio, telegram):
    stopped = {"deployment": "brief", "status": Status.INTERRUPTED, "ended_at": LONG_AGO}
    tick = studio.ledger.start(Run(tick=LONG_AGO, **stopped))
    studio.ledger.start(Run(**stopped))

    tidy()

    assert tidy() == []
    [told] = telegram.sent_to(OWNER)
    assert tick.id in told.text


@pytest.fixture
def daily(studio, monkeypatch):
    """A schedule that is due in 12 hours. Returns that tick, and upkeep at hours after it."""
    tick = now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=12)
    studio.deployment(schedule={"cron": f"0 {tick.hour} * * *"})
    assert tidy() == []

    def tidy_at(*hours):
        for later in hours:
            monkeypatch.setattr(chores, "now", lambda h=later: tick + timedelta(hours=h))
            tidy()

    return tick, tidy_at


def test_a_tick_that_never_came_is_told_and_made_up_once(studio, telegram, daily, monkeypatch):
    def launch(workspace, name, tick):
        produce(name, tick=tick.isoformat())

    tick, tidy_at = daily
    monkeypatch.setattr(chores, "launch", launch)

    tidy_at(1, 2, 4)

    assert [(run.tick, run.status) for run in studio.ledger.runs()] == [(tick, "delivered")]
    assert telegram.text_to(OWNER).count("no run came") == len(telegram.sent_to(READERS)) == 1
    assert produce("brief", tick=tick, return_state=True).name == "Skipped"


@pytest.mark.parametrize(("pause", "lost"), [(False, 2), (True, 0)])
def test_each_lost_tick_is_told_unless_paused(studio, telegram, daily, monkeypatch, pause, lost):
    (_, tidy_at), started = daily, []
    monkeypatch.setattr(chores, "launch", lambda *_, tick: started.append(tick))
    set_paused(Workspace(), "brief", pause)

    tidy_at(1, 2, 4, 25, 26, 28)

    assert telegram.text_to(OWNER).count("no run came") == len(started) == lost
