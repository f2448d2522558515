"""A report on last week's numbers: its period, the gate on its data, and its frozen case."""

import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from signoff.flows.produce import produce
from signoff.testing.replies import calls, edits, prompt_of
from tests.flows.test_life_cycle import interrupt_once
from tests.sandbox import CITATIONS, OWNER, READERS, signoff, signoff_json

WEEK = {
    "name": "sales",
    "database": "sqlite:///shop.db",
    "sql": "SELECT day, region, amount FROM sales WHERE day >= :start AND day < :end",
    "share_rows": True,
}
REPORT = (
    '# Sales\n\nSee the table [1].\n\n## Sources\n[1] "day | region | amount" - Sales - tool:sales'
)
TOOL = '''
from pathlib import Path

def target(region: str) -> str:
    """The sales target of a region."""
    return Path("target.txt").read_text()
'''


@pytest.fixture
def shop(sandbox, claude):
    def change(sql):
        with closing(sqlite3.connect(sandbox.root / "shop.db")) as connection:
            connection.executescript(sql)

    change(
        "CREATE TABLE sales (day, region, amount); INSERT INTO sales VALUES "
        "('2026-12-06', 'EU', 611), ('2026-12-07', 'EU', 722), ('2026-12-13', 'NA', 833), "
        "('2026-12-14', 'NA', 944)"
    )
    sandbox.rubric(CITATIONS)
    sandbox.deployment(period="week", sources=[WEEK])
    claude.writer.replies = [REPORT]
    return change


def test_a_run_reports_on_the_week_before_its_date_and_keeps_it_through_a_retry(
    sandbox, shop, claude, telegram
):
    shop("ALTER TABLE sales RENAME TO moved")
    run = sandbox.run("brief", "--as-of", "2026-12-16")

    assert (run.row.status, claude.writer.requests) == ("escalated", [])
    assert "no such table: sales" in telegram.text_to(OWNER)
    assert telegram.sent_to(READERS) == []

    shop("ALTER TABLE moved RENAME TO sales")
    retried = signoff_json("retry", run.id)

    assert (retried["status"], retried["period"]["start"]) == ("delivered", "2026-12-07")
    prompt = prompt_of(claude.writer.requests[0])
    assert "7 to 13 December 2026" in prompt
    assert "2026-12-07 | EU | 722\n2026-12-13 | NA | 833\n</" in prompt
    assert "| 611" not in prompt


def test_the_period_holds_through_resume_and_regrade(sandbox, shop, claude, telegram):
    titled = REPORT.replace("# Sales", "# Sales, week 49", 1)
    claude.writer.replies = [titled, edits((", week 49", ""))]
    interrupt_once("signoff.flows.loop.grade")
    run = sandbox.run("brief", "--as-of", "2026-12-16")
    sandbox.deployment(period="month", sources=[WEEK])

    assert signoff_json("resume", run.id)["status"] == "delivered"

    assert [f.id for f in run.attempts()[0].verdict.shortfalls] == ["period"]
    assert "Sales (7 to 13 December 2026)" in telegram.text_to(READERS)
    assert "no other week than 7 to 13 December" in signoff("regrade", run.id, "--json").stdout


def test_a_late_run_counts_from_its_tick_in_the_schedules_time_zone(sandbox, shop):
    # Monday has begun in Auckland, and not in UTC. The cron is not due again.
    schedule = {"cron": "0 7 29 2 *", "timezone": "Pacific/Auckland"}
    sandbox.deployment(period="week", sources=[WEEK], schedule=schedule)

    produce("brief", tick=datetime(2026, 12, 13, 18, tzinfo=UTC))

    (row,) = sandbox.ledger.runs()
    assert sandbox.ledger.find(row.id).period.start == date(2026, 12, 7)


def test_parameters_and_a_date_each_need_a_period(sandbox):
    assert "has no period" in signoff("run", "brief", "--as-of", "2026-12-16").stderr
    sandbox.deployment(sources=[WEEK])
    assert "uses :start.\nAdd a period" in signoff("run", "brief").stderr


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (WEEK | {"rules": [{"column": "amount", "max": 900}]}, "must be at most 900"),
        (WEEK | {"sql": WEEK["sql"] + " AND amount < 0"}, "may have stopped loading"),
        ({"file": "old.csv"}, "nothing for 14 to 20 December 2026"),
        ({"file": "gone.csv"}, "there is no such file"),
        ({"url": "", "required": True}, "404"),
    ],
)
def test_unfit_data_reaches_the_owner_before_any_model(
    sandbox, shop, claude, telegram, source, reason
):
    sandbox.write("old.csv", "day,amount\n2026-12-01,5\n")
    if "url" in source:
        source = source | {"url": sandbox.pricing.replace("pricing", "gone")}
    sandbox.deployment(period="week", sources=[{"url": sandbox.pricing}, source])

    run = sandbox.run("brief", "--as-of", "2026-12-21")

    assert (run.row.status, claude.writer.requests) == ("escalated", [])
    assert reason in telegram.text_to(OWNER)
    assert telegram.sent_to(READERS) == []


def test_a_databases_error_reaches_no_reader_and_no_model(sandbox, shop, claude, telegram):
    extra = WEEK | {"name": "extra", "sql": "SELECT * FROM payroll_2026", "required": False}
    sandbox.deployment(period="week", sources=[WEEK, extra])

    assert sandbox.run("brief", "--as-of", "2026-12-16").row.status == "delivered"

    assert "Could not read Extra (query)" in telegram.text_to(READERS)
    assert "payroll" not in telegram.text_to(READERS) + prompt_of(claude.writer.requests[0])
    assert "no such table: payroll_2026" in signoff("sources", "brief", "--json").stdout


def test_a_frozen_case_answers_from_its_own_table_and_tool_results(sandbox, shop, claude):
    sandbox.write("tools.py", TOOL)
    sandbox.write("target.txt", "The target is 1700.")
    writer = {"tools": [{"python": "tools.py:target"}]}
    sandbox.deployment(period="week", sources=[WEEK], writer=writer)
    script = [calls("query", sql="SELECT sum(amount) FROM sales"), calls("target", region="EU")]
    claude.writer.replies = [*script, REPORT]
    signoff("cases", "add", sandbox.run("brief", "--as-of", "2026-12-16").id)
    shop("UPDATE sales SET amount = 1")
    sandbox.write("target.txt", "The target is 9.")
    claude.writer.replies = [*script, calls("target", region="NA"), REPORT]

    signoff("eval", "brief", "--trials", "1")

    trial = sandbox.ledger.find(sandbox.ledger.runs()[0].id)
    total, target, other = trial.tool_uses()
    assert (trial.row.mode, trial.period.start) == ("eval", date(2026, 12, 7))
    assert "\n1555\n" in total.output
    assert "The target is 1700." in target.output
    assert (other.failed, '{"region": "EU"}' in other.output) == (True, True)
