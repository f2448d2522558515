import pytest

from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.grading.checks.process import FiguresObserved
from signoff.grading.evidence import Evidence
from signoff.sources.library import Library
from tests.grading.checking import URL, figure_gaps, flagged

PAGE = "Team is $49, Pro $59, for 100 customers. Save 20%."


def tool(name, result, address="tool:a", **given):
    return Snapshot(address=address, kind="tool", title=name, text=result, facts={"input": given})


@pytest.mark.parametrize("expression", ["4900", "4899+1", "70*70", "49+4851", "4.9e3", "(4900)*1"])
def test_a_calculation_cannot_launder_a_number(expression):
    [gap] = figure_gaps(
        "It made $4,900 [1][2].", tool("calculate", "4900", expression=expression), PAGE
    )
    assert "is not proved by tool:a" in gap


@pytest.mark.parametrize(
    ("expression", "result", "figure"),
    [
        ("49*100", "4900", "$4,900"),
        ("49 * 12", "588", "$588"),
        ("round((59-49)/49*100, 1)", "20.4", "20.4%"),
        ("(59-49)/49", "0.204081632653061 (rounded)", "20%"),
        ("59*(1-0.2)", "47.2", "$47.20"),
        ("(49+59)/2", "54", "$54"),
        ("2026-03-01 - 2026-01-15", "45", "45 days"),
    ],
)
def test_a_calculation_on_grounded_operands_is_evidence(expression, result, figure):
    calculation = tool("calculate", result, expression=expression)
    assert figure_gaps(f"It is {figure} [1].\n\nSee [2].", calculation, PAGE) == ()


def test_a_calculation_may_build_on_a_sound_one_but_two_cannot_vouch_for_each_other():
    sound = tool("calculate", "588", expression="49*12")
    built = tool("calculate", "647", "tool:b", expression="588+59")
    assert flagged("It is $647 [2].", sound, built, PAGE) == []
    up = tool("calculate", "4949", expression="4900+49")
    down = tool("calculate", "4900", "tool:b", expression="4949-49")
    assert flagged("It is $4,900 [2].", up, down, PAGE) == ["$4,900"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 4900",
        "SELECT 4000+900",
        "SELECT 4900 FROM t",
        "select 4000 + 900 from t",
        "SELECT '49' || '00' FROM t",
        "SELECT CASE WHEN x > 1 THEN 4900 END FROM t",
        "SELECT count(*) FILTER (WHERE x > 1), 4900 FROM t",
    ],
)
def test_a_query_cannot_launder_a_number(sql):
    [gap] = figure_gaps("It has 4,900 orders [1].", tool("query", "n\n4900", sql=sql))
    assert "comes from the input of tool:a" in gap


def test_a_real_query_grounds_its_result_and_its_threshold():
    result = tool("query", "n\n5", sql="SELECT count(*) AS n FROM t WHERE total > 500 LIMIT 5")
    assert flagged("5 orders are over $500 [1].", result) == []
    assert flagged("5 orders made $500 [1].", result) == ["$500"]


def test_the_users_own_tool_grounds_what_it_did_not_echo():
    result = tool("orders", "Above 4900: 17 orders", least=4900)
    assert flagged("17 orders made $4,900 [1].", result) == ["$4,900"]


PROFILE = Snapshot(
    address="file:orders.csv",
    kind="table",
    text="It has 200 rows and 4 duplicate rows.\n"
    "email has 12 nulls (6%).\nunit_price has 30 nulls (15%).",
    facts={
        "profile": {"rows": 200, "columns": {"email": {}, "unit_price": {}}},
    },
)


@pytest.mark.parametrize(
    ("claim", "wrong"),
    [
        ("`email` has 12 nulls (6%) in 200 rows", []),
        ("email has 12 nulls and unit price has 30", []),
        ("12 emails and 30 unit prices are missing", []),
        ("email and unit_price have 12 and 30 nulls", []),
        ("There are 4 duplicate rows", []),
        ("email is empty in 12 of 200 rows, and there are 4 duplicate rows", []),
        ("The table has 200 rows, and email is empty in 12", []),
        ("200 rows were read; email is empty in 12", []),
        ("unit_price is negative in 4 rows", ["4"]),
        ("email has 4 duplicates", ["4"]),
        ("email is empty in 200 rows", ["200"]),
        ("### email\n4 rows are malformed", ["4"]),
        ("`email` has 30 nulls", ["30"]),
        ("email has 30 nulls and unit_price has 12", ["30", "12"]),
        ("There are 30 nulls in email, 12 in unit_price", ["30", "12"]),
        ("email has 200 nulls", ["200"]),
        ("email is 12% null", ["12%"]),
        ("### email\n30 values are missing", ["30"]),
        ("- email\n  - 30 are missing", ["30"]),
        ("| Column | Nulls |\n|-|-|\n| email | 12 [1]|\n| unit_price | 12", ["12"]),
    ],
)
def test_a_number_counts_only_for_the_column_that_the_claim_names(claim, wrong):
    assert flagged(f"{claim} [1]", PROFILE) == wrong


def test_figures_observed_ignores_what_the_draft_cites():
    draft = Draft.parse("Team is $49 and Max is $300.")
    evidence = Evidence(Library(None, [Snapshot(address=URL, text=PAGE)]).view(), tool_uses=[])
    [gap] = FiguresObserved(id="seen").run(draft, evidence).gaps
    assert gap.startswith('Line 1: "$300" is not in')


def test_a_query_may_work_out_a_change():
    change = tool("query", "growth\n29.8", sql="SELECT (a/b-1)*100 AS growth FROM t")
    assert flagged("It grew 29.8% [1].", change) == []


def test_a_heading_that_names_a_column_does_not_hide_a_querys_result():
    result = tool("query", "region | revenue\nEMEA | 586473", sql="SELECT region, sum(x) FROM t")
    assert flagged("# Revenue by email\n\nEMEA made $586,473 [1][2].", PROFILE, result) == []


@pytest.mark.parametrize(("expression", "result"), [("49*100/1", "4900"), ("49+365", "414")])
def test_a_constant_that_needs_no_source_cannot_build_a_price(expression, result):
    calculation = tool("calculate", result, expression=expression)
    assert flagged(f"It is ${result} [1][2].", calculation, "$49") == [f"${result}"]
