"""The benchmark's own rules. None of this needs the peer."""

import json

import pytest

from benchmarks.peer.brief import Brief, Fact
from benchmarks.peer.cases import Case
from benchmarks.peer.meter import GRADER, WRITER, Call
from benchmarks.peer.models import Models
from benchmarks.peer.pages import Page
from signoff.claude import prices
from signoff.claude.spec import ModelSpec
from signoff.core.markup import fenced

PAGE = Page("Alpha", "https://example.com/alpha", "")
BRIEF = Brief([Fact(PAGE, "The Team plan costs $49 per seat."), Fact(PAGE, "Refunds are quick.")])


def showing(text, address=PAGE.url):
    return {"messages": [{"role": "user", "content": fenced("source", text, address=address)}]}


@pytest.mark.parametrize("model", [WRITER, GRADER])
@pytest.mark.parametrize("cached", [1000, 97_000, 97_001])
def test_the_meter_and_the_product_agree_on_a_price(model, cached):
    usage = {
        "input_tokens": 1000,
        "cache_creation_input_tokens": 2000,
        "cache_read_input_tokens": cached,
        "output_tokens": 600,
        "server_tool_use": {"web_search_requests": 2 * (model == WRITER)},
    }
    call = Call(model, usage, start=5)

    assert call.cost == pytest.approx(prices.charge(ModelSpec(model=model), usage).cost_usd)
    assert call.end == 16


def test_the_writer_looks_up_what_it_was_not_shown_and_never_writes_without_it():
    models = Models(Case("Any"), BRIEF, "points")
    request = showing("The Team plan costs $49 per seat.")

    search, fetch, *_, last = (models.write(request) for _ in range(11))

    assert [reply.content[0]["name"] for reply in (search, fetch)] == ["search_sources", "fetch"]
    assert last.content == []
    assert "Refunds are quick." in str(models.starved)


def test_a_fact_counts_as_shown_only_under_its_own_address():
    text = " ".join(fact.sentence for fact in BRIEF.facts)
    models = Models(Case("Any", revisions=0), BRIEF, "rewrites")

    assert models.write(showing(text, "https://example.com/beta")).content == []
    assert models.write(showing(text)).content[0]["text"] == BRIEF.text


def test_the_reader_picks_twice_the_need_from_what_it_is_shown_and_misses_one_in_ten():
    facts = [Fact(PAGE, f"Fact number {n} is here.") for n in range(20)]
    lines = [f"[p{n}] Fact number {n} is here." for n in range(10)]
    lines += [f"[p{n}] Something else." for n in range(100, 150)]

    reply = Models(Case("Any"), Brief(facts), "points").pick(showing("\n".join(lines)))

    picks = {int(name[1:]) for name in json.loads(reply.content[0]["text"])["passages"]}
    assert len(picks) == 20
    assert picks - set(range(100, 150)) == set(range(10)) - {5}
