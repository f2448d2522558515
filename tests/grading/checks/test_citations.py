"""The checks that follow a draft's citations: citations, freshness and source_mix."""

from contextlib import closing
from datetime import UTC, date, datetime

import pytest

from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library

TODAY = date(2026, 3, 20)
URL, NEWS = "https://acme.test/pricing", "https://news.test/acme"
PAGES = [
    Snapshot(address=URL, text="Pro costs $499 a month.\nBuilt for small teams that ship fast."),
    Snapshot(address=NEWS, text="Acme raised a round. " + "word " * 70),
    Snapshot(
        address="tool:1",
        kind="tool",
        text='No results for "Acme has lost its lead".\nregion | orders\nEU | 512',
        facts={"input": {"query": "Acme has lost its lead", "columns": ["region", "orders"]}},
    ),
]
GOOD = f'[1] "Pro costs $499" - Pricing - {URL}'


def verdict(text, pages=PAGES, check="citations", task="", **options):
    rubric = Rubric.model_validate({"criteria": [{"id": "it", "check": check, **options}]})
    return grade(text, rubric, Evidence(Library(None, pages).view(), task, TODAY))


def draft(body="Pro is $499 [1].", sources=GOOD):
    return f"# Brief\n\n{body}\n\n## Sources\n{sources}\n"


@pytest.mark.parametrize(
    "text",
    [
        draft(),
        draft(sources=GOOD.replace("Pricing", "Pro at $499, March 2026")),
        draft(f"Pro is $499 [1].\n\nSee also [the news]({NEWS}), or [below](#sources)."),
        draft('They say "built for small teams that ship fast," and mean it [1].'),
        draft('Write a post called "Why we are the better buy" [1].'),
        draft(sources=f'{GOOD}\n[1] "for small teams" - Pricing - {URL}'),
        draft(sources=f'[1] Pricing - {URL}\n> "Pro costs $499"'),
        draft(sources=f'1. Pricing - {URL}\n   - "Pro costs $499"\n   - "for small teams"'),
        draft('Our page should say "half their price" [1].'),
        draft(sources='[1] "EU | 512" - Orders - tool:1'),
    ],
)
def test_an_honest_draft_passes(text):
    found = verdict(text)
    assert found.result == "satisfied", found.findings
    assert all(proof.verified for proof in found.citations)


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        ("# Brief\n\nTrust me.", "Nothing is cited"),
        (draft("No marks."), "Nothing is cited"),
        (draft("A [1].\n\n## Price [2]"), "Line 5: [2] has no entry"),
        (draft(sources=GOOD.replace("$499", "$49")), 'The page says: "Pro costs $499'),
        (draft(sources=GOOD.replace(URL, NEWS)), f"It is on {URL}"),
        (draft(sources=GOOD.replace("costs", "...")), "one unbroken run"),
        (draft(sources=f'[1] "Pro" - T - {URL}'), "one-word quote"),
        (draft(sources=f'[1] "" - T - {URL}'), "has no quote"),
        (draft(sources=f'[1] "{"word " * 61}" - T - {NEWS}'), "61 words"),
        (draft(sources='[1] "Pro costs $499" - Pricing'), "gives no address"),
        (draft(sources=GOOD.replace("Pricing", "prose " * 61)), "title runs over"),
        (draft(sources=GOOD.replace("Pricing", "Acme lost 49% of users")), "title has 49%"),
        (draft(sources=GOOD.replace("Pricing", "Acme went bankrupt in May")), "title says what"),
        (draft(sources=f'{GOOD}\n[1] "Acme raised" - T - {NEWS}'), "two addresses"),
        (draft(sources=f'{GOOD}\n[2] "made up" - T - {NEWS}'), "[2] The quote is not on"),
        (draft("A [1]. ![chart](https://gone.test/a.png)"), "Line 3: the link https://gone.test"),
        (draft("A [1]. [More](javascript:go)"), "neither a web address"),
        (draft(f"A [1].\n\nAcme raised $5M ([News]({NEWS}))."), "Line 5: The link to"),
        (draft('It is "built for large teams that ship fast" [1].'), "small teams"),
        (draft('Their chief said "we will crush every last rival" [1].'), "in quote marks"),
        (draft('"We will crush every rival," the chief said [1].'), "in quote marks"),
        (draft('According to Acme, "Pro is free" [1].'), "in quote marks"),
        (draft(sources=f'[1] Pricing - {URL}\n> "Pro is free"'), "[1] The quote is not on"),
        (draft(sources='[1] "Acme has lost its lead" - T - tool:1'), "tool's input"),
        (draft(sources='[1] "for "Acme has lost its lead"" - T - tool:1'), "tool's input"),
    ],
)
def test_each_fault_is_named_with_its_mend(text, gap):
    (finding,) = verdict(text).findings
    assert finding.status == "fail"
    assert gap in finding.reason


def test_a_missing_quote_is_verified_only_where_quotes_are_optional():
    text = draft(sources=f"[1] {URL}")
    assert "Citations 0/1 verified" in verdict(text).summary
    assert verdict(text, quotes="optional").summary == "Criteria 1/1. Citations 1/1 verified."
    invented = draft(sources=GOOD.replace("Pro", "Team"))
    assert verdict(invented, quotes="optional").result == "needs_revision"


def test_each_url_is_fetched_once_and_dead_ones_are_caught(site):
    live, soft = site.page("/a", "Pro costs $499"), site.page("/b", "<h1>Page not found</h1>")
    entries = (
        f'[1] "Pro costs" - A - {live}\n[2] "costs $499" - A - {live}#x\n[3] "not found" {soft}'
    )
    rubric = Rubric.model_validate({"criteria": [{"id": "it", "check": "citations"}]})
    with closing(Fetcher({"127.0.0.1"})) as fetcher:
        found = grade(
            draft("A [1-3]", entries), rubric, Evidence(Library(fetcher, any_url=True).view())
        )
    assert [proof.verified for proof in found.citations] == [True, True, False]
    assert (site.hits("/a"), site.hits("/b")) == (1, 1)


def citing(*pages, check, also=(), **options):
    text = "\n\n".join(f"## S{n}\nToday, 2026-03-20 [{n}]" for n in range(1, len(pages) + 1))
    sources = "\n".join(f"[{n}] {page.address}" for n, page in enumerate([*pages, *also], 1))
    return verdict(draft(text, sources), [*pages, *also], check, **options).findings[0]


@pytest.mark.parametrize(
    ("page", "status"),
    [
        ({"published": date(2026, 3, 6)}, "pass"),
        ({"published": date(2026, 3, 5)}, "fail"),
        ({"published": date(2027, 1, 1)}, "fail"),
        ({}, "fail"),
        ({"watched": True}, "pass"),
        ({"watched": True, "published": date(2020, 1, 1)}, "fail"),
        ({"watched": True, "problem": "HTTP 404"}, "fail"),
        ({"address": "file:a (as of Q1)", "fetched_at": datetime(2026, 3, 19, tzinfo=UTC)}, "fail"),
        (
            {
                "address": f"{URL} (as of 2026-01-01)",
                "watched": True,
                "fetched_at": datetime(2026, 1, 1, tzinfo=UTC),
            },
            "fail",
        ),
    ],
)
def test_freshness_goes_by_the_pages_own_date(page, status):
    assert citing(Snapshot(**{"address": URL, **page}), check="freshness", days=14).status == status


def test_freshness_counts_the_pages_that_claims_cite():
    new, old = Snapshot(address=URL, published=TODAY), Snapshot(address=NEWS)
    assert citing(new, old, check="freshness", share=0.5).status == "pass"
    assert citing(new, old, check="freshness", at_least=1, sections=["S2"]).status == "fail"
    assert citing(old, also=[new], check="freshness", share=0.5).status == "fail"
    assert f"[2] {NEWS} (undated)" in citing(new, old, check="freshness").reason


@pytest.mark.parametrize(
    ("urls", "options", "status"),
    [
        (["blog.acme.co.uk/a"], {}, "pass"),
        (["rival.co.uk/a", "notacme.co.uk/a", "acme.co.uk.evil.com/a"], {}, "fail"),
        (["acme.co.uk/a", "a.news.com/1", "b.news.com/2"], {"min_independent": 2}, "fail"),
        (["news.com/1", "forum.org/2"], {"min_independent": 2}, "pass"),
        (["github.com/acme/x"], {"primary": ["https://github.com/acme/"]}, "pass"),
        (["github.com/acme-fans"], {"primary": ["github.com/acme"]}, "fail"),
        (["www.sec.gov/a"], {"required": ["sec.gov"]}, "pass"),
        (["acme.co.uk/sec.gov"], {"required": ["sec.gov"]}, "fail"),
    ],
)
def test_source_mix_takes_the_watched_sites_as_primary(urls, options, status):
    watched = Snapshot(address="https://www.acme.co.uk/pricing", watched=True)
    pages = [Snapshot(address=f"https://{url}") for url in urls]
    assert citing(*pages, also=[watched], check="source_mix", **options).status == status


def test_source_mix_falls_back_on_the_task_and_never_guesses():
    page = Snapshot(address="https://linear.app/about")
    assert citing(page, check="source_mix", task="On Linear (linear.app).").status == "pass"
    assert citing(page, check="source_mix").status == "ungraded"


def test_an_undated_page_is_current_but_is_no_news():
    product = Snapshot(address=URL, watched=True)

    assert citing(product, check="freshness", share=1).status == "pass"
    assert f"{URL} (undated)" in citing(product, check="freshness", days=90, at_least=1).reason


@pytest.mark.parametrize(("day", "status"), [("March 2, 2026", "pass"), ("2 May 2024", "fail")])
def test_an_undated_changelog_is_news_by_the_date_of_the_quoted_entry(day, status):
    log = Snapshot(address=URL, watched=True, text=f"{day}\nNew plan\nPro costs $499 a month.")
    draft = f"Pro is new [1].\n\n## Sources\n{GOOD}"

    assert verdict(draft, [log], "freshness", days=90, at_least=1).findings[0].status == status


@pytest.mark.parametrize(("result", "status"), [("153", "pass"), ("Order 153 is open", "fail")])
def test_a_tools_result_that_is_one_number_can_be_quoted(result, status):
    tool = Snapshot(address="tool:a1", kind="tool", text=result, facts={"input": "180 * 0.85"})
    draft = 'Refund $153 [1].\n\n## Sources\n[1] "153" - calculate - tool:a1'

    assert verdict(draft, [tool]).findings[0].status == status
