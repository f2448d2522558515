"""Sentences about several rows of a table, or about a longer time than a row's."""

import pandas as pd
import pytest

import signoff

SALES = pd.DataFrame(
    [
        ("EMEA", "Bolts", "2026-05-31", 300_100, 31, 4.5),
        ("EMEA", "Nuts", "2026-06-30", 286_373, 47, 2.25),
        ("EMEA", "Bolts", "2026-09-30", 150_020, 12, 4.75),
        ("APAC", "Bolts", "2026-06-30", 110_200, 58, 5.5),
        ("APAC", "Nuts", "2026-09-30", 100_300, 23, 2.5),
    ],
    columns=["region", "product", "day", "revenue", "orders", "price"],
)


def gaps(text, table=SALES):
    verdict = signoff.grade(text, sources=table, code_only=True)
    assert not verdict.marked("ungraded")
    return verdict.gaps


@pytest.mark.parametrize(
    "text",
    [
        "EMEA made 736,493.",
        "Bolts made $560,320.",
        "Revenue in EMEA totalled 736,493, and in APAC 210,500.",
        "EMEA made 736,493 and Bolts made 560,320.",
        "In EMEA, Bolts made 450,120.",
        "EMEA made 586,473 in Q2 2026.",
        "Revenue was 250,320 in Q3 2026.",
        "EMEA had 90 orders.",
        "EMEA made 77.8% of revenue.",
        "EMEA's average revenue was 245,498.",
        "EMEA made 736,493 of a total of 946,993.",
        "APAC was slow. Total revenue was 946,993.",
        "EMEA made 286,373 from Nuts.",
        "EMEA made 300,100 in May 2026.",
        "EMEA's best month brought 300,100.",
        "| Region | Revenue |\n|---|---|\n| EMEA | 736,493 |\n| APAC | 210,500 |",
    ],
)
def test_a_true_sum_share_or_mean_of_the_rows_that_are_named_passes(text):
    assert gaps(text) == []


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("EMEA made 210,500.", "736,493"),
        ("EMEA made 946,993.", "736,493"),
        ("EMEA made a total of 946,993.", "736,493"),
        ("EMEA made 300,100.", "736,493"),
        ("In EMEA, Bolts made 560,320.", "450,120"),
        ("EMEA made 286,373 in Q2 2026.", "586,473"),
        ("EMEA made 586,473 in Q3 2026.", ""),
        ("Revenue in EMEA was 90.", "736,493"),
        ("APAC made 77.8% of revenue.", ""),
        ("The price in EMEA was 11.5.", ""),
        ("| Region | Revenue |\n|---|---|\n| APAC | 736,493 |", "210,500"),
    ],
)
def test_another_subjects_sum_or_a_part_for_the_whole_fails(text, right):
    [gap] = gaps(text)
    assert right in gap


def test_a_level_with_no_date_is_the_newest_one():
    staff = pd.DataFrame({"team": "Sales", "month": ["2026-09", "2026-10"], "staff": [118, 123]})
    assert gaps("Sales has 123 staff.", staff) == []
    assert "118" in gaps("Sales has 118 staff.", staff)[0]


@pytest.mark.parametrize("other", ["EMEA", "APAC"])
@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m", "%B %Y"])
def test_a_row_is_in_its_own_quarter_and_month_only(form, other):
    days = pd.to_datetime(["2026-06-30", "2026-09-30"]).strftime(form)
    table = pd.DataFrame({"region": ["EMEA", other], "day": days, "revenue": [500_000, 620_000]})
    assert gaps("EMEA made 500,000 in Q2 2026.", table) == []
    for text in (
        "EMEA made 500,000 in Q3 2026.",
        "In the third quarter, EMEA made 500,000.",
        "EMEA made 500,000 in September 2026.",
        f"EMEA made 500,000 in Q3 2026, and {other} 620,000 in Q2 2026.",
    ):
        assert "500,000" in "".join(gaps(text, table)), text
