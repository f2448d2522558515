"""A chart shows its table's values, and a table that cannot be drawn goes back to the writer."""

import pytest

from signoff.core.draft import Draft
from signoff.core.draft.chart import read_chart
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.library import Library


def table(*rows, head="Region | Sales", kind="bar"):
    rule = "|".join("-" * len(head.split("|")))
    return "\n".join([f"<!-- chart: {kind} -->", *(f"|{row}|" for row in (head, rule, *rows))])


def chart(*rows, **options):
    return read_chart(Draft.parse(table(*rows, **options)).tree[0])


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,200.50 [1]", "**$950**"], (1200.5, 950)),
        (["$1.2M", "$950k"], (1_200_000, 950_000)),
        (["1.200,5 €", "950 €"], (1200.5, 950)),
        (["1 200", "12,34,567"], (1200, 1_234_567)),
        (["+4.5%", "−3%"], (4.5, -3)),
        (["($120)", "-$5"], (-120, -5)),
        (["1 day", "n/a", "3 days"], (1, None, 3)),
        (["1.125", "2.250"], (1.125, 2.25)),
    ],
)
def test_a_cell_is_drawn_at_its_value(cells, values):
    assert chart(*(f"r{n}|{cell}" for n, cell in enumerate(cells))).series[0].values == values


def test_only_columns_of_one_measure_share_the_axis_and_a_total_is_no_bar():
    head = "Region | Lead | Sales | Before | Change | Share | Costs (thousands) | Source"
    rows = ["N|Al|$5|$4|+$1|50%|$1|[1]", "S|Bo|$3|$6|-$3|30%|$2|[1]", "**Total**||$8|$10|-$2|||"]

    drawn = chart(*rows, head=head)

    assert (drawn.title, drawn.labels) == ("Sales, Before", ("N", "S"))
    assert "Sales: lowest $3 (S), highest $5 (N)." in drawn.description


@pytest.mark.parametrize(
    ("last", "drawn"),
    [("Total Security|$99", True), ("Overall|$34", True), ("Total sales|$68.4", False)],
)
def test_a_bar_is_left_out_as_a_total_only_if_it_adds_up(last, drawn):
    assert len(chart("Basic|$19", "Plus|$49", last).labels) == 2 + drawn


def test_columns_with_no_unit_share_an_axis_only_if_they_are_of_a_size():
    drawn = chart("N|184,000|212|90,000", "S|129,500|161|70,000", head="a|Sales|Orders|Before")

    assert drawn.title == "Sales, Before"


@pytest.mark.parametrize(
    ("labels", "places"),
    [
        (["W52", "W51", "W50"], (2, 1, 0)),
        (["Q1 2027", "Q4 2026", "Q3 2026"], (2, 1, 0)),
        (["7 Dec", "30 Nov", "23 Nov"], (2, 1, 0)),
        (["W51", "W52", "W1"], (0, 1, 2)),
        (["30 Oct", "15 Nov", "1 Dec"], (0, 1, 2)),
        (["30/10", "15/11", "01/12"], (0, 1, 2)),
    ],
)
def test_time_runs_from_the_left_though_the_newest_row_is_first(labels, places):
    assert chart(*(f"{label}|1" for label in labels), kind="line").places == places


def test_dates_stand_as_far_apart_as_they_are():
    a, b, c = chart("2026-03-01|1", "2026-01-02|2", "2026-01-01|3", kind="line").places

    assert (a - c, b - c) == (59, 1)
    assert chart("Dec|1", "Jan|2", kind="line").places == (0, 1)


@pytest.mark.parametrize(
    ("markdown", "gap"),
    [
        (table("N|5"), "Line 2: the table cannot be drawn: a bar chart takes 2 to 30 rows"),
        (table("N|high", "S|low"), "Line 2: the table cannot be drawn: no column"),
        (table("N|$5", "S|€3"), 'Line 5: the table cannot be drawn: "€3" and "$5"'),
        (table("N|$5/month", "S|$50/year"), "Line 5"),
        (table("N|5", "S|3 to 4"), 'Line 5: the table cannot be drawn: "3 to 4"'),
        (table("N|5", "S|~~3~~"), "Line 5"),
        (table("N|5m", "S|300"), "Line 5"),
        (table("N|1.200", "S|950"), "Line 4"),
        (table("N|5", "N|3"), "Line 5"),
        (table("N|5", "S|3", kind="pie"), "Line 1: this draws nothing"),
        ("Sales.\n<!-- chart: bar -->\n\nNo table.", "Line 2: this draws nothing"),
        (table("N|5", "S|3"), None),
        ("Write `<!-- chart: bar -->`.", None),
    ],
)
def test_a_table_that_cannot_be_drawn_is_a_gap_whatever_the_rubric_lists(markdown, gap):
    rubric = Rubric(criteria=[{"id": "plain", "check": "banned_phrases", "phrases": ["synergy"]}])

    verdict = grade(markdown, rubric, Evidence(Library(None, [])))

    assert verdict.result == ("needs_revision" if gap else "satisfied")
    assert [g[: len(gap)] for f in verdict.shortfalls for g in f.gaps] == [gap] * bool(gap)
