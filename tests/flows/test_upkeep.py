"""Upkeep, with its launches carried out in this process."""

from datetime import timedelta

import pytest

from signoff.control import recovery
from signoff.control.prefect_api import PrefectApi
from signoff.control.schedules import set_paused
from signoff.core.clock import now
from signoff.core.errors import Waiting
from signoff.core.outcome import Mode, Status
from signoff.flows.produce import produce
from signoff.flows.upkeep import upkeep
from signoff.ledger import questions
from signoff.ledger.leases import Lease
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.tables import Run
from signoff.testing.telegram import refusal
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import OWNER, READERS, force

LONG_AGO = now() - timedelta(hours=1)
DEAD = {"lease": "elsewhere:1:gone", "heartbeat_at": LONG_AGO}


@pytest.fixture
def launched(monkeypatch):
    runs = []
    monkeypatch.setattr(recovery, "launch", lambda workspace, name, run_id: runs.append(run_id))
    return runs


def tidy(name="brief"):
    workspace = Workspace()
    for repair in (due := recovery.due_repairs(workspace, [Plan.load(workspace, name)])):
        repair.do()
    return due


def test_a_dead_run_is_rescued_a_few_times_and_then_its_owner_is_told(sandbox, telegram, launched):
    run = sandbox.ledger.start(Run(deployment="brief"))

    for _ in range(recovery.MAX_RESCUES + 2):
        force(run, Run.status == Status.RUNNING, **DEAD)
        tidy()

    assert launched == [run.id] * recovery.MAX_RESCUES
    assert run.row.status == "interrupted"
    [told] = telegram.sent_to(OWNER)
    assert f"signoff resume {run.id}" in told.text


def test_the_unsent_report_of_a_cancelled_run_is_no_work_for_upkeep(sandbox):
    run = sandbox.ledger.start(Run(deployment="brief", status=Status.INTERRUPTED))
    its = {"deployment": "brief", "run_id": run.id, "key": "k", "position": 0, "content": {}}
    run.add(OutboxPart(**its, channel=f"telegram:{READERS}", for_readers=True))

    assert tidy() == []


def test_a_dead_runs_flow_run_is_not_left_running(sandbox, launched, prefect_api):
    api = PrefectApi(prefect_api)
    flow = api.call("POST", "/flows/", {"name": "produce"})
    left = api.call("POST", "/flow_runs/", {"flow_id": flow["id"], "state": {"type": "RUNNING"}})
    sandbox.ledger.start(Run(deployment="brief", flow_run_id=left["id"], **DEAD))

    tidy()

    assert api.call("GET", f"/flow_runs/{left['id']}")["state_type"] == "CRASHED"


def test_live_runs_and_fresh_decisions_are_left_alone(sandbox, launched):
    with Lease(sandbox.ledger, Workspace().state) as lease:
        sandbox.ledger.start(Run(deployment="brief", **lease.claim))
        decided = sandbox.ledger.start(
            Run(deployment="brief", started_at=LONG_AGO, heartbeat_at=now())
        )

        assert tidy() == tidy() == []

        force(decided, heartbeat_at=LONG_AGO)
        tidy()
    assert launched == [decided.id]


@pytest.mark.parametrize("mode", [Mode.DRY, Mode.EVAL])
def test_a_dead_dry_run_or_trial_is_closed_and_nobody_is_told(sandbox, telegram, launched, mode):
    run = sandbox.ledger.start(Run(deployment="brief", mode=mode, **DEAD))

    tidy()

    assert (run.row.status, launched, telegram.sent) == ("interrupted", [], [])


@pytest.mark.parametrize("chat", [READERS, "-100777"], ids=["let back in", "corrected"])
def test_an_undelivered_report_is_sent_later_with_no_model_call(
    sandbox, claude, telegram, launched, chat
):
    telegram.refusing[READERS] = refusal(403, "Forbidden: bot was kicked")
    run = sandbox.run()
    calls = len(claude.replies)
    telegram.refusing.pop(chat, None)
    sandbox.deployment(deliver=[{"telegram": chat}])

    assert upkeep(return_state=True).is_completed()
    produce("brief", *launched)

    assert (run.row.status, len(claude.replies)) == ("delivered", calls)
    assert len(telegram.sent_to(chat)) == 1
    assert tidy() == []


def test_only_a_run_that_waits_for_no_person_is_looked_at_again(sandbox, launched):
    parked = {"deployment": "brief", "status": Status.WAITING, "ended_at": LONG_AGO}
    for_webhook, for_owner = (sandbox.ledger.start(Run(**parked)) for _ in range(2))
    with pytest.raises(Waiting):
        questions.ask(for_owner, "key", "May I?")

    tidy()
    tidy()

    assert launched == [for_webhook.id]


def test_a_scheduled_run_that_was_interrupted_is_told_once(sandbox, telegram):
    stopped = {"deployment": "brief", "status": Status.INTERRUPTED, "ended_at": LONG_AGO}
    tick = sandbox.ledger.start(Run(tick=LONG_AGO, **stopped))
    sandbox.ledger.start(Run(**stopped))

    tidy()

    assert tidy() == []
    [told] = telegram.sent_to(OWNER)
    assert tick.id in told.text


@pytest.fixture
def daily(sandbox, monkeypatch):
    """A schedule that is due in 12 hours. Returns that tick, and upkeep at hours after it."""
    tick = now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=12)
    sandbox.deployment(schedule={"cron": f"0 {tick.hour} * * *"})
    assert tidy() == []

    def tidy_at(*hours):
        for later in hours:
            monkeypatch.setattr(recovery, "now", lambda h=later: tick + timedelta(hours=h))
            tidy()

    return tick, tidy_at


def test_a_tick_that_never_came_is_told_and_made_up_once(sandbox, telegram, daily, monkeypatch):
    def launch(workspace, name, tick):
        produce(name, tick=tick.isoformat())

    tick, tidy_at = daily
    monkeypatch.setattr(recovery, "launch", launch)

    tidy_at(1, 2, 4)

    assert [(run.tick, run.status) for run in sandbox.ledger.runs()] == [(tick, "delivered")]
    assert telegram.text_to(OWNER).count("no run came") == len(telegram.sent_to(READERS)) == 1
    assert produce("brief", tick=tick, return_state=True).name == "Skipped"


@pytest.mark.parametrize(("pause", "lost"), [(False, 2), (True, 0)])
def test_each_lost_tick_is_told_unless_paused(sandbox, telegram, daily, monkeypatch, pause, lost):
    (_, tidy_at), started = daily, []
    monkeypatch.setattr(recovery, "launch", lambda *_, tick: started.append(tick))
    set_paused(Workspace(), "brief", pause)

    tidy_at(1, 2, 4, 25, 26, 28)

    assert telegram.text_to(OWNER).count("no run came") == len(started) == lost
