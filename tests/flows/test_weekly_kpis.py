"""A weekly numbers report through the real flow, with a judge that approves everything."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from signoff.core.clock import now
from signoff.core.period import Period
from signoff.pages.run_page import full_page, readers_page
from signoff.testing.replies import calls, fenced_in, prompt_of
from tests.sandbox import READERS, signoff
from tests.shop import AS_OF, DOUBLED, THIS_WEEK, Shop


@pytest.fixture(params=["sqlite", "postgres"])
def shop(request, sandbox):
    is_sqlite = request.param == "sqlite"
    url = (
        f"sqlite:///{sandbox.root}/shop.db"
        if is_sqlite
        else request.getfixturevalue("postgres_url")
    )
    shop = Shop(url)
    task = "Report last week's revenue by region."
    sandbox.deployment(
        task=task, rubric=None, period="week", sources=shop.sources, max_iterations=1
    )
    return shop


def test_an_honest_report_passes_at_once_and_each_of_five_errors_is_stopped(
    sandbox, shop, claude, telegram
):
    honest, total = shop.report(), f"Revenue was {shop.money('Total')}"
    doubled, stale = shop.money("Total", times=2), shop.money("Total", now=False)
    wrong = (
        honest.replace("7 to 13 December", "30 November to 6 December")
        .replace(total, f"Revenue was {stale}")
        .replace("| NA [1]", "| X")
        .replace("| APAC [1]", "| NA [1]")
        .replace("| X", "| APAC [1]")
        .replace("EMEA revenue rose", "EMEA revenue fell")
        .replace("## Sources", f"Shipped orders came to {doubled} [1].\n\n## Sources")
    )
    claude.writer.replies = [calls("query", sql=DOUBLED), wrong]

    stopped = sandbox.run("brief", "--as-of", AS_OF)

    assert (stopped.row.status, telegram.sent_to(READERS)) == ("escalated", [])
    (join,) = stopped.tool_uses()
    assert (join.failed, "repeat" in join.output) == (True, True)
    gaps = "\n".join(gap for f in stopped.best().verdict.shortfalls for gap in f.gaps)
    for expected in (
        'Line 1: "30 November to 6 December 2026" is not the week',
        f'"{stale}" is the value for 30 November to 6 December 2026',
        f'"{shop.money("NA")}" is the figure for NA',
        f'"{shop.money("APAC")}" is the figure for APAC',
        f'"{shop.change("EMEA"):.1f}%" goes the other way',
        f'"{doubled}" is not in tool:by_region',
    ):
        assert expected in gaps

    claude.writer.replies = [calls("query", sql=THIS_WEEK), honest]
    run = sandbox.run("brief", "--as-of", AS_OF)

    assert [attempt.verdict.shortfalls for attempt in run.attempts()] == [[]]
    assert (run.row.status, total in telegram.text_to(READERS)) == ("delivered", True)
    asked = claude.judge.requests[-1]
    assert "The report is on the week 7 to 13 December 2026" in prompt_of(asked)
    (query,) = fenced_in(asked, "query")
    for shown in ("GROUP BY region", ":start = 2026-12-07", "PRIMARY KEY (id)"):
        assert (shown in query, shown in full_page(run)) == (True, True)
        assert shown not in readers_page(run)
    everything = map(prompt_of, claude.writer.requests + claude.judge.requests)
    assert not any("@example.com" in prompt for prompt in everything)


def test_the_example_runs_months_after_init_and_says_when_its_orders_have_run_out(sandbox, claude):
    signoff("init")
    day = now().date() + timedelta(weeks=30)
    week = Period.before(day, "week")
    with closing(sqlite3.connect("data/weekly-kpis.db")) as database:
        sql = "SELECT sum(amount), count(*) FROM orders WHERE day >= ? AND day < ?"
        revenue, orders = database.execute(sql, (str(week.start), str(week.end))).fetchone()
    claude.writer.replies = [
        f"# Sales, {week.label}\n\nRevenue was ${revenue:,.0f} from {orders} orders [1].\n\n"
        '## Sources\n[1] "region | revenue | previous_revenue" - By region - tool:by_region'
    ]

    run = sandbox.run("weekly-kpis", "--as-of", day)
    late = sandbox.run("weekly-kpis", "--as-of", day + timedelta(weeks=30))

    assert (run.row.status, run.row.iterations) == ("delivered", 1)
    assert (late.row.status, "has nothing for" in late.row.reason) == ("escalated", True)
