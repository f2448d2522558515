import pytest

from signoff.claude.client import Claude
from signoff.claude.prices import charge
from signoff.claude.retries import MAX_TRIES
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, UserError
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.testing.replies import Says, error, text


def ask(tally=None):
    claude = Claude(Settings(), tally or Tally(), Deadline(60))
    return claude.ask(ModelSpec(), "test", messages=[{"role": "user", "content": "Hello"}])


@pytest.mark.parametrize(
    "fault",
    [
        error(429, "rate_limit_error", "Slow down", retry_after="0"),
        error(529, "overloaded_error", "Overloaded"),
        error(500, "api_error", "Oops"),
        Says([text("Half a")], breaks="overloaded_error"),
        Says([text("Half a")], breaks="close"),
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

    assert waits == [7]


def test_a_stream_that_broke_off_is_still_paid_for(claude):
    claude.judge.replies = [Says([text("word " * 400)], breaks="close"), "Whole"]

    ask(tally := Tally())

    broken, whole = tally.charges
    assert broken.reply is None
    assert broken.cost_usd > whole.cost_usd > 0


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
