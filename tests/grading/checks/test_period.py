"""The many ways to name a day, week, month or quarter, for a report made on 14 December 2026."""

from datetime import date

import pytest

from signoff.core.period import Period
from tests.grading.checking import finding

TODAY = date(2026, 12, 14)
RIGHT = {
    "week": [
        *("7 to 13 December 2026", "Dec 7–13", "December 7 - December 13, 2026", "12/7–12/13"),
        *("2026-12-07 to 2026-12-13", "07/12/2026 - 13/12/2026", "Mon 7 – Sun 13 Dec", "2026-W50"),
        *("week 50", "W50 2026", "KW 50", "week of 7 December", "w/c 7 Dec", "week ending Dec 13"),
        *("7.–13. Dezember 2026", "December 2026", "14 December 2026", "last week", "Q4, week 50"),
        *("7–13 Dec vs 30 Nov–6 Dec", "week 50, up 3% on week 49", "the best week since March"),
        "7–13 Dec: an outage on 3 Dec still shows",
        "last week 2 regions fell",
    ],
    "month": ["November 2026", "Nov", "2026-11", "1–30 November", "November against October"],
    "quarter": ["Q3 2026", "third quarter", "3Q26", "July to September 2026", "Q3 vs Q2"],
    "day": ["13 December 2026", "Sunday, Dec 13", "2026-12-13", "week 50"],
}
WRONG = {
    "week": [
        *("30 November to 6 December 2026", "Nov 30–Dec 6", "14–20 December", "7–13 December 2025"),
        *("7 to 14 December", "11/30–12/6", "2026-11-30 to 2026-12-06", "Mon 14 – Sun 20 Dec"),
        *("week 49", "2026-W51", "Week 50, 2025", "CW49", "week of 14 December", "w/e 6 Dec"),
        *("week ending 7 December", "week 50 (30 Nov–6 Dec)", "November 2026", "6 December"),
        "sales from 30 November to 6 December",
        "up on strong demand in week 49",
    ],
    "month": ["October 2026", "December Sales", "Oct", "November 2025", "2026-10", "1–31 October"],
    "quarter": ["Q2 2026", "Q3 2025", "Q4", "2nd quarter", "Q3'25", "April–June 2026"],
    "day": ["12 December 2026", "2026-12-14", "week 49"],
}


def gaps(text, length="week"):
    period = Period.before(TODAY, length)
    return finding({"check": "period"}, text, as_of=TODAY, period=period).gaps


@pytest.mark.parametrize("length", RIGHT)
def test_a_title_may_name_the_period_and_no_other(length):
    assert [name for name in RIGHT[length] if gaps(f"# Sales: {name}", length)] == []
    assert [name for name in WRONG[length] if not gaps(f"# Sales: {name}", length)] == []


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ("*Week of 30 November 2026*\n\nRevenue rose in the week of 7 December.", False),
        ("Revenue rose.\n\nThis report covers 30 November to 6 December.", False),
        ("Revenue rose in the week of 23 November, and everyone was glad.", False),
        ("Revenue rose against the week of 30 November.", True),
        ("In week 50 revenue rose. In week 49 it had fallen, as it did on 3 December.", True),
        ("Revenue rose.\n\nThe sale starts in the week of 21 December.", True),
    ],
)
def test_the_body_may_name_another_period_but_not_as_its_own(body, passes):
    assert (not gaps(f"# Weekly sales\n\n{body}")) is passes


def test_the_gap_names_the_right_period():
    (gap,) = gaps("# Sales, week 49")

    assert gap.startswith('Line 1: "week 49" is not the week that this report is on, which is 7 to')
