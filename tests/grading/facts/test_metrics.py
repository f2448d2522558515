"""A report on a period's numbers, by code alone: honest wordings pass, and wrong ones cannot."""

import sqlite3
from contextlib import ExitStack, closing
from datetime import date

import pytest

from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.sources.library import Library
from signoff.writing.tools.query import query_tools
from tests.grading.checking import facts, unproved
from tests.table_sources import read, read_csv, source

WEEK = Period(length="week", start=date(2026, 12, 7))
# Region, then revenue and orders for this week and the one before.
SALES = [
    ("NA", 812_345.67, 4_102, 790_112.40, 4_011),
    ("EMEA", 586_210.55, 2_950, 569_790.10, 2_991),
    ("APAC", 401_877.21, 2_013, 414_502.93, 2_088),
    ("LATAM", 183_517.15, 921, 182_432.74, 903),
]
NOW, BEFORE = "FILTER (WHERE day >= :start)", "FILTER (WHERE day < :start)"
BOTH = "FROM sales WHERE day >= :previous_start AND day < :end"
WHICH = "CASE WHEN day >= :start THEN '{}' ELSE '{}' END"


def wide(now, before):
    return (
        f"SELECT region, sum(amount) {NOW} AS {now}, sum(amount) {BEFORE} AS {before}, "
        f"sum(n) {NOW} AS orders, sum(n) {BEFORE} AS prev_orders {BOTH} GROUP BY 1"
    )


def long(when):
    sums = "sum(amount) AS revenue, sum(n) AS orders"
    return f"SELECT {when} AS week, region, {sums} {BOTH} GROUP BY 1, 2"


def joined(now, before):
    """Only the names say which column is which."""
    return (
        f"SELECT a.region, a.amount AS {now}, b.amount AS {before}, a.n AS orders, "
        "b.n AS orders_prev FROM sales a JOIN sales b USING (region) "
        "WHERE a.day >= :start AND a.day < :end AND b.day = :previous_start"
    )


QUERIES = {
    "prev_revenue": wide("revenue", "prev_revenue"),
    "lw": wide("revenue", "lw"),
    "this_week": joined("this_week", "last_week"),
    "last_week": joined("revenue", "last_week"),
    "week_before": joined("last_week", "week_before"),
    "previous": joined("revenue", "previous"),
    "worked out": "SELECT *, round(100 * (revenue / previous - 1), 1) AS change_pct "
    f"FROM ({wide('revenue', 'previous')})",
    "dated rows": long("day"),
    "named rows": long(WHICH.format("current", "previous")),
    "numbered rows": long(WHICH.format("2026-W50", "2026-W49")),
}
TABLE = """\
| Region | This week | Last week | Change | Share |
|---|--:|--:|--:|--:|
| NA [1] | $812k | $790k | +2.8% | 40.9% |
| EMEA [1] | $586k | $570k | +2.9% | 29.5% |
| APAC [1] | $402k | $415k | -3.0% | 20.3% |
| LATAM [1] | $184k | $182k | +0.6% | 9.3% |
| **Total** [1] | **$1.98M** | **$1.96M** | **+1.4%** | 100% |"""
HONEST = [
    TABLE,
    TABLE.replace("This week", "7–13 Dec").replace("Last week", "30 Nov–6 Dec"),
    TABLE.replace("This week", "Week 50").replace("Last week", "Week 49"),
    TABLE.replace("Last week", "Week before").replace("This week", "Last week"),
    TABLE.replace("This week", "Revenue").replace("Change", "vs last week").replace("+", "▲ "),
    TABLE.replace("-3.0%", "(3.0%)").replace("+", "").replace("Change", "WoW"),
    "| Region | Revenue ($k) | Change ($k) | Orders | Change |\n|-|-|-|-|-|\n"
    "| EMEA [1] | 586.2 | +16.4 | 2,950 | −1.4% |\n"
    "| APAC [1] | 401.9 | -12.6 | 2,013 | down 3.6% |",
    "| Metric | This week | Previous week | Change |\n|-|-|-|-|\n"
    "| Revenue [1] | $1,983,951 | $1,956,838 | +$27,112 |\n| Orders [1] | 9,986 | 9,993 | -7 |\n"
    "| Average order [1] | $198.67 | $195.82 | +1.5% |",
    "| Week | NA | EMEA |\n|-|-|-|\n"
    "| This week [1] | $812k | $586k |\n| Last week [1] | $790k | $570k |",
    "EMEA revenue rose 2.9% [1].",
    "EMEA rose 2.9%, and APAC was down 3% [1].",
    "Revenue was $1.98M, up 1.4% on the week before [1].",
    "Revenue rose 1.4% to $1.98M, led by EMEA [1].",
    "Revenue came in at $1.98 million last week, against $1.96 million the week before [1].",
    "This week's revenue was $1.98M, up from $1.96M last week [1].",
    "Compared with the previous week's $1.96M, sales were $27k higher at $1.98M [1].",
    "In week 50 (Dec 7–13), total revenue reached $1.98M (week 49: $1.96M) [1].",
    "The week before, EMEA made $570k. It now makes $586k [1].",
    "APAC slid 3.0% to $402k from $415k, the only region to fall [1].",
    "APAC fell by $12.6k while EMEA gained $16.4k [1].",
    "NA remains the largest region at $812k, or 41% of revenue [1].",
    "NA made up 41% of the $1.98M total, followed by EMEA (30%) and APAC (20%) [1].",
    "We took $812k in NA, $586k in EMEA and $402k in APAC [1].",
    "EMEA and NA grew 2.9% and 2.8% respectively [1].",
    "Revenue rose 2.9% to $586k in EMEA, and fell 3.0% in APAC [1].",
    "EMEA ($586k) stayed ahead of APAC ($402k), growing 2.9% [1].",
    "EMEA's gain lifted revenue to $1.98M [1].",
    "Revenue reached $1.98M on growth in EMEA [1].",
    "NA made $812k against $586k in EMEA [1].",
    "EMEA was up 2.9% on the prior week, at $586k [1].",
    "EMEA revenue rose although its orders fell 1.4% to 2,950 [1].",
    "Orders were flat at 9,986 (-0.1%), so the average order value rose 1.5% to $198.67 [1].",
    "APAC's share fell from 21.2% to 20.3%, down 0.9 points [1].",
    "EMEA grew fastest. Its revenue was $586,211, up 2.9% week over week [1].",
    "## EMEA\n\nRevenue was $586k (+2.9%) [1].",
    "- **APAC:** $402k, 3% lower than the week before [1].",
    "Revenue rose in most regions and fell in APAC [1].",
    "Revenue grew in every region except APAC, which dropped 3.0% [1].",
    "Growth came from NA (+$22.2k) and EMEA (+$16.4k), partly offset by APAC (-$12.6k) [1].",
    "North America contributed $812k, and its share rose 0.6pp to 40.9% [1].",
    "EMEA: $569.8k → $586.2k [1].",
    "APAC fell 3% while revenue rose 1.4% [1].",
    "| Region | Revenue (USD thousands) |\n|-|-|\n| EMEA [1] | 586.2 |",
    "NA drove 82% of the increase, adding $22.2k [1].",
    "LATAM edged up 0.6% from a small base of $182k [1].",
    "Our largest region made $812k, up 2.8% [1].",
    "| Region | Revenue | Change |\n|-|-|-|\n| Europe [1] | $586k | +2.9% |",
    "EMEA went from $570k last week to $586k this week [1].",
    "EMEA revenue was $586k, after reaching $570k [1].",
    "Despite APAC's decline, revenue rose 1.4% to $1.98M before refunds [1].",
    "Revenue rose in NA, EMEA and LATAM, but fell in APAC [1].",
    "| Region | Revenue | Δ % | % of total |\n|-|-|-|-|\n| APAC [1] | 401,877 | −3.0 | 20.3 |",
]
WRONG = [
    # Two regions swapped.
    TABLE.replace("EMEA", "X").replace("APAC", "EMEA").replace("X", "APAC"),
    "EMEA made $402k and APAC made $586k [1].",
    "We took $586k in APAC and $402k in EMEA [1].",
    "NA and EMEA grew 2.9% and 2.8% respectively [1].",
    "APAC rose 2.9% [1].",
    "EMEA revenue was $1.98M [1].",
    "Total revenue was $812k [1].",
    "EMEA had 41% of revenue [1].",
    "At $812k, EMEA is the largest region [1].",
    # Last period's value as this one's.
    "EMEA went from $586k last week to $570k this week [1].",
    TABLE.replace("$586k | $570k", "$570k | $586k"),
    "Revenue was $1.96M [1].",
    "NA made $790k [1].",
    "EMEA revenue was $569,790 this week [1].",
    "Last week EMEA brought in $570k [1].",
    "EMEA revenue was $570k, up on the previous week [1].",
    "APAC rose from $402k to $415k [1].",
    "In the week of 30 November, revenue was $1.98M [1].",
    "Revenue climbed to $1.96M from $1.98M [1].",
    "There were 9,993 orders [1].",
    # A rise called a fall.
    TABLE.replace("+2.9%", "-2.9%"),
    TABLE.replace("-3.0%", "3.0%"),
    "EMEA revenue fell 2.9% [1].",
    "EMEA revenue fell [1].",
    "Revenue for NA was lower than in the previous week [1].",
    "EMEA revenue declined to $586k [1].",
    "EMEA revenue was $586k, down on the week before [1].",
    "Revenue was 1.4% lower than the week before [1].",
    "Revenue rose in NA, EMEA and APAC [1].",
    "| Region | Revenue | Trend |\n|-|-|-|\n| APAC [1] | $402k | Up |",
    "APAC grew because of the holidays [1].",
    "# Revenue falls\n\nRevenue was $1.98M [1].",
]


@pytest.fixture(scope="module", params=QUERIES)
def result(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("shop")
    with closing(sqlite3.connect(root / "shop.db")) as database, database:
        database.execute("CREATE TABLE sales (day, region, amount, n)")
        for region, *values in SALES:
            rows = [("2026-12-07", region, *values[:2]), ("2026-11-30", region, *values[2:])]
            database.executemany("INSERT INTO sales VALUES (?, ?, ?, ?)", rows)
    keys = {"database": "sqlite:///shop.db", "name": "sales", "share_rows": True}
    return read(root, period=WEEK, sql=QUERIES[request.param], **keys)


def test_an_analysts_wordings_are_proved_with_no_judge(result):
    found = [(b, fact) for b in HONEST for fact in facts(b, result, period=WEEK).values()]

    assert [(body, fact.gap) for body, fact in found if fact.gap] == []
    assert sum(fact.kind == "figure" for _, fact in found) > 150


def test_a_wrong_row_period_or_direction_is_beyond_any_judges_help(result):
    states = {b: {f.state for f in facts(b, result, period=WEEK).values()} for b in WRONG}

    assert [body for body, found in states.items() if "contradicted" not in found] == []


def test_a_gap_gives_the_right_value_and_a_proof_its_working(result):
    (gap,) = {f.gap for f in facts("EMEA made $570k [1].", result, period=WEEK).values()} - {""}
    rise = facts("EMEA revenue rose 2.9% [1].", result, period=WEEK)["2.9%"]

    assert "EMEA, " in gap
    assert "30 November to 6 December 2026: tool:sales gives 586,210.55 for EMEA" in gap
    is_given = "change_pct" in result.text
    assert rise.working == ("" if is_given else "(586,210.55 / 569,790.1 - 1) × 100 = 2.8818")


def test_a_total_of_some_rows_is_for_the_judge_to_work_out(result):
    body = "NA and EMEA together brought in $1.40M [1]."
    working = ("$1.40M", [], "812345.67 + 586210.55")
    quoted = ("$1.40M", [b.text for b in result.document.blocks if b.cells], working[2])

    assert unproved(body, result, period=WEEK, workings=[working]) == {"$1.40M": "open"}
    assert unproved(body, result, period=WEEK, workings=[quoted]) == {}


@pytest.mark.parametrize("body", ["Revenue was $3.97M [1].", "EMEA revenue rose 3.9% [1]."])
def test_a_figure_that_follows_from_nothing_is_not_proved(result, body):
    assert any(fact.gap for fact in facts(body, result, period=WEEK).values())


def test_the_dates_in_a_writers_query_say_which_period_its_result_is_for(tmp_path):
    rows = "day,product,amount\n2026-12-01,Desk,5210.5\n2026-12-08,Desk,6130.25\n"
    table = read_csv(tmp_path, rows, period=WEEK, share_rows="query")
    sql = "SELECT product, sum(amount) AS revenue FROM t WHERE day {} '2026-12-07' GROUP BY 1"
    with ExitStack() as cleanup:
        shared = source(tmp_path, file="t.csv", share_rows="query")
        (query,) = query_tools([shared], tmp_path, Library(None, [table]), cleanup)
        answers = [query.run({"sql": sql.format(test)}) for test in (">=", "<")]
    results = [
        Snapshot(address=f"tool:{n}", kind="tool", document=answer.document, facts=answer.facts)
        for n, answer in enumerate(answers)
    ]

    assert unproved("Desks rose 17.7% to $6,130 from $5,211 [1][2].", *results, period=WEEK) == {}
    assert unproved("Desks made $5,211 [2].", *results, period=WEEK) == {"$5,211": "contradicted"}
