import pytest

from signoff.core.draft import Draft
from signoff.grading.checks.covers_findings import CoversFindings
from signoff.grading.evidence import Evidence
from signoff.sources.library import Library
from tests.table_sources import read_csv

TABLE = "unit_price,day\n-1,2026-01-01\n-2,2026-01-02\n-3,2026-01-03\n4,2026-01-04\n"
RULES = [{"column": "unit_price", "min": 0, "max": 9}, {"column": "day", "max_age_days": 7}]
STALE = "- The `day` column is stale."


def grade(text, *snapshots):
    draft = Draft.parse(f"# Report\n\n{text}")
    return CoversFindings(id="complete").run(draft, Evidence(Library(None, snapshots).view()))


@pytest.fixture
def table(tmp_path):
    return read_csv(tmp_path, TABLE, rules=RULES)


@pytest.mark.parametrize(
    "text",
    [
        "- `unit_price` is negative in 3 rows [1].",
        "`unit_price` is not valid in 3 rows, which have not been fixed.",
        "Three unit prices are below zero.",
        "## Unit price\n\nIt is negative in 3 rows.",
        "| Column | Rows |\n|---|---|\n| unit_price | 3 |",
    ],
)
def test_a_report_that_gives_every_broken_rule_passes(table, text):
    assert grade(f"{text}\n\n{STALE}", table).status == "pass"


@pytest.mark.parametrize(
    "text",
    [
        "`unit_price` looks fine [3].",
        "`unit_price` was repaired in 3 rows.",
        "We fixed `unit_price` in 3 rows.",
        "`unit_price` has been backfilled in 3 rows.",
        "`unit_price` is negative in 13 rows, 3.5 times more, or 3%.",
        "`unit_price` has a problem.\n\n3 rows are late.",
    ],
)
def test_a_rule_that_is_left_out_is_named(table, text):
    (gap,) = grade(f"{text}\n\n{STALE}", table).gaps

    assert "Column unit_price must be at least 0, and fails in 3 rows" in gap


@pytest.mark.parametrize(
    "text",
    ["See `day` too.", "`day` is not stale.", "`day` isn't stale.", "`day` is far from stale."],
)
def test_naming_a_stale_column_is_not_enough(table, text):
    (gap,) = grade(f"`unit_price` is negative in 3 rows. {text}", table).gaps

    assert "stale" in gap


def test_with_no_table_nothing_is_passed():
    assert grade("All is well.").status == "ungraded"
