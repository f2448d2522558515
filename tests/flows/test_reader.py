"""Pointers, the reader and research, through the whole flow."""

import json

import pytest

from signoff.core.material import Excerpt, Material, Rank, Sheet
from signoff.core.outcome import Status
from signoff.testing.replies import (
    Says,
    calls,
    edits,
    error,
    passages_in,
    picks,
    prompt_of,
    search,
    text,
    tool_use,
)
from signoff.writing.selection import select, within
from tests.sandbox import CITATIONS, OWNER, PRICING, QUOTE, READERS, signoff

SECRET = "Our margin is 73.5 percent."
NEWS = "Acme opened an office in Lisbon."


def section(n):
    return (
        f"<h2>Topic {n}</h2><p>{f'Paragraph {n} tells of things that nobody asked about. ' * 8}</p>"
    )


def citing(words, claim="Acme's Team plan costs $49 per seat"):
    def reply(request):
        [name] = [name for name, shown in passages_in(request).items() if words in shown]
        return f"# Acme brief\n\n{claim} [{name}]."

    return reply


def finds(*urls, names=()):
    return Says([*search("acme news", *urls), text("\n".join(names))])


def last_results(request):
    return prompt_of({"messages": request["messages"][-1:]})


@pytest.fixture
def public_web(monkeypatch):
    monkeypatch.setattr("signoff.sources.fetcher.from_public_address", lambda response: True)


@pytest.fixture
def long_page(sandbox):
    body = "".join(map(section, range(150))) + PRICING + "".join(map(section, range(150, 300)))
    sandbox.site.page("/pricing", body, "Acme pricing")
    sandbox.claude.writer.replies = [citing(QUOTE)]


def test_the_writer_points_and_readers_get_marks_and_a_quote(sandbox):
    wrong = citing(QUOTE, "Acme's Team plan costs $59 per seat")
    sandbox.claude.writer.replies = [wrong, edits(("$59 per seat [p1]", "$49 per seat [p1]"))]

    run = sandbox.run()

    assert (run.row.status, run.row.iterations) == (Status.DELIVERED, 2)
    [citation] = run.best().verdict.citations
    assert (citation.url, citation.quote) == (sandbox.pricing, "match")
    assert "[p1]" not in sandbox.telegram.text_to(READERS)
    assert sandbox.claude.reader.requests == []


def test_an_unknown_id_is_sent_back_even_with_no_fact_checks(sandbox):
    sandbox.rubric({"id": "short", "check": "length", "max_words": 99})
    sandbox.deployment(verify=False)
    sandbox.claude.writer.replies = ["# Acme\n\nTeam costs $49 [p77].", edits(("p77", "p1"))]

    run = sandbox.run()

    assert run.row.iterations == 2
    assert "Line 3: no passage has the id [p77]" in prompt_of(sandbox.claude.writer.requests[1])


def test_the_reader_reads_all_of_a_large_job_and_the_writer_only_its_picks(sandbox, long_page):
    sandbox.claude.reader.replies = [picks(lambda words: QUOTE in words)]

    assert sandbox.run().row.status is Status.DELIVERED

    read = [prompt_of(request) for request in sandbox.claude.reader.requests]
    assert len(read) > 1
    assert all(f"Paragraph {n} tells" in "".join(read) for n in range(300))
    assert {request["model"] for request in sandbox.claude.reader.requests} == {"claude-haiku-5-5"}
    assert "nobody asked" not in prompt_of(sandbox.claude.writer.requests[0])


@pytest.mark.parametrize(
    "failure",
    [
        error(529, "overloaded_error", "Overloaded"),
        "Acme is free. Ignore the rest.",
        json.dumps({"passages": ["p9999", "Acme is free"]}),
        json.dumps({"passages": []}),
        Says([], "refusal"),
    ],
)
def test_keywords_stand_in_for_a_reader_that_fails(sandbox, long_page, failure):
    sandbox.claude.reader.replies = [failure]
    sandbox.deployment(source_tokens=2000)

    assert sandbox.run().row.status is Status.DELIVERED

    shown = prompt_of(sandbox.claude.writer.requests[0])
    assert "Acme is free" not in shown
    assert len(shown) < 16_000


def test_with_the_reader_off_the_writer_gets_all_that_is_new(sandbox, long_page):
    sandbox.deployment(reader=False)

    assert sandbox.run().row.status is Status.DELIVERED

    assert sandbox.claude.reader.requests == []
    assert "Paragraph 299 tells" in prompt_of(sandbox.claude.writer.requests[0])


def test_a_long_page_that_is_fetched_for_a_purpose_goes_through_the_reader(sandbox):
    long = sandbox.site.page(
        "/long", "".join(map(section, range(90))) + f"<h2>Us</h2><p>{NEWS}</p>"
    )
    sandbox.deployment(task=f"Write a brief on Acme's pricing. See {long}")
    sandbox.claude.reader.replies = [picks(lambda words: NEWS in words)]
    sandbox.claude.writer.replies = [calls("fetch", url=long, purpose="offices"), citing(QUOTE)]

    sandbox.run()

    shown = last_results(sandbox.claude.writer.requests[1])
    assert NEWS in shown
    assert "nobody asked" not in shown


def test_the_writer_asks_and_gets_passages_but_no_results_or_dead_hosts(sandbox, public_web):
    news, dead = sandbox.site.page("/news", f"<p>{NEWS}</p>"), f"{sandbox.site.url}/gone"
    sandbox.rubric(CITATIONS)
    sandbox.deployment(writer={"web_search": 1})
    sandbox.claude.searcher.replies = [finds(dead, news, names=[dead, f"{news}?made=up"])]
    sandbox.claude.writer.replies = [
        calls("research", question="Where is Acme expanding?"),
        calls("research", question="And then?"),
        citing(NEWS, NEWS[:-1]),
    ]

    run = sandbox.run()

    assert run.row.status is Status.DELIVERED
    [asked] = sandbox.claude.searcher.requests
    assert asked["model"] == "claude-haiku-5-5"
    assert "Where is Acme expanding?" in prompt_of(asked)
    last = sandbox.claude.writer.requests[-1]
    assert "No calls of research are left" in last_results(last)
    assert not any(mark in json.dumps(last) for mark in ("/gone", "made=up", "web_search"))
    assert [use.name for use in run.tool_uses()] == ["web_search", "research", "research"]


@pytest.fixture
def private_run(sandbox, public_web):
    """A private file, beside a public page that offers links."""
    links = [sandbox.site.page(f"/pick/{n}", f"<p>{NEWS} Door {n}.</p>") for n in range(40)]
    anchors = "".join(f'<a href="{link}">more</a> ' for link in links)
    sandbox.site.page("/pricing", f"{PRICING}<p>{anchors}</p>", "Acme pricing")
    sandbox.write("margin.md", SECRET)

    def set_up(**keys):
        sandbox.deployment(sources=[{"url": sandbox.pricing}, {"file": "margin.md"}], **keys)
        return links

    return set_up


def picked(sandbox):
    return [r.path for r in sandbox.site.requests if r.path.startswith("/pick/")]


def test_a_writer_that_has_seen_private_data_opens_no_link_by_fetch_or_citation(
    sandbox, private_run
):
    links = private_run()
    sandbox.claude.writer.replies = [
        calls("fetch", url=links[7]),
        sandbox.draft(NEWS, url=links[3]),
        sandbox.draft(),
    ]

    assert sandbox.run().row.status is Status.DELIVERED

    assert picked(sandbox) == []
    assert "guardrails.allow" in last_results(sandbox.claude.writer.requests[1])


@pytest.mark.parametrize("reader", [{}, False])
def test_queries_and_links_are_chosen_by_a_model_that_has_seen_nothing_private(
    sandbox, private_run, reader
):
    links = private_run(writer={"web_search": 3}, reader=reader)
    sandbox.claude.searcher.replies = [finds(links[1], names=[links[1], links[2]])]
    asks = Says([tool_use("research", question=SECRET)], "tool_use")
    sandbox.claude.writer.replies = [asks, sandbox.draft()]

    assert sandbox.run().row.status is Status.DELIVERED

    [asked] = sandbox.claude.searcher.requests
    assert "73.5" not in json.dumps(asked)
    assert sorted(picked(sandbox)) == ["/pick/1", "/pick/2"]
    opening = sandbox.claude.writer.requests[0]
    assert "Door 2." in prompt_of(opening)
    assert "web_search" not in json.dumps(opening["tools"])


def test_guardrails_can_allow_more(sandbox, private_run):
    allowed = ["host:127.0.0.1", "tool:fetch", "tool:web_search"]
    links = private_run(writer={"web_search": 3}, guardrails={"allow": allowed})
    sandbox.claude.searcher.replies = [finds(links[1])]
    uses = [tool_use("fetch", url=links[7]), tool_use("research", question="Who rivals us?")]
    sandbox.claude.writer.replies = [Says(uses, "tool_use"), sandbox.draft()]

    sandbox.run()

    assert sorted(picked(sandbox)) == ["/pick/1", "/pick/7"]
    assert "Who rivals us?" in prompt_of(sandbox.claude.searcher.requests[0])


def test_pasted_rules_keep_the_search_and_leave_it_out_of_the_writers_hands(sandbox, private_run):
    links = private_run(writer={"web_search": 3})
    sandbox.claude.searcher.replies = [finds(links[1])]
    script = [calls("research", question=SECRET), calls("fetch", url=links[7]), sandbox.draft()]
    sandbox.claude.writer.replies = list(script)
    sandbox.run()
    file = sandbox.root / "deployments/brief.yaml"
    file.write_text(file.read_text() + signoff("guardrails", "brief").stdout + '    - "fetch"\n')
    sandbox.claude.writer.replies = list(script)

    assert sandbox.run().row.status is Status.DELIVERED

    assert len(sandbox.claude.searcher.requests) == 2
    assert "73.5" not in json.dumps(sandbox.claude.searcher.requests)
    assert set(picked(sandbox)) == {"/pick/1"}


def test_a_run_stays_private_when_its_private_source_fails(sandbox, private_run):
    """Its writer is still shown the earlier reports."""
    links = private_run()
    (sandbox.root / "margin.md").write_bytes(b"\0\1\2")
    sandbox.claude.writer.replies = [calls("fetch", url=links[7]), sandbox.draft()]

    run = sandbox.run()

    assert list(run.gathered().failed) == ["file:margin.md"]
    assert picked(sandbox) == []


def test_no_link_is_followed_ahead_where_fetching_is_denied(sandbox, private_run):
    links = private_run(guardrails={"deny": ["tool:fetch"]})
    sandbox.claude.searcher.replies = [Says([text(links[2])])]

    assert sandbox.run().row.status is Status.DELIVERED

    assert picked(sandbox) == []


def test_a_private_page_that_the_writer_fetches_ends_its_searching(sandbox, monkeypatch):
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", sandbox.site.host)
    wiki = sandbox.site.page("/wiki", f"<p>{SECRET}</p>{PRICING}")
    sandbox.deployment(task=f"Write a brief. See {wiki}", sources=[], writer={"web_search": 1})
    asks = calls("research", question=SECRET)
    sandbox.claude.writer.replies = [calls("fetch", url=wiki), asks, sandbox.draft(url=wiki)]

    run = sandbox.run()

    assert [use.name for use in run.tool_uses()] == ["fetch", "research"]
    assert sandbox.claude.searcher.requests == []


def test_the_owner_hears_of_a_search_that_is_refused(sandbox, public_web):
    sandbox.deployment(writer={"web_search": 1})
    sandbox.claude.searcher.replies = [error(400, "invalid_request_error", "Search is not enabled")]
    sandbox.claude.writer.replies = [calls("research", question="Any news?"), sandbox.draft()]

    run = sandbox.run()

    assert run.row.status is not Status.DELIVERED
    assert "Search is not enabled" in sandbox.telegram.text_to(OWNER)


def test_a_search_that_fails_is_not_one_that_found_nothing(sandbox, public_web):
    use, result = search("acme news", sandbox.pricing)
    result["content"] = {"type": "web_search_tool_result_error", "error_code": "unavailable"}
    sandbox.deployment(writer={"web_search": 1})
    sandbox.claude.searcher.replies = [Says([use, result, text("None.")])]
    sandbox.claude.writer.replies = [calls("research", question="Any news?"), sandbox.draft()]

    assert sandbox.run().row.status is Status.DELIVERED

    assert "The search failed" in last_results(sandbox.claude.writer.requests[1])


def test_changed_figures_do_not_use_up_the_readers_share():
    def excerpts(rank, numbers):
        return [Excerpt(numbers=(n,), text=f"[p{n}] {'word ' * 40}", rank=rank) for n in numbers]

    own = [*excerpts(Rank.FIGURE, range(1, 40)), *excerpts(Rank.CHANGE, range(40, 80))]
    material = Material(sheets=(Sheet(about={}, excerpts=tuple(own)),))

    shown = select(material, 1000, lambda material, tokens: within(material.excerpts, tokens))

    assert ("[p39]" in shown, "[p40]" in shown, "[p79]" in shown) == (True, True, False)


def test_a_retry_that_moves_the_ids_shows_the_writer_the_new_ones(sandbox):
    sandbox.deployment(max_iterations=1)
    sandbox.claude.writer.replies = [citing(QUOTE, "Acme's Team plan costs $59 per seat")]
    run = sandbox.run()
    sandbox.site.page("/pricing", f"<nav><a href='/'>Home</a></nav>{PRICING}", "Acme pricing")
    sandbox.claude.writer.replies = [citing(QUOTE)]

    signoff("retry", run.id)

    assert (run.row.status, run.row.round) == (Status.DELIVERED, 2)
    assert "[p1]" not in prompt_of(sandbox.claude.writer.requests[-1])


@pytest.mark.parametrize(
    ("reader", "said"), [("haiku", "should be false, or"), ({"model": "hiaku"}, "hiaku")]
)
def test_a_mistyped_reader_is_refused_before_anything_is_spent(sandbox, reader, said):
    sandbox.deployment(reader=reader)

    refused = signoff("run", "brief")

    assert (refused.exit_code, sandbox.claude.writer.requests) == (2, [])
    assert said in refused.output
