import pytest

from signoff.delivery.remarks import remarks
from signoff.pages.run_page import readers_page
from signoff.testing.server import Response
from tests.sandbox import PRICING, QUOTE, READERS, signoff_json
from tests.sources.test_web import read

pytestmark = pytest.mark.usefixtures("no_browser")

SHELL = "<div id=root></div><script src=/app.js></script>"
FRAMED = f"{PRICING}<iframe src=/plans></iframe>"
MEND = "apt-get install chromium"


@pytest.mark.parametrize(
    ("body", "keys"),
    [
        (SHELL, {}),
        (f"{PRICING}<div id=plans></div><script src=/app.js></script>", {"select": "#plans"}),
        (PRICING, {"render": "always"}),
        (PRICING, {"click": ["text=Yearly"]}),
    ],
)
def test_a_source_that_needs_one_is_unavailable_with_the_command(site, body, keys):
    [page] = read({"url": site.page("/", body), **keys})
    assert MEND in page.problem


def test_ordinary_pages_and_other_kinds_ask_for_none(site):
    data = site.file("/data", '{"price": 49}', "application/json")
    pages = read(site.page("/", PRICING), {"url": data, "render": "always"})
    assert [(page.problem, page.not_read) for page in pages] == [(None, "")] * 2


def test_never_asks_for_none(site):
    shell, framed = read(
        *({"url": site.page(f"/{len(b)}", b), "render": "never"} for b in (SHELL, FRAMED))
    )
    assert "shell" in shell.problem and MEND not in shell.problem
    assert "frame" in framed.not_read and MEND not in framed.not_read


@pytest.mark.parametrize("status", [200, 403])
def test_a_bot_check_is_not_handed_to_the_browser(site, status):
    html = b"<html><title>Just a moment...</title>Checking your browser<script src=/c></script>"
    url = site.route("/", Response(html, status, {"Content-Type": "text/html"}))
    [page] = read({"url": url, "render": "always"})
    assert page.problem and MEND not in page.problem


def test_a_source_that_was_rendered_does_not_fall_back_to_its_html(site):
    [plain] = read(url := site.page("/", PRICING))
    baseline = plain.model_copy(update={"facts": plain.facts | {"rendered": True}})
    assert MEND in read(url, baseline=baseline)[0].problem


def test_a_click_needs_rendering(site):
    with pytest.raises(ValueError, match="render: never"):
        read({"url": site.url, "render": "never", "click": ["text=Yearly"]})


def test_a_partly_read_page_says_so_to_all_and_is_not_skipped_as_unchanged(sandbox):
    sandbox.site.page("/pricing", FRAMED)
    sandbox.deployment(when_unchanged="skip")
    sandbox.claude.writer.replies = [sandbox.draft()] * 2

    runs = [sandbox.run(), sandbox.run()]

    assert [run.row.status for run in runs] == ["delivered"] * 2
    assert QUOTE in runs[1].gathered().text and "not_read" in runs[1].gathered().text
    assert MEND in remarks(runs[1], None)[0]
    told = [*sandbox.claude.writer.requests, *sandbox.telegram.sent_to(READERS)]
    assert "Only partly read" in str(told) and MEND not in str(told) + readers_page(runs[1])
    assert "only partly read" in readers_page(runs[1])
    assert MEND in signoff_json("sources", "brief")[0]["not_read"]


@pytest.mark.parametrize(("render", "status"), [("auto", "warn"), ("always", "fail")])
def test_the_doctor_says_so(sandbox, render, status):
    sandbox.deployment(sources=[{"url": sandbox.pricing, "render": render}])
    [answer] = [one for one in signoff_json("doctor")["checks"] if one["check"] == "browser"]
    assert answer["status"] == status and MEND in answer["detail"]
