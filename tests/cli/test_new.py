import gzip
import json
import os
import sys

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from signoff.cli.start.estimate import cost_range
from signoff.cli.start.new_file import deployment_text
from signoff.cli.start.when import schedule_from
from signoff.core.errors import UserError
from signoff.core.snapshot import Snapshot
from signoff.core.text import clean
from signoff.sources.discovery.links import Link
from signoff.sources.discovery.ranking import addresses_in, ranked
from signoff.testing.judge import PROPOSED
from signoff.testing.replies import error
from signoff.testing.server import Response
from signoff.testing.site import Site
from signoff.workspace import yaml_file
from signoff.workspace.deployment import Deployment
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import PRICING, signoff, signoff_json
from tests.terminal import Terminal

TASK = "Report on our #1 competitor: Acme."
WORDS = "<p>Acme makes an issue tracker for software teams.</p>"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def home(site, *hrefs, more=""):
    return site.page("/", WORDS + more + "".join(f'<a href="{href}">More</a>' for href in hrefs))


def found(made):
    return {(s["kind"], "/" + s["source"].split("/", 3)[3]): s["problem"] for s in made["sources"]}


def test_it_finds_the_main_pages_and_says_which_it_could_not_read(site):
    declared = '<link rel="alternate" type="application/rss+xml" href="/blog/all.xml">'
    site.page("/pricing", PRICING)
    site.page("/blog/", WORDS + declared)
    item = f"<item><title>News</title><link>{site.url}/blog/1</link></item>"
    site.file("/blog/all.xml", f"<rss><channel><title>A</title>{item}</channel></rss>", "text/xml")
    site.file("/robots.txt", f"Sitemap: {site.url}/index.xml", "text/plain")
    index = f"<sitemapindex><sitemap><loc>{site.url}/pages.gz</loc></sitemap></sitemapindex>"
    site.file("/index.xml", index, "text/xml")
    pages = f"<urlset><url><loc>{site.url}/changelog</loc></url></urlset>"
    site.file("/pages.gz", gzip.compress(pages.encode()), "application/gzip")
    site.route("/changelog", Response(status=403))
    url = home(site, "/blog/our-pricing", "/tag/pricing", "/de/pricing", "/pricing#top", "/blog/")

    made = signoff_json("new", "acme", TASK, "--url", url, "--schedule", "daily 9am")

    assert found(made) == {
        ("page", "/"): None,
        ("pricing", "/pricing"): None,
        ("changelog", "/changelog"): "HTTP 403",
        ("blog", "/blog/"): None,
        ("feed", "/blog/all.xml"): None,
    }
    deployment = Plan.load(Workspace(), "acme").deployment
    assert [s.url for s in deployment.sources] == [s["source"] for s in made["sources"] if s["ok"]]
    assert (deployment.task, deployment.rubric) == (TASK, None)
    assert (deployment.schedule.cron, deployment.schedule.active) == ("0 9 * * *", False)
    assert 0 < made["estimate_usd"]["low"] < made["estimate_usd"]["high"] < 2


STUCK = """
import time
from signoff.cli.main import main
from signoff.sources.fetcher import Fetcher
Fetcher.get = lambda *_: print("Waiting") or time.sleep(3600)
main()
"""


def test_ctrl_c_does_not_wait_for_a_slow_site(site, tmp_path):
    command = [sys.executable, "-c", STUCK, "new", "acme", TASK, "--url", site.url]
    with Terminal(command, tmp_path, {}) as new:
        new.expect("Waiting")
        new.interrupt()
        assert new.exit_code() == 1 and "Aborted!" in new.screen
    assert not list(tmp_path.iterdir())


def test_long_sources_cost_the_reader_and_not_the_writer():
    def low(tokens):
        page = Snapshot(address="file:a.txt", kind="text", text="abc " * tokens)
        return cost_range(Deployment(task="Write."), [page])[0]

    assert low(1000) < low(20_000) < low(15_000) < low(400_000) < 2 * low(15_000)


def test_a_page_can_add_no_secret_and_no_private_host_to_the_sources(site):
    os.environ["MY_SECRET"] = "hunter2-hunter2"
    site.page("/pricing", PRICING)
    with Site() as intranet:
        feed = f'<link rel="alternate" type="application/rss+xml" href="{intranet.url}/feed">'
        url = home(site, "/pricing?k=${MY_SECRET}", more=feed)

        made = signoff_json("new", "acme", TASK, "--url", url)

    assert not intranet.requests and "private address" in found(made)["feed", "/feed"]
    sources = Plan.load(Workspace(), "acme").deployment.sources
    assert [s.url for s in sources] == [url, f"{url}pricing?k=%24%7BMY_SECRET%7D"]


def test_a_page_with_no_menu_leads_to_the_rest_by_way_of_the_home_page(site):
    site.page("/blog", WORDS)
    home(site, "/blog?utm_source=menu", "/plans")

    made = signoff_json("new", "acme", TASK, "--url", site.page("/pricing", PRICING))

    assert [*found(made)] == [("pricing", "/pricing"), ("blog", "/blog")]


def test_on_a_shared_host_only_the_subjects_own_pages_are_taken(site):
    site.page("/acme/tool/releases", WORDS)
    links = '<a href="/pricing">Pricing</a> <a href="/acme/tool/releases">Releases</a>'

    made = signoff_json("new", "tool", f"Watch {site.page('/acme/tool', WORDS + links)}.")

    assert [*found(made)] == [("page", "/acme/tool"), ("changelog", "/acme/tool/releases")]


def test_with_a_key_it_proposes_a_rubric_and_does_without_when_it_cannot(claude):
    vague = {"id": "nice", "judge": "Is engaging."}
    claude.judge.replies = [json.dumps({"criteria": [PROPOSED, vague]}), error(401, "x", "No.")]

    assert signoff_json("new", "one", TASK)["criteria"] == [PROPOSED]
    second = signoff("new", "two", TASK)

    one, two = (Plan.load(Workspace(), name) for name in ("one", "two"))
    assert [criterion.id for criterion in one.rubric_file.rubric.criteria] == [PROPOSED["id"]]
    assert one.deployment.writer.web_search and not two.deployment.rubric
    assert "No rubric was proposed" in second.stdout and second.stderr == ""


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mine", TASK], "is there already"),
        (["../out", TASK], "cannot be the name"),
        (["acme", " "], "The task must have"),
        (["acme", TASK, "--schedule", "often"], "is not a schedule"),
        (["acme", TASK, "--timezone", "Mars"], "no time zone"),
        (["acme", TASK, "--url", "ftp://x"], "is not a web address"),
        (["acme", TASK, "--url", "${SITE}/typo"], "HTTP 404"),
    ],
)
def test_a_mistake_writes_and_overwrites_nothing(tmp_path, site, arguments, cause):
    os.environ["SITE"] = site.url
    (tmp_path / "deployments").mkdir()
    (mine := tmp_path / "deployments/mine.yml").write_text("task: Mine.")

    result = signoff("new", *arguments)

    assert result.exit_code == 2 and cause in result.stderr
    assert [p for p in tmp_path.rglob("*") if p.is_file()] == [mine]


@given(st.text(min_size=1) | st.text("a #:-'\"\n\t${}|>\\\x85\u2028", min_size=1))
@example("no")
@example("Long:  " + "word #1 " * 40)
def test_the_file_gives_back_any_task(task):
    if task := clean(task).strip():
        text = clean(
            deployment_text("acme", task, None, [("http://a.test/?a: #b", "page")], 0, None)
        )
        assert yaml_file.parse(Deployment, text, "acme.yaml", None).task == task


def test_addresses_are_told_from_files_and_mail():
    task = (
        "Compare Acme (acme.example.com/plans) with [B](https://b.example/x_(y)), e.g. on Node.js. "
        "See README.md, and write to me@example.org."
    )
    assert addresses_in(task) == ["https://acme.example.com/plans", "https://b.example/x_(y)"]


def test_a_subdomain_counts_and_another_site_does_not():
    links = [Link("https://medium.example/blog", "Blog"), Link("https://blog.acme.example/")]
    assert ranked("blog", links, "https://www.acme.example/") == [links[1].url]


@pytest.mark.parametrize(
    ("words", "cron"),
    [
        ("weekly", "0 7 * * MON"),
        ("Every Tuesday and Friday at 6:30 pm", "30 18 * * TUE,FRI"),
        ("weekdays 12am", "0 0 * * MON-FRI"),
        ("Mon-Fri 8:00", "0 8 * * MON-FRI"),
        ("tuesday to saturday at 9", "0 9 * * TUE-SAT"),
        ("monthly 8:15", "15 8 1 * *"),
        ("0 7 * * mon", "0 7 * * MON"),
    ],
)
def test_a_schedule_is_read_as_people_say_it(words, cron):
    assert schedule_from(words, "UTC").cron == cron


@pytest.mark.parametrize("words", ["monthly 15", "every 2 weeks", "every 2 day", "daily 25:00", ""])
def test_a_doubtful_schedule_is_refused(words):
    with pytest.raises(UserError):
        schedule_from(words, "UTC")
