"""A table that has stopped loading reaches the owner, with no rule written for it."""

from datetime import date, timedelta

import pytest

from signoff.core.errors import Stop
from signoff.core.period import Period
from signoff.sources.gate import check_data
from tests.table_sources import read_csv, source

SUNDAY = date(2026, 12, 13)
WEEK = Period.around(SUNDAY, "week")


def rows(newest, step=1):
    return "day,amount\n" + "".join(f"{newest - timedelta(n * step)},{n}\n" for n in range(20))


def stop(root, table, period=None):
    try:
        check_data([source(root, file="t.csv")], [table], period, on_faults=False)
    except Stop as why:
        return str(why)
    return ""


def test_a_load_that_ends_within_the_period_is_not_reported_as_a_fall(tmp_path):
    def why(newest, step=1):
        return stop(tmp_path, read_csv(tmp_path, rows(newest, step), period=WEEK), WEEK)

    assert "has nothing after 2026-12-10" in why(date(2026, 12, 10))
    assert why(SUNDAY) == why(date(2026, 12, 10), step=2) == ""


@pytest.mark.parametrize(
    ("newest", "step", "days_later", "stops"),
    [
        (SUNDAY, 1, 7, True),
        (SUNDAY, 1, 3, False),
        (SUNDAY, 30, 7, False),
        # An archive, which was not growing before either.
        (date(2025, 1, 1), 1, 7, False),
    ],
)
def test_an_unchanged_table_is_not_no_news_once_its_rows_are_overdue(
    tmp_path, newest, step, days_later, stops
):
    first = read_csv(tmp_path, rows(newest, step), as_of=SUNDAY)
    again = read_csv(
        tmp_path, rows(newest, step), baseline=first, as_of=SUNDAY + timedelta(days_later)
    )

    assert ("should have had new rows by" in stop(tmp_path, again)) is stops
