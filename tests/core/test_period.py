from datetime import date

import pytest

from signoff.core.period import Period


@pytest.mark.parametrize(
    ("day", "length", "previous_start", "start", "end", "label"),
    [
        ("2026-03-01", "day", "2026-02-27", "2026-02-28", "2026-03-01", "28 February 2026"),
        ("2026-12-14", "week", "2026-11-30", "2026-12-07", "2026-12-14", "7 to 13 December 2026"),
        (
            "2026-12-13",
            "week",
            "2026-11-23",
            "2026-11-30",
            "2026-12-07",
            "30 November to 6 December 2026",
        ),
        (
            "2027-01-04",
            "week",
            "2026-12-21",
            "2026-12-28",
            "2027-01-04",
            "28 December 2026 to 3 January 2027",
        ),
        ("2026-03-31", "month", "2026-01-01", "2026-02-01", "2026-03-01", "February 2026"),
        ("2027-03-31", "quarter", "2026-07-01", "2026-10-01", "2027-01-01", "Q4 2026"),
    ],
)
def test_a_period_is_the_last_complete_one(day, length, previous_start, start, end, label):
    period = Period.before(date.fromisoformat(day), length)

    bound = {name: str(value) for name, value in period.parameters.items()}
    assert bound == {"previous_start": previous_start, "start": start, "end": end}
    assert period.label == label
