from datetime import date

import pytest

from signoff.core.change import HISTORY_ADDRESS, LIST_ADDRESS, Change
from signoff.core.draft import Draft
from signoff.grading.checks.changes import Changes
from signoff.grading.checks.citations import Citations
from signoff.grading.checks.figures import Figures
from signoff.grading.checks.names import Names
from signoff.grading.evidence import Evidence
from signoff.sources.change_list import change_list, history
from signoff.sources.library import Library
from tests.sources.watching import DAY, URL, cards, page, reading

OTHER = "https://b.example/plans"


def rise(was, now, month):
    days = {"since": date(2025, month, 3), "on": date(2025, month, 10)}
    return Change(source=URL, kind="figure", subject="Team", was=was, now=now, price=True, **days)


def evidence(team="$4,200"):
    past = [rise("$3,000", "$3,300", 3), rise("$3,300", "$3,600", 8)]
    acme = reading(*(page(cards(Team=price, Pro="$9,000")) for price in ("$3,600", team)))
    globex = reading(*[page(cards(Basic="$15", Plus="$25"), OTHER, "Globex plans")] * 2)
    changes = acme.changes(DAY)
    lists = (
        change_list([acme, globex], changes, DAY),
        history([*past, *changes], [acme.snapshot], DAY),
    )
    return Evidence(Library(None, [acme.snapshot, globex.snapshot, *lists]).view(), as_of=DAY)


def draft(claim, address=URL, quote="Plans"):
    return Draft.parse(f'# Scan\n\n{claim} [1]\n\n## Sources\n[1] "{quote}" - Title - {address}')


def gaps(claim, address=URL, **keys):
    return Changes(id="changes").run(draft(claim, address), evidence(**keys)).gaps


@pytest.mark.parametrize(
    "claim",
    [
        "Prices held steady.",
        "No change this week.",
        "Acme's pricing is unchanged.",
        "Acme made no price changes.",
        "Nothing has changed since the last report.",
        "The Team plan is unchanged at $4,200.",
        "Team still costs $4,200 a year.",
        "Acme did not change its prices.",
        "Pro is popular, but prices stayed the same.",
        "All other prices are unchanged.",
        "Prices have remained stable since 5 January.",
        "Prices held steady in May.",
        "Prices held steady, which should reassure buyers.",
        "Prices held steady, with support by mail on every plan.",
        "Prices were unchanged compared with last week.",
        "No pricing changes were observed this week.",
        "No material changes were detected.",
        "It was a quiet week with no changes.",
        "Team and Pro prices held steady.",
        "Team remains $3,600.",
        "Acme did not raise prices.",
        "There were no price increases.",
        "The pricing page is identical to last week's.",
    ],
)
@pytest.mark.parametrize("address", [URL, LIST_ADDRESS])
def test_a_claim_of_no_change_fails_when_a_price_changed_and_passes_when_none_did(claim, address):
    [gap] = gaps(claim, address)

    assert gap.startswith("Line 3")
    assert "Team: was $3,600, now $4,200" in gap
    assert not gaps(claim, address, team="$3,600")


@pytest.mark.parametrize(
    ("claim", "address"),
    [
        ("Pro is unchanged at $9,000.", URL),
        ("Team rose from $3,600 to $4,200, while Pro held steady.", URL),
        ("Team rose to $4,200. Other prices held steady.", URL),
        ("Prices held steady, except for Team, which is now $4,200.", URL),
        ("Team's storage is unchanged.", URL),
        ("Pro's features and price are unchanged.", URL),
        ("At Acme, Pro's price is unchanged.", URL),
        ("No changes to shipping fees were seen.", URL),
        ("Acme did not raise a new round.", URL),
        ("Prices held steady, with the exception of Team, now $4,200.", URL),
        ("If prices hold steady, renew.", URL),
        ("Keep our own prices unchanged.", URL),
        ("Prices held steady.", OTHER),
        ("Globex's prices held steady.", LIST_ADDRESS),
        ("## Globex\n\nNo change this week.", LIST_ADDRESS),
        ("| Plan | Change |\n|---|---|\n| Pro | No change", URL),
    ],
)
def test_a_true_claim_passes(claim, address):
    assert not gaps(claim, address)


def test_a_move_that_the_list_lacks_or_has_the_other_way_fails():
    assert "no such change" in gaps("Globex raised Plus to $25.", OTHER)[0]
    assert "which way" in gaps("Acme cut Team to $4,200.")[0]


@pytest.mark.parametrize(
    ("claim", "address", "quote"),
    [
        (
            "Acme's Team plan rose from $3,600 to $4,200.",
            LIST_ADDRESS,
            "Team: was $3,600, now $4,200",
        ),
        ("Globex is unchanged since 5 January 2026.", LIST_ADDRESS, "unchanged since 2026-01-05"),
        (
            "Team rose to $4,200, the third rise since March 2025.",
            HISTORY_ADDRESS,
            "rise number 3 since 2025-03-03",
        ),
    ],
)
def test_the_list_and_the_history_can_be_cited(claim, address, quote):
    for check in (Citations, Figures, Names, Changes):
        assert not check(id="check").run(draft(claim, address, quote), evidence()).gaps


def test_a_cut_does_not_contradict_that_no_price_rose():
    assert not gaps("Acme did not raise prices.", team="$3,000")
