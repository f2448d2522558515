"""Mail as Chromium shows it on a phone, and where its marks lead."""

import pytest

from benchmarks.edition_samples import KPIS, PRICING, SCAN, report
from signoff.core.snapshot import Snapshot
from signoff.editions.edition import Edition
from signoff.editions.mail import mail_html

LONG = (
    f"# {'Long' * 30}\n\n| a | b |\n|-|-|\n| {PRICING}/{'x' * 200} | c |\n\n![a]({PRICING}/a.png)"
)


@pytest.fixture
def phone(page):
    """No request leaves it."""
    page.set_viewport_size({"width": 360, "height": 640})
    page.asked = []
    page.route("**/*", lambda route: (page.asked.append(route.request.url), route.abort()))
    return page


@pytest.mark.parametrize("text", [SCAN, KPIS, LONG], ids=["scan", "kpis", "long words"])
def test_mail_fits_a_phone_and_loads_nothing(phone, text):
    phone.set_content(mail_html(report(text).edition()))

    assert phone.evaluate("document.documentElement.scrollWidth") == 360
    assert phone.asked == []


@pytest.mark.parametrize(
    "quote", ["Team | $59 a seat, month-to-month", "it comes with R&D forecasts for every team now"]
)
def test_a_mark_opens_its_page_at_the_quote(phone, quote):
    row = "<table><tr><td>Team<td>$59 a seat, month-to-month</table>"
    words = "<p>It comes with <b>R&amp;D</b> forecasts for every team now."
    html = f"<p style=height:5000px>Top</p>{row}{words}"
    text = "Top\nTeam | $59 a seat, month-to-month\nIt comes with R&D forecasts for every team now."
    address = "http://127.0.0.1/pricing"
    phone.route(address, lambda route: route.fulfill(body=html, content_type="text/html"))
    draft = f'It rose [1].\n\n[1] "{quote}" - T - {address}'
    phone.set_content(mail_html(Edition.of(draft, [Snapshot(address=address, text=text)])))

    phone.get_by_role("link", name="[1]").click()

    phone.wait_for_function("scrollY > 4000")
