import json
import os

import pytest

from signoff.claude.client import Claude
from signoff.claude.prices import charge
from signoff.claude.retries import MAX_TRIES
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, Stop, UserError
from signoff.core.meter import Tally
from signoff.core.secrets import protect
from signoff.core.settings import Settings
from signoff.testing.messages import API_KEY
from signoff.testing.replies import Says, error, search, text, thinking
from signoff.testing.server import Response


def ask(tally=None, deadline=None):
    claude = Claude(Settings(), tally or Tally(), deadline or Deadline(60))
    return claude.ask(ModelSpec(), "test", messages=[{"role": "user", "content": "Hello"}])


def frame(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


def streamed(frames):
    return Response(frames, headers={"Content-Type": "text/event-stream"})


def pings(claude, on_each=lambda: None):
    for _ in range(1000):
        yield frame("ping")
        on_each()
        claude.sleep(0.01)


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "rate_limit_error", "Slow down", retry_after="0"),
        error(529, "overloaded_error", "Overloaded"),
        error(500, "api_error", "Oops"),
        Says([text("Half a")], breaks="overloaded_error"),
        Says([text("Half a")], breaks="close"),
        streamed([frame("content_block_stop", index=0)]),
        streamed([frame("message_start", message={}), frame("message_delta", delta={})]),
        streamed([b"event: error\ndata: upstream reset\n\n"]),
        Response(b"<html>A proxy's page</html>"),
    ],
)
def test_a_passing_fault_is_retried_and_its_partial_text_dropped(claude, fault):
    claude.judge.replies = [fault, "Whole"]

    assert ask().text == "Whole"


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "rate_limit_error", "Spend limit", code="enforced_spend_limit_reached"),
        error(400, "invalid_request_error", "You have reached your API usage limits"),
        error(402, "billing_error", "Payment required"),
        error(429, "rate_limit_error", "Come back tomorrow", retry_after="86400"),
    ],
)
def test_what_waiting_cannot_mend_is_asked_once(claude, refusal):
    claude.judge.replies = [refusal]

    with pytest.raises(Outage):
        ask()
    assert len(claude.judge.requests) == 1


def test_retries_are_bounded_and_in_one_layer(claude):
    claude.judge.replies = [error(529, "overloaded_error", "Overloaded")]

    with pytest.raises(Outage, match="Overloaded"):
        ask()
    assert len(claude.judge.requests) == MAX_TRIES


def test_retry_after_is_honoured(claude, monkeypatch):
    monkeypatch.setattr("signoff.claude.retries.time.sleep", (waits := []).append)
    claude.judge.replies = [error(429, "rate_limit_error", "Slow down", retry_after="7"), "Hi"]

    ask()

    assert sum(waits) == 7


def test_pings_do_not_hold_off_the_time_limit(claude):
    deadline, sent = Deadline(60), []
    claude.judge.replies = [streamed(pings(claude, lambda: sent.append(deadline.end())))]

    with pytest.raises(Stop, match="time limit"):
        ask(deadline=deadline)
    assert len(sent) < 1000


def test_a_stream_of_nothing_but_pings_is_given_up(claude, monkeypatch):
    monkeypatch.setattr("signoff.claude.client.ONLY_PINGS_SECONDS", 0.05)
    claude.judge.replies = [lambda request: streamed(pings(claude))]

    with pytest.raises(Outage, match="nothing but pings"):
        ask()


def test_blocks_come_back_exactly_as_they_were_sent(claude):
    citation = {"type": "web_search_result_location", "title": None, "encrypted_index": "x"}
    cited = {"type": "text", "text": "", "citations": [citation]}
    blocks = [thinking(""), {"type": "redacted_thinking", "data": "x"}, *search("a", "b"), cited]
    start = {"content": blocks, "stop_reason": "end_turn", "usage": {"output_tokens": 1}}
    claude.judge.replies = [streamed([frame("message_start", message=start)]), Says(blocks[:-1])]

    assert ask().content == blocks
    assert ask().content == blocks[:-1]


def test_thinking_that_would_be_altered_by_redaction_is_not_kept(claude):
    protect(API_KEY)
    claude.judge.replies = [Says([thinking(f"I guess {API_KEY}"), text("Hi")])]

    assert ask().content == [text("Hi")]


def test_an_empty_base_url_is_no_base_url(claude):
    os.environ["ANTHROPIC_BASE_URL"] = ""

    assert Claude(Settings(), Tally(), Deadline(1)).sdk.base_url.host == "api.anthropic.com"


def test_a_stream_that_broke_off_is_still_paid_for(claude):
    claude.judge.replies = [Says([text("word " * 400)], breaks="close"), "Whole"]

    ask(tally := Tally())

    broken, whole = tally.charges
    assert broken.reply is None
    assert broken.cost_usd > whole.cost_usd > 0


@pytest.mark.parametrize("caching", [{}, {"cache_control": {"type": "ephemeral"}}])
def test_a_stream_that_broke_off_after_searches_is_booked_at_what_they_added(claude, caching):
    found = [block for n in range(5) for block in search("acme", f"https://acme.example/{n}")]
    claude.judge.replies = [Says(found, breaks="close"), "Whole"]
    messages = [{"role": "user", "content": "word " * 40_000}]
    spec = ModelSpec(model="claude-sonnet-5-6")

    Claude(Settings(), tally := Tally(), Deadline(60)).ask(spec, "", messages=messages, **caching)

    billed = charge(spec, claude.replies[0]["usage"]).cost_usd
    assert tally.charges[0].cost_usd == pytest.approx(billed, rel=0.02)
    assert billed > 2 * tally.charges[1].cost_usd


def test_inference_that_is_kept_in_one_country_costs_a_tenth_more(claude):
    claude.judge.replies = ["Hi"]
    ask(tally := Tally())
    claude.inference_geo = "us"
    ask(tally)

    anywhere, at_home = tally.charges
    assert at_home.cost_usd == pytest.approx(1.1 * anywhere.cost_usd)


def test_cost_follows_the_list_prices():
    usage = {
        "input_tokens": 1000,
        "output_tokens": 1000,
        "cache_read_input_tokens": 10_000,
        "cache_creation_input_tokens": 2000,
        "server_tool_use": {"web_search_requests": 2},
    }
    own_price = {"input": 2, "output": 10, "cache_read": 0.1}

    assert charge(ModelSpec(model="claude-sonnet-5-6"), usage).cost_usd == pytest.approx(0.038)
    assert charge(ModelSpec(model="mine", price=own_price), usage).cost_usd == pytest.approx(0.038)
    with pytest.raises(UserError, match="No price"):
        charge(ModelSpec(model="mine"), usage)
