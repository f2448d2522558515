import io
import json
from base64 import b64decode
from contextlib import closing

import pytest
from PIL import Image

from signoff.pages.run_page import full_page
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.testing.server import Response
from signoff.testing.site import Site
from tests.sandbox import PRICING, QUOTE
from tests.sources.test_web import read

pytestmark = pytest.mark.usefixtures("chromium", "shared_browser")

TOGGLE = """<h1>Pricing</h1><p>Save when billed yearly.</p><p id=price>Team costs $49 a month.</p>
<button aria-pressed=true>Monthly</button><button>Help</button><a href=#>Buy</a><a href=#>Buy</a>
<button onclick="fetch('/yearly').then(r => r.text()).then(t => price.innerText = t)">
Yearly</button>"""


def shell(html=PRICING, delay=0):
    fill = f"setTimeout(() => root.innerHTML = {json.dumps(html)}, {delay})"
    return f"<div id=root></div><script>{fill}</script>"


def test_a_shell_is_rendered_once_it_has_filled_and_is_fetched_only_once(site):
    [page] = read(site.page("/", shell(delay=1200)))

    assert QUOTE in page.text and not page.unread
    assert site.hits("/") == 1
    assert Image.open(io.BytesIO(b64decode(page.screenshots[0]))).size == (960, 675)


def test_a_page_listed_twice_is_rendered_only_for_the_part_that_needs_it(site):
    frame = site.page("/rates", "<p>Rates are 5%</p>")
    url = site.page("/", f"<p id=a>Pro $49</p><div id=b>Now <iframe src={frame}></iframe></div>")
    sources = ({"url": url, "select": "#a"}, {"url": url, "select": "#b"})
    [first] = read(*sources)

    [again] = read(*sources, baseline=first)

    assert (again.text, again.unread) == (first.text, ())
    assert again.text == "Pro $49\nNow\nRates are 5%" and len(again.screenshots) == 1


def test_a_cited_shell_is_rendered(site):
    with closing(Fetcher({site.host})) as fetcher:
        assert QUOTE in Library(fetcher, any_url=True).open(site.page("/", shell())).text


def test_frames_and_shadow_dom_are_read_in_their_places(site):
    with Site("127.0.0.2") as other:
        frame = other.page("/plans", shell("<p>Second <a href=terms>part</a></p>"))
        body = f"""<p>First</p><iframe src={frame}></iframe><plan-card><b>$49</b></plan-card>
        <div><template shadowrootmode=closed><p>Fourth</p></template></div>
        <iframe hidden srcdoc=Unseen></iframe><script>document.querySelector('plan-card')
          .attachShadow({{mode: 'closed'}}).innerHTML = '<p>Third <slot></slot></p>'</script>"""
        page, _ = read(site.page("/", body), frame)

    assert page.text == "First\nSecond part\nThird $49\nFourth"
    assert f"{other.url}/terms" in page.links and not page.unread


def test_figures_are_read_as_the_style_sheet_draws_them(site):
    css = """.off {display: none} .old {text-decoration: line-through}
    .dollars::before {content: "$"}
    .big {font-size: 40px} .up {font-size: 14px; position: relative; top: -18px}
    .row {display: flex} .gap {gap: 20px} .clear {opacity: 0}"""
    site.file("/s.css", css, "text/css")
    body = """<link rel=stylesheet href=/s.css>
    <p>$<span>49</span><span class=off>39</span><span class=clear>7</span></p>
    <p><span class=old><b>$59</b></span> <span class=dollars>39</span></p>
    <p class=big>$19<span class=up>99</span></p>
    <div class=row><span>$</span> <span class=big>29</span> <span>95</span></div>
    <div class="row gap"><span>10</span><span>20</span></div>"""

    [page] = read({"url": site.page("/", body), "render": "always"})

    assert page.text.split("\n") == ["$49", "$59 $39", "$19.99", "$29.95", "10 20"]
    assert page.document.blocks[1].struck == ((0, 3),)
    assert not page.unread and not any(block.unsure for block in page.document.blocks)


def test_what_loads_on_scrolling_is_read_and_a_long_pages_screenshot_is_bounded(site):
    body = """<canvas id=noise width=1200 height=5000></canvas><p id=end>.</p><script>
    const pen = noise.getContext('2d'), dots = pen.createImageData(1200, 5000);
    dots.data.forEach((_, at) => dots.data[at] = Math.random() * 256); pen.putImageData(dots, 0, 0);
    new IntersectionObserver(([seen]) => seen.isIntersecting && (end.innerText = 'Pro costs $99.'))
      .observe(end)</script>"""

    [page] = read({"url": site.page("/", body), "render": "always"})

    assert page.text == "Pro costs $99."
    assert len(b64decode(page.screenshots[0])) <= 150_000


@pytest.mark.parametrize("cover", ["", "<div style='position: fixed; inset: 0'>Cookies?</div>"])
def test_a_click_reads_the_other_prices(site, cover):
    site.file("/yearly", "Team costs $490 a year.", "text/plain")
    url = site.page("/", TOGGLE + cover)

    [both] = read({"url": url, "click": "text=Monthly"}, {"url": url, "click": ["text=Yearly"]})

    assert "$49 a month" in both.text and "$490 a year" in both.text
    assert len(both.screenshots) == 2


@pytest.mark.parametrize(
    ("selector", "why"),
    [
        ("text=Annual", "finds nothing"),
        ("text=Buy", "finds 2 things"),
        ("text=Help", "changes nothing"),
        ("text=Yearly", "HTTP 500"),
        ("button[", "cannot be looked for"),
    ],
)
def test_a_click_that_may_have_missed_is_a_failure(site, selector, why):
    site.route("/yearly", Response(status=500))
    [page] = read({"url": site.page("/", TOGGLE), "click": [selector]})
    assert selector in page.problem and why in page.problem


def test_a_page_whose_data_or_frame_does_not_load_is_only_partly_read(site):
    site.route("/prices", Response(status=503))
    body = f"{PRICING}<iframe src=/gone></iframe><script>fetch('/prices')</script>"

    [page] = read({"url": site.page("/", body), "render": "always"})

    assert page.live and [part.kind for part in page.unread] == ["frame", "script"]
    assert str(page.unread[1]).endswith("/prices did not load (HTTP 503)")


def test_a_page_that_shows_a_secret_keeps_no_screenshot(site):
    url = site.page("/", shell(f"{PRICING}<p>Your key is key-of-the-source.</p>"))
    [page] = read({"url": url, "headers": {"X-Key": "key-of-the-source"}})
    assert QUOTE in page.text and "key-of-the-source" not in page.text and not page.screenshots


def test_a_rendered_source_stays_rendered_and_is_not_trusted_to_its_etag(site):
    def serve(html):
        fresh = Response(html.encode(), headers={"Content-Type": "text/html", "ETag": '"1"'})
        return site.route(
            "/", lambda r: Response(status=304) if r.headers["If-None-Match"] else fresh
        )

    [first] = read(serve(shell()))
    [second] = read(serve(shell("Now $59.").replace("</div>", f"{PRICING}</div>")), baseline=first)

    assert second.text == "Now $59."


def test_a_page_that_stays_empty_names_what_it_lacked(site):
    site.file("/robots.txt", "User-agent: *\nDisallow: /app.js", "text/plain")
    [page] = read(site.page("/", "<div id=root></div><script src=/app.js></script>"))
    assert "even in a browser" in page.problem and "robots.txt" in page.problem


def test_a_run_shows_the_screenshot_to_people_and_to_no_model(sandbox):
    sandbox.site.page("/pricing", shell())

    run = sandbox.run()

    [picture] = run.snapshots()[0].screenshots
    assert run.row.status == "delivered"
    assert picture in full_page(run)
    sent = repr(sandbox.claude.writer.requests + sandbox.claude.judge.requests)
    assert QUOTE in sent and picture[40:120] not in sent
    assert sandbox.site.hits("/pricing") == 1
