import os

import pytest

from signoff.testing.managed import ManagedAgentsApi
from signoff.testing.replies import Says, calls, error, search
from signoff.testing.telegram import refusal
from tests.sandbox import OWNER, signoff, signoff_json

TOOL = 'def wipe():\n    """Wipe it."""\n    open("wiped", "w")\n'


def checks(*options):
    report = signoff_json("doctor", "--live", *options)
    return report, {c["check"]: c["detail"] for c in report["checks"] if c["status"] == "fail"}


@pytest.fixture
def searching(sandbox, claude):
    sandbox.write("tools.py", TOOL)
    sandbox.deployment(writer={"web_search": 3, "tools": [{"python": "tools.py:wipe"}]})
    claude.searcher.replies = [Says(search("news", sandbox.pricing))]
    return sandbox


def test_it_makes_each_request_as_a_run_does_and_leaves_no_trace(searching, claude, telegram):
    claude.writer.replies = [calls("wipe"), searching.draft()]

    report, failed = checks()

    assert not failed and report["cost_usd"] > 0
    steps = [check["check"] for check in report["checks"]][-6:]
    assert steps == ["source", "writer", "search", "reader", "judge", "message"]
    assert [sent.chat for sent in telegram.sent] == [OWNER]
    assert not searching.ledger.runs() and not (searching.root / "wiped").exists()
    searching.run()
    tried, real = claude.writer.requests
    assert tried | {"messages": []} == real | {"messages": []}


def test_it_says_which_step_failed_and_what_to_do(searching, site, claude, telegram):
    del site.routes["/pricing"]
    claude.searcher.replies = [error(400, "invalid_request_error", "Web search is not enabled")]
    claude.reader.replies = ["I would pick the first."]
    claude.judge.replies = [error(400, "invalid_request_error", "Your credit balance is too low")]
    telegram.refusing[OWNER] = refusal(403, "Forbidden: bot was blocked by the user")

    _, failed = checks()

    assert [*failed] == ["chats", "source", "search", "reader", "judge", "message"]
    assert "HTTP 404. Correct it in deployments/brief.yaml" in failed["source"]
    assert "Allow web search" in failed["search"] and "Add credit" in failed["judge"]
    assert "blocked" in failed["message"]


def test_deployments_share_equal_requests_and_one_message(sandbox, claude, telegram):
    sandbox.deployment("twin")

    assert signoff("doctor", "--live").exit_code == 0
    assert len(claude.writer.requests) == len(claude.reader.requests) == len(telegram.sent) == 1


def test_with_no_key_it_still_tries_the_rest(sandbox, telegram):
    del os.environ["ANTHROPIC_API_KEY"]

    assert [*checks()[1]] == ["keys"] and len(telegram.sent) == 1


@pytest.mark.parametrize("name", ["weekly-kpis", "refund-answer"])
def test_it_passes_the_examples_that_have_queries_and_tools(sandbox, name):
    signoff("init")

    assert checks(name)[1] == {}


def test_it_tries_managed_agents_and_each_specialist(sandbox):
    sandbox.deployment(writer={"backend": "managed"}, specialists=[{"task": "Find prices."}])
    assert [*checks()[1]] == ["writer"]

    with ManagedAgentsApi() as hosted:
        os.environ.update(hosted.environment)
        hosted.writer.replies = ["Notes."]

        assert checks()[1] == {} and len(hosted.writer.requests) == 1 and not hosted.sessions


def test_a_judge_that_a_policy_refuses_is_not_said_to_have_misjudged(sandbox, claude):
    policy = "Constraint constraints/vertexai.allowedPartnerModelFeatures violated"
    claude.judge.replies = [error(400, "invalid_request_error", policy)]

    checks = signoff_json("doctor", "--live")["checks"]

    [said] = [check["detail"] for check in checks if check["status"] == "fail"]
    assert said.startswith("Anthropic refused") and "Google Cloud administrator" in said
