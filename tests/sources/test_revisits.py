"""A page that is read again, beside its baseline."""

import json
from datetime import date
from pathlib import Path

import pytest

from signoff.core.baseline import Baseline
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.sources.memory import Reading
from tests.sources.test_web import read
from tests.sources.watching import lay_out

# A page, and its snapshot as release 0.1 stored it.
RELEASED = Path(__file__).with_name("released")
PLANS = (RELEASED / "plans.html").read_text()
STORED = Snapshot.model_validate(json.loads((RELEASED / "plans.json").read_text()))


def revisit(site, html, baseline=None):
    url = site.file("/plans", PLANS, "text/html")
    baseline = baseline or read(url)[0]
    site.file("/plans", html, "text/html")
    return Reading(read(url, baseline=baseline)[0], Baseline(baseline, date(2026, 3, 1)))


def marks(reading):
    return [(line.mark, line.text) for line in reading.lines if line.mark]


@pytest.mark.parametrize(
    ("old", "new", "now"),
    [
        ("4TB storage<sup>25</sup>", "<s>4TB storage</s>", "~~4TB storage~~"),
        ("Audit log", "<s>Audit log</s>", "Security | ~~Audit log~~ | $5"),
        ('"Included"', '"Not included"', "Security | SSO | Not included"),
        ("30 days", "14 days", "[collapsed] Within 14 days."),
    ],
)
def test_a_strike_an_icon_or_a_collapsed_answer_is_a_change(site, old, new, now):
    assert marks(revisit(site, PLANS.replace(old, new)))[1:] == [("new", now)]


def test_opening_a_panel_is_no_change(site):
    assert revisit(site, PLANS.replace(" hidden", "")).state == "unchanged"


def test_the_writer_gets_a_changed_row_with_its_headers_and_no_furniture(site):
    reading = revisit(site, PLANS.replace("$5", "$6"))

    assert "Area | Feature | Pro" in lay_out([reading], source_tokens=1)
    assert "struck out" in (whole := lay_out([reading], source_tokens=9000))
    assert "Acme Ltd" not in whole


def test_a_partly_read_page_is_never_unchanged(site):
    reading = revisit(site, PLANS.replace("<table>", "<iframe src=/rates></iframe><table>"))

    assert reading.state == "partly read"
    assert 'not_read="a frame' in lay_out([reading], 9000)


@pytest.mark.parametrize(
    ("html", "problem"),
    [
        ("<h1>Hello</h1><p>We and our partners use cookies.<p><button>Accept all", "cookie notice"),
        ("<p>Accept cookies and tracking, or read without for 2,99 €", "in place of the usual"),
        ("<p>Weiter mit Tracking und Cookies, oder für 2,99 € ohne", "in place of the usual"),
        ("<h1>Hetki vain</h1><p>Palaamme pian.", 'in place of the usual page ("Hetki vain'),
    ],
)
@pytest.mark.parametrize("baseline", [None, STORED])
def test_a_notice_in_place_of_the_page_is_unavailable(site, html, problem, baseline):
    assert problem in revisit(site, html, baseline).snapshot.problem


def test_a_page_that_drops_its_prices_has_changed(site):
    html = "<h1>Plans</h1><h3>Basic</h3><p>Ask us<h3>Pro</h3><p>Ask us"

    assert revisit(site, html).state == "changed"


def test_a_page_listed_twice_is_one_source_that_says_once_what_it_left_unread(site):
    url = site.page("/", "<p id=a>Pro $49</p><div id=b>Rates <iframe src=/rates></iframe></div>")
    sources = [{"url": url, "select": part} for part in ("#a", "#b", "div")]
    [first] = read(*sources)

    [again] = read(*sources, baseline=first)

    assert again.text == "Pro $49\nRates"
    assert [part.kind for part in again.unread] == ["frame", "browser"]
    assert Reading(again, Baseline(first, date(2026, 3, 1))).state == "partly read"


def test_a_meta_refresh_is_followed(site):
    site.file("/new", PLANS, "text/html")
    moved = "<meta http-equiv=Refresh content=\"5; URL='{}'\"><p>We have moved."

    assert revisit(site, moved.format("/new")).state == "unchanged"
    assert "HTTP 404" in revisit(site, moved.format("/gone")).snapshot.problem
    site.file("/back", moved.format("/plans"), "text/html")
    assert "limit of 3 meta refreshes" in revisit(site, moved.format("/back")).snapshot.problem


def test_a_snapshot_from_the_last_release_still_proves_its_quotes():
    assert locate("Pro $4939 4TB storage25", STORED.document)


def test_an_upgrade_is_no_change(site):
    reading = revisit(site, PLANS, STORED)

    assert (reading.state, reading.restates) == ("unchanged", True)


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ("$19<", "$21<", "$29 $19⁹⁹", "~~$29~~ $21.99"),
        (">49<", ">59<", "$4939", "$59"),
        ("$5", "$6", "Audit log | $5", "Security | Audit log | $6"),
    ],
)
def test_a_price_that_changed_across_the_upgrade_is_a_change(site, old, new, was, now):
    assert marks(revisit(site, PLANS.replace(old, new), STORED)) == [("old", was), ("new", now)]
