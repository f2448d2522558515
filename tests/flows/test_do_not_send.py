"""Wherever a person says "do not send", it holds."""

from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

import pytest
from prefect.exceptions import Pause

from signoff.control import recovery, sending
from signoff.control.prefect_api import PrefectApi
from signoff.control.schedules import set_paused
from signoff.core.clock import now
from signoff.core.outcome import Status
from signoff.delivery.message import Message
from signoff.delivery.outbox import Outbox
from signoff.delivery.telegram import TelegramChat
from signoff.flows.produce import produce
from signoff.ledger import renaming
from signoff.ledger.leases import Lease
from signoff.ledger.migrations import declared_tables
from signoff.ledger.tables import Run
from signoff.testing.replies import error
from signoff.testing.telegram import refusal
from signoff.workspace.folder import Workspace
from tests.flows.test_upkeep import DEAD, LONG_AGO, tidy
from tests.sandbox import OWNER, READERS, force, is_paused, signoff, signoff_json

KICKED = refusal(403, "Forbidden: bot was kicked")
YEARLY = {"cron": "0 7 29 2 *"}
TICK = now().replace(microsecond=0) - timedelta(minutes=1)


@pytest.fixture
def api(prefect_api):
    return PrefectApi(prefect_api)


@pytest.fixture
def launched(monkeypatch):
    calls = []
    monkeypatch.setattr(recovery, "launch", lambda *given, **named: calls.append((given, named)))
    return calls


def while_writing(sandbox, act):
    sandbox.claude.writer.replies = [lambda request: (act(), sandbox.draft())[1]]


def set_state(api, flow_run_id, kind):
    api.call(
        "POST", f"/flow_runs/{flow_run_id}/set_state", {"state": {"type": kind}, "force": True}
    )


def flow_run_in(api, kind):
    flow = api.call("POST", "/flows/", {"name": "produce"})
    return api.call("POST", "/flow_runs/", {"flow_id": flow["id"], "state": {"type": kind}})["id"]


def undelivered(sandbox):
    sandbox.telegram.refusing[READERS] = KICKED
    run = sandbox.run()
    sandbox.telegram.refusing.clear()
    assert run.row.status == "undelivered"
    return run


def queue(sandbox, run, chat, for_readers):
    sandbox.telegram.refusing[chat] = KICKED
    message, to = Message("Hello.", for_readers=for_readers), [TelegramChat(telegram=chat)]
    assert Outbox(sandbox.ledger, Workspace().settings, "brief").post("key", message, to, run.id)
    sandbox.telegram.refusing.clear()


def test_a_file_edited_while_the_writer_works_is_obeyed(sandbox, telegram):
    new = {"deliver": [{"telegram": "-100777"}], "approval": "required"}
    while_writing(sandbox, lambda: sandbox.deployment(**new))

    run = sandbox.run()

    assert (run.row.status, telegram.sent_to("-100777")) == ("held", [])
    signoff("approve", run.id)
    assert (len(telegram.sent_to("-100777")), telegram.sent_to(READERS)) == (1, [])


def test_approval_that_is_added_while_a_report_waits_in_the_outbox_holds_it(
    sandbox, telegram, launched
):
    run = undelivered(sandbox)
    sandbox.deployment(approval="required")

    tidy()
    assert telegram.sent_to(READERS) == []
    produce("brief", launched[0][0][2])
    tidy()

    assert (run.row.status, telegram.sent_to(READERS)) == ("held", [])
    signoff("approve", run.id)
    assert len(telegram.sent_to(READERS)) == 1


def test_a_tick_is_held_if_paused_under_way_and_skipped_if_paused_before(sandbox, telegram):
    sandbox.deployment(schedule=YEARLY)
    while_writing(sandbox, lambda: set_paused(Workspace(), "brief", True))

    ends = [produce("brief", tick=TICK + timedelta(seconds=n), return_state=True) for n in (0, 1)]

    assert [state.name for state in ends] == ["Held", "Skipped"]
    assert "schedule has been paused" in telegram.text_to(OWNER)
    assert telegram.sent_to(READERS) == []
    assert sandbox.run().row.status == "delivered"


def test_switching_a_file_off_holds_although_it_was_once_unpaused(sandbox):
    sandbox.deployment(schedule={"cron": "0 7 * * MON"})
    for command in ("pause", "unpause"):
        signoff(command, "brief")

    sandbox.deployment(schedule={"cron": "0 7 * * MON", "active": False})

    assert is_paused(Workspace(sandbox.root), "brief")


def test_a_paused_follower_is_skipped(sandbox):
    sandbox.deployment("digest", after="brief")
    signoff("pause", "digest")

    sandbox.run()

    assert [run.status for run in sandbox.ledger.runs(Run.deployment == "digest")] == ["skipped"]
    assert signoff("unpause", "digest").exit_code == 0


def test_a_follower_that_is_paused_under_way_is_held(sandbox, claude, telegram):
    sandbox.deployment("digest", after="brief")
    while_writing(sandbox, lambda: set_paused(Workspace(), "digest", True))
    claude.writer.replies = [sandbox.draft(), *claude.writer.replies]

    sandbox.run()

    assert [run.status for run in sandbox.ledger.runs(Run.deployment == "digest")] == ["held"]
    assert len(telegram.sent_to(READERS)) == 1


def test_cancelling_a_chain_stops_the_followers_that_had_not_begun(
    sandbox, claude, telegram, api, launched, monkeypatch
):
    def cancel_the_first():
        set_state(api, sandbox.ledger.runs(Run.deployment == "brief")[0].flow_run_id, "CANCELLING")

    for name in ("digest", "summary"):
        sandbox.deployment(name, after="brief")
    while_writing(sandbox, cancel_the_first)
    claude.writer.replies = [sandbox.draft(), *claude.writer.replies]
    produce("brief", return_state=True)
    monkeypatch.setattr(recovery, "now", lambda: now() + timedelta(hours=1))

    tidy()

    assert (launched, len(telegram.sent_to(READERS))) == ([], 1)
    assert "summary was interrupted" in telegram.text_to(OWNER)


def test_a_schedule_that_is_switched_off_in_its_file_holds_its_tick(sandbox, telegram):
    sandbox.deployment(schedule=YEARLY)
    while_writing(sandbox, lambda: sandbox.deployment(schedule=YEARLY | {"active": False}))

    ends = [produce("brief", tick=TICK + timedelta(seconds=n), return_state=True) for n in (0, 1)]

    assert [state.name for state in ends] == ["Held", "Skipped"]
    assert telegram.sent_to(READERS) == []


@pytest.mark.parametrize("for_readers", [True, False])
def test_a_chat_that_changes_lists_gets_nothing_of_its_old_one(sandbox, telegram, for_readers):
    run = sandbox.ledger.start(Run(deployment="brief", status=Status.UNDELIVERED))
    queue(sandbox, run, chat := READERS if for_readers else OWNER, for_readers)
    sandbox.deployment(deliver=[{"telegram": OWNER}], escalate=[{"telegram": READERS}])

    sending.flush(Workspace(), "brief")

    assert telegram.sent_to(chat) == []


def test_a_no_change_notice_waits_in_the_outbox_while_paused(sandbox, telegram):
    sandbox.deployment(schedule=YEARLY)
    run = sandbox.ledger.start(Run(deployment="brief", tick=TICK, status=Status.SKIPPED))
    queue(sandbox, run, READERS, for_readers=True)

    for paused, messages in ((True, 0), (False, 1)):
        set_paused(Workspace(), "brief", paused)
        sending.flush(Workspace(), "brief")
        assert len(telegram.sent_to(READERS)) == messages


def test_a_report_that_cannot_reach_the_outbox_is_not_started_for_ever(sandbox, monkeypatch):
    monkeypatch.setattr("signoff.delivery.wording.report", lambda run: 1 / 0)
    run = sandbox.ledger.start(Run(deployment="brief", rescues=recovery.MAX_RESCUES))

    produce("brief", run.id, return_state=True)

    assert (run.row.status, tidy()) == ("undelivered", [])


def test_a_report_whose_file_broke_goes_on_only_once_that_is_mended(sandbox, monkeypatch):
    monkeypatch.setattr(recovery, "LOOK_AGAIN", timedelta(0))
    run = sandbox.ledger.start(Run(deployment="brief", status=Status.UNDELIVERED))
    sandbox.write("deployments/brief.yaml", "task: [")
    assert recovery.due_repairs(Workspace(), []) == []

    sandbox.deployment()

    assert [repair.name for repair in recovery.due_repairs(Workspace(), [])] == [f"resume {run.id}"]


def test_a_pause_outlasts_the_signal_that_stops_its_process(sandbox, api, monkeypatch):
    def pause_and_stop(context):
        set_state(api, context.run.row.flow_run_id, "PAUSED")
        raise KeyboardInterrupt

    monkeypatch.setattr("signoff.flows.loop.gather", pause_and_stop)

    with suppress(Pause):
        produce("brief", return_state=True)

    assert [(run.status, run.paused) for run in sandbox.ledger.runs()] == [("waiting", True)]


def test_a_dry_run_neither_sends_a_live_run_nor_uses_up_a_tick(sandbox, telegram):
    run = undelivered(sandbox)

    refused = produce("brief", run.id, dry_run=True, return_state=True)
    produce("brief", dry_run=True, tick=TICK)

    assert refused.is_failed() and "Nothing was sent" in refused.message
    assert telegram.sent_to(READERS) == []
    assert produce("brief", tick=TICK, return_state=True).name == "Delivered"


def test_a_cancel_holds_although_no_signal_reaches_the_process(sandbox, telegram, api):
    while_writing(
        sandbox, lambda: set_state(api, sandbox.ledger.runs()[0].flow_run_id, "CANCELLING")
    )

    run = sandbox.run()

    assert (run.row.status, run.row.result) == ("interrupted", "satisfied")
    assert tidy() == telegram.sent == []


def test_a_paused_run_waits_until_it_is_resumed(sandbox, telegram, api, launched, monkeypatch):
    while_writing(sandbox, lambda: set_state(api, sandbox.ledger.runs()[0].flow_run_id, "PAUSED"))
    monkeypatch.setattr(recovery, "now", lambda: now() + timedelta(hours=1))

    with pytest.raises(Pause):
        produce("brief")

    [run] = sandbox.ledger.runs()
    assert run.status == "waiting"
    assert tidy() == telegram.sent == []
    set_state(api, run.flow_run_id, "RUNNING")
    tidy()
    assert [given[2] for given, _ in launched] == [run.id]


@pytest.mark.parametrize(
    ("state", "status"),
    [("CANCELLED", "interrupted"), ("PAUSED", "waiting"), ("SCHEDULED", "running")],
)
def test_upkeep_does_not_rescue_what_is_cancelled_paused_or_queued(
    sandbox, api, launched, state, status
):
    flow_run = flow_run_in(api, "RUNNING")
    set_state(api, flow_run, state)
    run = sandbox.ledger.start(Run(deployment="brief", flow_run_id=flow_run, **DEAD))

    tidy()

    assert (run.row.status, launched) == (status, [])


@pytest.fixture
def scheduled(sandbox, api, monkeypatch):
    """A daily schedule that Prefect knows: its name, next tick and flow run, and late upkeep."""
    name = f"daily-{uuid4().hex}"  # Every worker's deployments are on one server.
    tick = now().replace(minute=0, second=0, microsecond=0) + timedelta(hours=12)
    rule = {"cron": f"0 {tick.hour} * * *", "timezone": "UTC"}
    sandbox.deployment(name, schedule=rule)
    flow = api.call("POST", "/flows/", {"name": "produce"})
    served = {"name": name, "flow_id": flow["id"], "schedules": [{"schedule": rule}]}
    path = f"/deployments/{api.call('POST', '/deployments/', served)['id']}"
    api.call("POST", f"{path}/schedule", {})
    query = {"deployments": {"name": {"any_": [name]}}, "sort": "EXPECTED_START_TIME_ASC"}
    tidy(name)

    def an_hour_late():
        for minutes in (60, 65):
            monkeypatch.setattr(recovery, "now", lambda m=minutes: tick + timedelta(minutes=m))
            tidy(name)

    yield name, tick, api.call("POST", "/flow_runs/filter", query)[0]["id"], an_hour_late
    api.call("DELETE", path)


def test_upkeep_skips_a_tick_that_was_cancelled(sandbox, telegram, api, launched, scheduled):
    _, tick, flow_run, an_hour_late = scheduled
    set_state(api, flow_run, "CANCELLED")

    an_hour_late()

    assert [(run.tick, run.status) for run in sandbox.ledger.runs()] == [(tick, "skipped")]
    assert launched == telegram.sent == []


def test_a_cancelled_tick_does_not_run_from_another_flow_run(telegram, api, scheduled):
    name, tick, flow_run, _ = scheduled
    set_state(api, flow_run, "CANCELLED")

    state = produce(name, tick=tick, return_state=True)

    assert "cancelled" in state.message and telegram.sent == []


@pytest.mark.parametrize("busy", [True, False])
def test_a_queued_tick_is_no_alarm_while_others_work(sandbox, telegram, launched, scheduled, busy):
    with Lease(sandbox.ledger, Workspace().state) as lease:
        if busy:
            sandbox.ledger.start(Run(deployment="slow", **lease.claim))

        scheduled[3]()

    assert ("no run came" in telegram.text_to(OWNER)) is not busy


def test_a_renamed_deployment_keeps_its_pause_and_its_outbox(sandbox, telegram):
    sandbox.deployment(schedule=YEARLY)
    run = undelivered(sandbox)
    signoff("pause", "brief")
    file = sandbox.root / "deployments/brief.yaml"
    file.rename(file.with_stem("weekly"))
    sandbox.deployment("other", task="Another.", sources=[], schedule=YEARLY)

    assert signoff_json("resume", run.id)["status"] == "delivered"

    assert (run.row.deployment, len(telegram.sent_to(READERS))) == ("weekly", 1)
    assert [is_paused(Workspace(), name) for name in ("weekly", "other")] == [True, False]


def test_a_rename_reaches_every_table_that_names_a_deployment():
    naming = {name for name, table in declared_tables().tables.items() if "deployment" in table.c}

    assert {table.__tablename__ for table in renaming.TABLES} == naming


def test_a_report_whose_file_is_broken_waits_in_the_outbox(sandbox, telegram, launched):
    undelivered(sandbox)
    sandbox.write("deployments/brief.yaml", "task: [")
    for repair in recovery.due_repairs(Workspace(), []):
        repair.do()
    assert telegram.sent_to(READERS) == []

    sandbox.deployment()

    assert signoff_json("resume", sandbox.ledger.runs()[0].id)["status"] == "delivered"


def test_a_fault_is_a_failed_state_in_prefect(sandbox, claude, telegram):
    telegram.refusing[READERS] = KICKED
    not_sent = produce("brief", return_state=True)
    claude.writer.replies = [error(401, "authentication_error", "invalid x-api-key")]
    refused_key = produce("brief", return_state=True)

    assert (not_sent.name, not_sent.is_failed()) == ("Undelivered", True)
    assert (refused_key.name, refused_key.is_failed()) == ("Escalated", True)


def test_a_replaced_process_whose_call_fails_leaves_the_row_alone(sandbox, claude, telegram):
    def replaced(request):
        run = sandbox.ledger.find(sandbox.ledger.runs()[0].id)
        force(run, lease=None, status=Status.DELIVERED, result="satisfied", reason="It passed.")
        return error(400, "invalid_request_error", "Bad")

    claude.writer.replies = [replaced]

    produce("brief", return_state=True)

    [run] = sandbox.ledger.runs()
    assert (run.status, run.result, run.reason) == ("delivered", "satisfied", "It passed.")
    assert telegram.sent == []


def test_each_interruption_of_a_tick_is_told(sandbox, telegram, monkeypatch):
    def ctrl_c(context):
        raise KeyboardInterrupt

    monkeypatch.setattr("signoff.flows.loop.gather", ctrl_c)
    monkeypatch.setattr(recovery, "SETTLE", timedelta(0))
    run = sandbox.ledger.start(Run(deployment="brief", tick=LONG_AGO))

    for _ in range(2):
        produce("brief", run.id, return_state=True)
        tidy()
        tidy()

    assert telegram.text_to(OWNER).count("was interrupted") == 2
