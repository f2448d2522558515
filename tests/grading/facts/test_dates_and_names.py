from datetime import date

import pytest

from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from tests.grading.checking import URL, finding, unproved

NEWS = (
    "Acme, of Berlin, hired Jane Okafor from the International Business Machines lab.\n"
    "It opened an office in Madrid on 3 April 2026, and ships Rambler 2 with GPT-4 and SOC 2.\n"
    "Sales in Canada grew in Q3 2025."
)


@pytest.mark.parametrize(
    "claim",
    [
        "It opened on April 3rd, 2026",
        "It opened on 2026-04-03, or 4/3/26",
        "It opened in April, in the second quarter of 2026",
        "Die Firma ist seit dem 3. April 2026 in Madrid",
        "Le bureau est ouvert depuis le 3 avril 2026",
        "2026年4月3日に開設した",
        "Canadian sales grew in FY25",
        "Ms Okafor came from IBM to Acme's Berlin office",
        "It ships Rambler 2 with GPT-4, and needs a CRM",
        "ACTION: Email leads | OWNER: Product Marketing | EXPECTED IMPACT: Demos.\n\nSo",
        "Key Takeaway: ask Legal.\n\nSo",
        "Hiring continues. Current offers: none",
        "## What Changed This Week\n\nLittle",
        "It may march on, at 10:30 or 5 p.m., as step 2 of the top 10",
    ],
)
def test_a_date_or_name_that_the_source_gives_passes_however_it_is_written(claim):
    assert unproved(f"{claim} [1].", NEWS) == {}


@pytest.mark.parametrize(
    ("claim", "wrong"),
    [
        ("It opened on 4 April 2026", "4 April 2026"),
        ("It opened in December", "December"),
        ("It was founded in 1998", "1998"),
        ("Sales grew in Q2 2025", "Q2 2025"),
        ("It was acquired by Borealis", "Borealis"),
        ("Borealis acquired it", "Borealis"),
        ("Borealis is its closest rival", "Borealis"),
        ("It also ships Borealis", "Borealis"),
        ("Tom Miller runs it", "Miller"),
        ("It hired Jane Miller", "Jane Miller"),
        ("It opened an office in Lisbon", "Lisbon"),
        ("It runs on DataForge", "DataForge"),
        ("It ships GPT-5", "GPT-5"),
        ("Die Firma wurde von der Nordlicht Holding gekauft", "Nordlicht Holding"),
    ],
)
def test_one_that_no_source_gives_fails(claim, wrong):
    assert list(unproved(f"{claim} [1].", NEWS)) == [wrong]


def test_an_uncited_invention_fails_the_names_check():
    text = f"It hired [1].\n\nIt went to Borealis.\n\n## Sources\n[1] {URL}"
    found = finding({"check": "names"}, text, [Snapshot(address=URL, text=NEWS)])
    assert [gap[:31] for gap in found.gaps] == ['Line 3: "Borealis" is not named']


def test_the_task_gives_names_and_dates_too():
    claim = "It trails Borealis Labs since 2019 [1]."
    assert unproved(claim, NEWS, task="Compare Borealis Labs, from 2019 on.") == {}


def test_a_report_may_give_its_own_date_and_a_pages():
    source = Snapshot(address=URL, text=NEWS, published=date(2026, 11, 2))
    body = "# Scan of 4 January 2027\n\nIt was announced on {} [1]."
    today = date(2027, 1, 4)
    assert unproved(body.format("2 November 2026"), source, as_of=today) == {}
    assert list(unproved(body.format("January 4"), source, as_of=today)) == ["January 4"]


def test_a_report_may_give_its_period():
    week = Period(length="week", start=date(2026, 12, 7))
    assert unproved("# Sales, 7–13 December 2026\n\nUp [1].", NEWS, period=week) == {}
