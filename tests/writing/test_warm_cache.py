"""A revision reads the conversation from the cache, whatever came between."""

import threading

import pytest

from signoff.claude import prices
from signoff.claude.client import Claude
from signoff.claude.spec import DEFAULT_WRITER, ModelSpec
from signoff.ledger.tables import ModelCall
from signoff.testing.judge import judge
from signoff.testing.replies import Says, calls, edits, error, search, text
from tests.sandbox import MADE_UP, OWN_SEARCH, QUOTE

LONG = "Mind the details. " * 2000


def usages(claude):
    return [reply["usage"] for reply in claude.replies if reply["model"] == DEFAULT_WRITER]


@pytest.mark.parametrize(("before", "after"), [(0, 31), (31, 0), (31, 31)])
def test_a_reply_of_many_blocks_hides_nothing_that_is_cached(sandbox, claude, before, after):
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 2, "instructions": LONG})
    found = [*[text("So. ")] * before, *search("acme", sandbox.pricing), *[text("So.\n")] * after]
    claude.writer.replies = [
        sandbox.draft(MADE_UP),
        Says([*found, text(sandbox.draft("Another thing never said"))]),
        edits(("Another thing never said", QUOTE)),
    ]

    assert sandbox.run().row.status == "delivered"
    assert usages(claude)[-1]["cache_creation_input_tokens"] < 1000


@pytest.fixture
def slow_grading(sandbox, claude, monkeypatch):
    """The first draft's prompt comes due for a refresh while it is graded, and no other does."""
    grading, refreshed, refresh = threading.Event(), threading.Event(), Claude._refresh

    def once(*arguments):
        if not refreshed.is_set() and grading.wait(60):
            claude.now = lambda: 260
            refresh(*arguments)
            claude.now = lambda: 480
            refreshed.set()

    monkeypatch.setattr("signoff.claude.cache.REFRESH_SECONDS", 0)
    monkeypatch.setattr(Claude, "_refresh", once)
    sandbox.deployment(writer={"instructions": LONG})
    claude.now = lambda: 0
    claude.judge.replies = [lambda request: grading.set() or (refreshed.wait(60) and judge())]


def test_a_slow_grading_does_not_cost_the_cache(sandbox, claude, slow_grading):
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]

    run = sandbox.run()

    first, refresh, revision = usages(claude)
    held = first["cache_creation_input_tokens"]
    assert refresh["cache_read_input_tokens"] == revision["cache_read_input_tokens"] == held
    [paid] = run.rows(ModelCall, ModelCall.step == "keep-warm")
    assert paid.cost_usd == pytest.approx(held * 0.1e-6)


def test_a_refresh_that_fails_costs_the_run_nothing(sandbox, claude, slow_grading):
    route, refusal = claude.route, error(400, "invalid_request_error", "No")
    claude.route = lambda request: route(request) if request.json()["max_tokens"] else refusal
    claude.writer.replies = [sandbox.draft()]

    run = sandbox.run()

    assert run.row.status == "delivered"
    assert [c.cost_usd for c in run.rows(ModelCall, ModelCall.step == "keep-warm")] == [0]


@pytest.mark.parametrize("status", ["delivered", "waiting"])
def test_nothing_is_kept_warm_after_a_run(sandbox, claude, status):
    sandbox.deployment(guardrails={"ask": ["tool:fetch"]})
    reply = sandbox.draft() if status == "delivered" else calls("fetch", url=sandbox.pricing)
    claude.writer.replies = [reply]

    assert sandbox.run().row.status == status
    assert "keep-warm" not in [thread.name for thread in threading.enumerate()]


def test_only_what_pays_is_refreshed():
    spec, no_discount = ModelSpec(model=DEFAULT_WRITER), ModelSpec(price={"input": 2, "output": 10})

    assert prices.pays_to_refresh(spec, 30_000, times=5)
    assert not prices.pays_to_refresh(spec, 30_000, times=7)
    assert not prices.pays_to_refresh(spec, 2000, times=1)
    assert not prices.pays_to_refresh(no_discount, 30_000, times=1)
