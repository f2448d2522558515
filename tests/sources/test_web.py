import json
import os
from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from signoff.core.errors import UserError
from signoff.core.quotes import locate
from signoff.core.variables import fill_in
from signoff.sources.changes.lines import compare
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.sources.web import UrlSource
from signoff.testing.server import Response
from signoff.testing.site import Site
from signoff.workspace import yaml_file
from tests.sources.reading import read


def rss(site, *numbers):
    items = "".join(
        f"<item><title>Release {n}</title><link>/posts/{n}</link><pubDate>2026/1/{n} 14:33:00"
        f"</pubDate><description>&lt;p&gt;Adds &lt;b&gt;part&lt;/b&gt; {n}.</description></item>"
        for n in numbers
    )
    for n in numbers:
        site.page(f"/posts/{n}", f"<p>All about release {n}.</p>")
    feed = f'<?xml version="1.0"?><rss version="2.0"><channel>{items}</channel></rss>'
    return site.file("/feed", feed, "text/html")


def pdf(words):
    stream = f"BT /F1 12 Tf 72 720 Td ({words}) Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources"
        "<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF"


ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Team is $49</title></entry></feed>'
JSON_FEED = '{"version": "https://jsonfeed.org/version/1.1", "items": [{"title": "Team is $49"}]}'


@pytest.mark.parametrize(
    ("body", "content_type", "kind", "quote"),
    [
        ("<p>Team is <b>$49</b></p>", "text/html", "page", "Team is $49"),
        ("<!DOCTYPE html><p>Team is <b>$49</b></p>", "text/plain", "page", "Team is $49"),
        (ATOM, "text/plain", "feed", "Team is $49"),
        (ATOM.encode("utf-16"), "application/atom+xml", "feed", "Team is $49"),
        (JSON_FEED, "application/json", "feed", "Team is $49"),
        (pdf("Team is $49"), "application/octet-stream", "pdf", "Team is $49"),
        (
            '{"plans":[{"name":"Caf\\u00e9","usd":49.90}]}',
            "text/html",
            "json",
            '"Café", "usd": 49.90',
        ),
        ("plan,price\r\nTeam,49", "text/csv", "text", "Team,49"),
        ("[note] Café <5 seats".encode("cp1252"), "text/plain; charset=cp1252", "text", "Café <5"),
    ],
)
def test_a_source_is_told_by_what_comes_back(site, body, content_type, kind, quote):
    [snapshot] = read(site.file("/a", body, content_type))

    assert (snapshot.kind, snapshot.problem) == (kind, None)
    assert locate(quote, snapshot.text)


@pytest.mark.parametrize(
    ("body", "content_type", "why"),
    [
        (" \n", "text/plain", "blank"),
        ("{}", "application/json", "blank"),
        ('{"plans": [', "application/json", "not valid JSON"),
        ("[" * 100_000, "application/json", "not valid JSON"),
        ('{"error": "quota", "data": null}', "application/json", "quota"),
        ("%PDF-1.4 and no more", "application/pdf", "damaged"),
        (pdf(""), "application/pdf", "OCR"),
        (b"\x89PNG", "image/png", "image/png"),
        (b"PK\x03\x04\0\0", "application/zip", "application/zip"),
    ],
    ids=lambda value: value[:20],
)
def test_what_holds_nothing_to_read_is_unavailable(site, body, content_type, why):
    [snapshot] = read(site.file("/a", body, content_type))

    assert why in snapshot.problem


def test_a_feed_brings_the_pages_of_its_newest_entries_with_their_dates(site):
    feed, *pages = read({"url": rss(site, 10, 12, 11), "linked_pages": 2})

    assert f"2026-01-10 | Release 10 | {site.url}/posts/10\nAdds part 10." in feed.text
    assert [(page.text, page.published, page.watched) for page in pages] == [
        ("All about release 12.", date(2026, 1, 12), False),
        ("All about release 11.", date(2026, 1, 11), False),
    ]
    with closing(Fetcher({site.host})) as fetcher:
        assert Library(fetcher, [feed]).open(f"{site.url}/posts/10").published == date(2026, 1, 10)


def test_only_an_entry_never_seen_before_is_new(site):
    first, *_ = read(rss(site, 2, 1))
    second, page = read(rss(site, 3, 2), baseline=first)
    [third] = read(rss(site, 3, 1), baseline=second)

    assert page.address.endswith("/posts/3")
    assert [line.mark for line in compare(first, second)] == ["new", "new", "", ""]
    assert not any(line.mark for line in compare(second, third))


def test_an_emptied_or_replaced_feed_is_unavailable(site):
    baseline, *_ = read(rss(site, 1))

    [emptied] = read(rss(site), baseline=baseline)
    [replaced] = read(site.page("/feed", "<p>Welcome to our home page.</p>"), baseline=baseline)

    assert "lost all its entries" in emptied.problem
    assert "in place of the usual feed" in replaced.problem


def test_a_feed_that_robots_txt_forbids_is_read_only_if_its_source_says_so(site):
    site.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    url = rss(site, 1)

    [refused] = read(url)
    assert "`obey_robots: false`" in refused.problem
    assert site.hits("/feed") == 0

    feed, page = read({"url": url, "obey_robots": False})
    assert "Release 1" in feed.text
    assert page.problem == "the site's robots.txt forbids reading it"


def test_an_api_gets_its_body_and_headers_and_its_secret_is_never_shown(site):
    os.environ["ACME"] = "s3cr3t-of-acme"
    site.file("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    url = site.route("/api", lambda request: Response.json({"you": request.headers["X-Acme"]}))

    [reply] = read({"url": url, "headers": {"X-Acme": "s3cr3t-of-acme"}, "body": {"days": 7}})

    [request] = site.requests
    assert (request.method, request.json()) == ("POST", {"days": 7})
    assert request.headers["Content-Type"] == "application/json"
    assert (reply.text, reply.private) == ('{"you": "[redacted]"}', True)
    assert "s3cr3t" not in reply.model_dump_json()


def test_a_feeds_headers_do_not_go_to_its_pages(site):
    read({"url": rss(site, 1), "headers": {"Authorization": "Bearer feed-token-1"}})

    assert [r.path for r in site.requests if r.headers["Authorization"]] == ["/feed"]
    assert site.hits("/posts/1") == 1


@pytest.mark.parametrize(
    ("given", "asked", "value"),
    [
        ("ETag", "If-None-Match", '"v1"'),
        ("Last-Modified", "If-Modified-Since", "Mon, 05 Jan 2026 07:00:00 GMT"),
    ],
)
def test_an_unmodified_page_is_not_downloaded_again(site, given, asked, value):
    page = Response(b"<h1>Plans</h1><p>Team is $49.</p>", 200, {given: value})
    url = site.route("/a", lambda r: Response(status=304) if r.headers[asked] == value else page)
    [first] = read(url)

    [again] = read(url, baseline=first)
    assert (site.requests[-1].headers[asked], again.text) == (value, first.text)
    [narrowed] = read({"url": url, "ignore": "h1"}, baseline=first)
    assert narrowed.text == "Team is $49."


def test_two_queries_of_one_address_can_both_be_quoted(site):
    url = site.route("/api", lambda request: Response.json(request.json()))

    [joined] = read({"url": url, "body": {"q": "one"}}, {"url": url, "body": {"q": "two"}})

    assert list(map(json.loads, joined.text.splitlines())) == [{"q": "one"}, {"q": "two"}]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        ("select: #pricing", "in quotes"),
        ("ignore: ['p >> [']", "not a CSS selector"),
        ('headers: {X-Key: "a\\nb"}', "cannot be sent"),
        ("method: DELETE", "GET"),
    ],
)
def test_a_mistake_in_a_source_names_its_line(line, why):
    text = f"sources:\n- url: https://example.com\n  {line}"

    with pytest.raises(UserError, match=f"(?s)x.yaml:3: .*{why}"):
        yaml_file.parse(dict[str, list[UrlSource]], text, "x.yaml", Path())


@pytest.mark.parametrize("url", ["example.com", "ftp://example.com", "http://", "http://a:99999"])
def test_what_is_not_a_web_address_is_refused(url):
    with pytest.raises(UserError, match="not a web address"):
        yaml_file.parse(UrlSource, f"url: {url}", "x.yaml", Path())


def test_only_what_anyone_could_read_is_public(site, monkeypatch):
    url = site.page("/a", "<p>Team is $49.</p>")
    os.environ["UNRELATED"] = site.url

    def private(spec):
        [page] = read(spec)
        assert page.live
        assert page.address.startswith(url)
        return page.private

    assert private(url)
    monkeypatch.setattr("signoff.sources.fetcher.from_public_address", lambda response: True)
    assert not private(url)
    assert private(fill_in(url + "?share=${LINK}", {"LINK": "unlisted-4711"}))
    assert private(url.replace("//", "//me:pw@"))
    assert private({"url": url, "headers": {"X-Team": "sales"}})
    assert private({"url": url, "body": "q=1"})


def test_a_feeds_partial_date_is_not_completed_from_today(site):
    items = "".join(f"<item><pubDate>{at}</pubDate></item>" for at in ("March 2026", "Monday"))
    site.file("/feed", f"<rss><channel><title>News</title>{items}</channel></rss>", "text/xml")

    (feed,) = read({"url": f"{site.url}/feed"})

    assert [entry["at"] for entry in feed.facts["entries"]] == ["2026-03-01T00:00:00", None]


def test_a_meta_refresh_is_followed_and_takes_no_headers_to_another_host(site):
    def moved(path, to):
        return site.page(path, f'<meta http-equiv="refresh" content="0; url={to}">We have moved.')

    with Site() as other:
        moved("/b", new := other.page("/new", "<p>Team costs $49.</p>"))
        page, _, loop = read(
            {"url": moved("/a", "/b"), "headers": {"X-Team": "a"}},
            new,
            moved("/c", moved("/d", "/c")),
        )

    assert page.text == "Team costs $49."
    assert [r.headers["X-Team"] for r in site.requests if r.path == "/b"] == ["a"]
    assert not any(request.headers["X-Team"] for request in other.requests)
    assert "meta refreshes" in loop.problem
