"""A revision reads the conversation from the cache, whatever came between."""

import threading

import pytest

from signoff.claude import prices
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.ledger.tables import ModelCall
from signoff.testing.judge import judge
from signoff.testing.replies import Says, edits, error, search, text
from tests.sandbox import MADE_UP, QUOTE

LONG = "Mind the details. " * 2000


def usages(claude):
    return [reply["usage"] for reply in claude.replies if reply["model"] == DEFAULT_WRITER]


@pytest.mark.parametrize(("before", "after"), [(0, 31), (31, 0), (31, 31)])
def test_a_reply_of_many_blocks_hides_nothing_that_is_cached(sandbox, claude, before, after):
    sandbox.deployment(writer={"web_search": 2, "instructions": LONG})
    found = [*[text("So. ")] * before, *search("acme", sandbox.pricing), *[text("So.\n")] * after]
    claude.writer.replies = [
        sandbox.draft(MADE_UP),
        Says([*found, text(sandbox.draft("Another thing never said"))]),
        edits(("Another thing never said", QUOTE)),
    ]

    assert sandbox.run().row.status == "delivered"
    assert usages(claude)[-1]["cache_creation_input_tokens"] < 1000


def test_a_slow_grading_does_not_cost_the_cache(sandbox, claude, monkeypatch):
    monkeypatch.setattr("signoff.claude.cache.REFRESH_SECONDS", 0.05)
    monkeypatch.setattr("signoff.claude.cache.MOST_REFRESHES", 1)
    sandbox.deployment(writer={"instructions": LONG})
    claude.now, refreshed, route = lambda: 0, threading.Event(), claude.route

    def at_four_minutes_and_then_eight(request):
        if request.json()["max_tokens"]:
            return route(request)
        claude.now = lambda: 240
        answer, claude.now = route(request), lambda: 480
        refreshed.set()
        return answer

    claude.route = at_four_minutes_and_then_eight
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    claude.judge.replies = [lambda request: refreshed.wait(30) and judge()]

    run = sandbox.run()

    first, refresh, revision, *_ = usages(claude)
    held = first["cache_creation_input_tokens"]
    assert refresh["cache_read_input_tokens"] == revision["cache_read_input_tokens"] == held
    assert run.rows(ModelCall, ModelCall.step == "keep-warm")[0].cost_usd > 0
    assert "keep-warm" not in [thread.name for thread in threading.enumerate()]


def test_a_refresh_that_fails_costs_the_run_nothing(sandbox, claude, monkeypatch):
    monkeypatch.setattr("signoff.claude.cache.REFRESH_SECONDS", 0.05)
    sandbox.deployment(writer={"instructions": LONG})
    refused, route = threading.Event(), claude.route
    claude.route = lambda request: (
        route(request)
        if request.json()["max_tokens"]
        else refused.set() or error(400, "invalid_request_error", "No")
    )
    claude.writer.replies = [sandbox.draft()]
    claude.judge.replies = [lambda request: refused.wait(30) and judge()]

    run = sandbox.run()

    assert run.row.status == "delivered"
    assert [c.cost_usd for c in run.rows(ModelCall, ModelCall.step == "keep-warm")] == [0]


def test_only_what_pays_is_refreshed():
    spec, no_discount = ModelSpec(model=DEFAULT_WRITER), ModelSpec(price={"input": 2, "output": 10})

    assert prices.pays_to_refresh(spec, 30_000, times=5)
    assert not prices.pays_to_refresh(spec, 30_000, times=7)
    assert not prices.pays_to_refresh(spec, 2000, times=1)
    assert not prices.pays_to_refresh(no_discount, 30_000, times=1)
