"""A workspace of ledger format 0001 opens whole, and its unfinished runs go on.

`format_0001/` was made by Signoff at commit fbf7a7f, with its own commands and `serve` against the
stand-ins. Each deployment is named for how its one run was left. `ledger.jsonl` has every row,
`files.json` the workspace's files, and `shown.jsonl` what that release's `show --json` printed.
Host and user names were replaced, and the contents of messages that had been sent were emptied.
"""

import json
import os
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from selectolax.lexbor import LexborHTMLParser
from sqlmodel import select

from signoff.control import recovery, schedules
from signoff.core.text import digest
from signoff.ledger import deployments, questions
from signoff.ledger.agent_sessions import AgentSession, PlatformResource
from signoff.ledger.feedback import Feedback
from signoff.ledger.memory import Memory
from signoff.ledger.migrations import config
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.pages.run_page import full_page
from signoff.sources.upgrade import is_flat
from signoff.testing.replies import edits, prompt_of
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import MADE_UP, PRICING, QUOTE, READERS, is_paused, signoff, signoff_json

STORED = Path(__file__).with_name("format_0001")
SITE = "http://site.example"


def stored(name, site=SITE):
    """With its source on `site`. A baseline is kept under a hash of its address."""
    text = (STORED / name).read_text(encoding="utf-8").replace(SITE, site)
    text = text.replace(digest(f"{SITE}/pricing"), digest(f"{site}/pricing"))
    return json.loads(text) if name.endswith(".json") else list(map(json.loads, text.splitlines()))


def load(url, rows):
    engine, tables = sa.create_engine(url, poolclass=sa.NullPool), sa.MetaData()
    with engine.begin() as connection:
        command.upgrade(config(connection), "0001")
        tables.reflect(connection)
        for name, row in rows:
            table = tables.tables[name]
            connection.execute(table.insert(), {k: typed(table.c[k], v) for k, v in row.items()})
        for table in tables.sorted_tables if engine.name == "postgresql" else ():
            if (serial := table.autoincrement_column) is not None:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))


def typed(column, value):
    if isinstance(column.type, sa.DateTime):
        return datetime.fromisoformat(value).replace(tzinfo=UTC)
    return date.fromisoformat(value) if isinstance(column.type, sa.Date) else value


@pytest.fixture
def run_of(sandbox, ledger_url):
    """Puts the stored workspace in place. The first command to open its ledger upgrades it."""
    os.environ["SIGNOFF_DATABASE_URL"] = ledger_url
    load(ledger_url, rows := stored("ledger.jsonl", sandbox.site.url))
    for path, text in stored("files.json", sandbox.site.url).items():
        sandbox.write(path, text)
    ids = {row["deployment"]: row["id"] for table, row in rows if table == "run"}
    return lambda name: sandbox.ledger.find(ids[name])


def like(earlier, today):
    """Today's JSON, without the fields that have been added."""
    if isinstance(earlier, dict):
        return {key: like(value, today[key]) for key, value in earlier.items()}
    if isinstance(earlier, list):
        return [like(*pair) for pair in zip(earlier, today, strict=True)]
    return today


def everything(ledger, table):
    with ledger.read() as session:
        return list(session.exec(select(table)))


def test_each_run_shows_what_it_showed_and_has_its_page(sandbox, run_of):
    shown = stored("shown.jsonl", sandbox.site.url)
    for earlier in shown:
        today = signoff_json("show", earlier["run_id"])
        if earlier["run_id"] == run_of("brief").id:
            assert "It was marked wrong" in today["next_step"]
            earlier |= {"next_move": "sharpen", "next_step": today["next_step"]}
        assert like(earlier, today) == earlier

    assert len(signoff_json("runs")) == len(shown) == 12
    assert signoff("report").exit_code == 0
    pages = {page.stem for page in sandbox.root.rglob("*.html")}
    assert pages >= {run["run_id"] for run in shown}


def test_what_was_kept_beside_the_runs_is_still_there(sandbox, run_of):
    ledger, brief, managed = sandbox.ledger, run_of("brief"), run_of("managed")

    assert [(m.run_id, m.useful) for m in everything(ledger, Feedback)] == [(brief.id, False)]
    assert (brief.row.routing, brief.row.remembered) == ("matched pricing", True)
    assert [run.deployment for run in ledger.runs(Run.pruned)] == ["old"]
    assert [run.deployment for run in ledger.runs(Run.resume_with_serve)] == ["stopped"]
    assert ledger.of_flow_run(brief.row.flow_run_id).id == brief.id
    [drop] = everything(ledger, deployments.QualityDrop)
    assert (drop.measure, drop.run_id) == ("hit_rate", run_of("escalated").id)

    assert is_paused(Workspace(), "paused")
    assert not is_paused(Workspace(), "stopped")
    state = deployments.state_of(ledger, "stopped")
    assert deployments.is_served(ledger, state.served_id) and state.schedule_id
    since = schedules.expected_since(Plan.load(Workspace(), "stopped"))
    assert since == datetime(2027, 1, 4, 13, 33, 23, 79533, UTC)

    [session] = managed.rows(AgentSession)
    assert (session.outcomes_before, session.output_step) == ({"write-1": 0}, "write-1")
    assert managed.row.started_at < session.working_since < managed.row.ended_at
    kinds = {kept.platform_id.split("_")[0] for kept in everything(ledger, PlatformResource)}
    assert kinds == {"agent", "env"}


def test_the_baseline_holds_and_a_moved_chat_is_followed(sandbox, claude, telegram, run_of):
    assert (sandbox.run().row.status, claude.writer.requests) == ("skipped", [])

    sandbox.site.page("/pricing", f"{PRICING}<p>Acme has a new office.</p>", "Acme pricing")

    assert sandbox.run().row.status == "delivered"
    assert {message.chat for message in telegram.sent} == {"-10055"}


def test_a_flat_baseline_that_holds_is_restated_so_that_a_later_strike_shows(sandbox, run_of):
    def baseline():
        return Memory(sandbox.ledger, "brief").baselines([sandbox.pricing])[sandbox.pricing]

    flat = baseline()
    assert sandbox.run().row.status == "skipped"

    assert (is_flat(flat.snapshot), is_flat(baseline().snapshot)) == (True, False)
    assert baseline().as_of == flat.as_of


def test_a_flat_snapshot_still_shows_its_quote_on_the_proof_page(run_of):
    page = LexborHTMLParser(full_page(run_of("brief")))

    assert QUOTE in [mark.text() for mark in page.css("mark")]


def test_runs_that_awaited_a_decision_are_sent_once_at_no_cost(claude, telegram, run_of):
    words = {
        "held": "Citations 1/1 verified",
        "retried": "Acme in short",
        "team": "globex failed",
        # Its second draft was the worse one.
        "escalated": "Citations 0/1 verified",
    }
    for name, expected in words.items():
        run, before = run_of(name), len(telegram.sent_to(READERS))

        assert signoff_json("approve", run.id)["status"] == "delivered"
        assert signoff("approve", run.id).exit_code != 0

        [report] = telegram.sent_to(READERS)[before:]
        assert expected in report.text and "It is loved" not in report.text
    assert claude.replies == []


@pytest.mark.parametrize(("name", "word"), [("escalated", "retry"), ("interrupted", "resume")])
def test_a_failed_draft_is_revised_and_sent_once(claude, telegram, run_of, name, word):
    claude.writer.replies = [edits((MADE_UP, QUOTE))]
    run = run_of(name)
    paid = run.row.cost_usd

    assert signoff_json(word, run.id)["status"] == "delivered"
    signoff(word, run.id)

    [report], [request] = telegram.sent_to(READERS), claude.writer.requests
    assert "Citations 1/1 verified" in report.text and "It is loved" not in report.text
    assert "The quote is not on" in prompt_of(request)
    assert run.row.cost_usd > paid


def test_a_third_round_still_has_the_note_of_the_second(claude, telegram, run_of):
    claude.writer.replies = [edits(("Acme in short", "Acme, briefly"))]
    run = run_of("retried")

    signoff("retry", run.id, "--note", "Shorter.")

    assert (run.row.status, run.row.round, run.best().number) == ("held", 3, 3)
    assert "Call it Acme in short." in prompt_of(claude.writer.requests[0])


def test_a_retry_that_had_not_got_to_its_ungraded_draft_grades_it(claude, telegram, run_of):
    assert signoff_json("resume", run_of("ungraded").id)["status"] == "delivered"
    assert (len(telegram.sent_to(READERS)), claude.writer.requests) == (1, [])


def test_a_waiting_question_can_be_answered(telegram, run_of):
    run = run_of("asking")
    assert "49*12" in questions.pending(run)

    assert signoff_json("approve", run.id)["status"] == "delivered"
    assert (questions.pending(run), len(telegram.sent_to(READERS))) == (None, 1)


@pytest.mark.parametrize("way", ["resume", "upkeep"])
def test_the_outbox_goes_once_to_the_chat_that_lacks_it(telegram, run_of, monkeypatch, way):
    run = run_of("unsent")
    monkeypatch.setattr(recovery, "launch", lambda _, name, run_id: signoff("resume", run_id))

    for _ in range(2):
        if way == "resume":
            signoff("resume", run.id)
        for repair in recovery.due_repairs(Workspace(), []):
            repair.do()

    assert run.row.status == "delivered"
    assert [(message.chat, QUOTE in message.text) for message in telegram.sent] == [("-77", True)]


def test_deploy_flags_and_mends_the_old_entry_points(sandbox):
    file = sandbox.write("prefect.yaml", stored("files.json")["prefect.yaml"])
    assert "entrypoint: flows.produce.produce" in file.read_text()

    assert [signoff("deploy", *how).exit_code for how in (["--check"], [], ["--check"])] == [
        1,
        0,
        0,
    ]
    assert "entrypoint: flows." not in file.read_text()


def test_a_second_rounds_pass_stays_the_chosen_draft_over_a_higher_score(ledger_url):
    rows = stored("ledger.jsonl")
    [run_id] = [row["id"] for table, row in rows if table == "run" and row["guidance"]]
    first, _ = [row for table, row in rows if table == "verdict" and row["run_id"] == run_id]
    first["score"] += 1
    load(ledger_url, rows)

    assert Ledger(ledger_url).find(run_id).best().number == 2


def test_an_upgrade_that_fails_leaves_the_ledger_as_it_was(ledger_url, monkeypatch):
    load(ledger_url, stored("ledger.jsonl"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("alembic.op.drop_column", lambda *_: 1 / 0)
        Ledger(ledger_url)

    assert len(Ledger(ledger_url).runs()) == 12
