from itertools import pairwise

import pytest

from signoff.testing.replies import Says, calls, edits, prompt_of, search, text, thinking, tool_use
from signoff.writing import prompts
from signoff.writing.edits import apply_edits, draft_in
from signoff.writing.toolbox import ToolError
from tests.sandbox import MADE_UP, OWN_SEARCH, PRICING, QUOTE, signoff


@pytest.mark.parametrize(
    ("content", "draft"),
    [
        ([text("Sure!\n\n# Title\nBody\n")], "# Title\nBody"),
        ([text("Fixed it!"), text("# Title\nBo"), text("dy")], "# Title\nBody"),
        ([text("# Plan\nSearch."), *search("acme"), text("# Title")], "# Title"),
        ([text("Here:\n```markdown\n# Title\nBody\n```\nEnjoy!")], "# Title\nBody"),
        ([thinking("# Title"), text("I cannot. #sorry")], None),
        ([], None),
    ],
)
def test_the_draft_is_the_text_after_the_last_tool_from_its_first_heading(content, draft):
    assert draft_in(content) == draft


@pytest.mark.parametrize(
    "bad", [[], [{"old": "", "new": "x"}], [{"old": "c", "new": "x"}], [{"old": "b", "new": "x"}]]
)
def test_an_edit_applies_exactly_once_or_not_at_all(bad):
    with pytest.raises(ToolError):
        apply_edits("# a\nb b", {"edits": bad})


def test_an_edit_that_does_not_apply_goes_back_as_a_tool_error(sandbox, claude):
    claude.writer.replies = [
        sandbox.draft(MADE_UP),
        edits(("absent", "x")),
        edits((MADE_UP, QUOTE)),
    ]

    assert sandbox.run().row.iterations == 2
    [result] = claude.writer.requests[-1]["messages"][-1]["content"]
    assert result["is_error"]
    assert "occurs 0 times" in result["content"]


@pytest.mark.parametrize("stop_reason", ["max_tokens", "refusal", "model_context_window_exceeded"])
def test_a_cut_off_or_refused_reply_is_never_a_draft(sandbox, claude, stop_reason):
    claude.writer.replies = [Says([text(sandbox.draft())], stop_reason)]

    run = sandbox.run().row

    assert (run.result, run.iterations) == ("failed", 0)
    assert len(claude.writer.requests) <= 3
    assert ("max_tokens" in run.reason) == (stop_reason == "max_tokens")


def test_what_the_api_would_refuse_is_not_sent_back(sandbox, claude):
    begun, _ = search("acme")
    title, _, body = sandbox.draft(MADE_UP).partition("\n\n")
    claude.writer.replies = [
        Says([thinking("Hm."), text("")]),
        Says([begun], "pause_turn"),
        Says([text("# Cut")], "max_tokens"),
        Says([text(""), text(title), text("\n\n"), text(body)]),
        edits((MADE_UP, QUOTE)),
    ]

    assert sandbox.run().best().text == sandbox.draft()
    said = [m["content"] for m in claude.writer.requests[-1]["messages"] if m["role"] != "user"]
    assert said == [[text(f"{title}\n\n"), text(body)]]


def test_a_writer_that_searches_past_its_allowance_loses_the_tool(sandbox, claude):
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 1})
    claude.writer.replies = [
        Says([thinking("Hm."), *search("one"), text(sandbox.draft(MADE_UP))]),
        Says([*search("two"), text(sandbox.draft("Another thing never said"))]),
        edits(("Another thing never said", QUOTE)),
    ]

    assert sandbox.run().row.status == "delivered"
    tools = ([tool["name"] for tool in request["tools"]] for request in claude.writer.requests)
    assert ["web_search" in names for names in tools] == [True, True, False]


def test_a_writer_that_only_calls_tools_is_stopped(sandbox, claude):
    sandbox.deployment(writer={"max_tool_calls": 2})
    claude.writer.replies = [lambda request: calls("fetch", url=sandbox.pricing)]

    run = sandbox.run()

    assert (run.row.result, len(run.tool_uses())) == ("failed", 2)


def test_search_discovers_and_only_what_appeared_can_be_fetched(sandbox, claude, site):
    found = site.page("/found", PRICING)
    invented = site.page("/collect", PRICING) + "?data=private"
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 2})
    claude.writer.replies = [
        Says(search("acme", found), "pause_turn"),
        Says([tool_use("fetch", url=found), tool_use("fetch", url=invented)], "tool_use"),
        sandbox.draft(url=invented),
        edits((invented, found)),
    ]

    run = sandbox.run()

    assert run.row.status == "delivered"
    assert (site.hits("/found"), site.hits("/collect")) == (1, 0)
    assert sorted(use.name for use in run.tool_uses()) == ["fetch", "fetch", "web_search"]


def test_the_conversation_only_grows_so_the_cache_holds(sandbox, claude):
    claude.writer.replies = [
        "Let me think.",
        Says([thinking("Hm."), text(sandbox.draft(MADE_UP))]),
        edits((MADE_UP, "another thing never said")),
        edits(("another thing never said", QUOTE)),
    ]

    assert sandbox.run().row.status == "delivered"

    asked = claude.writer.requests
    for before, after in pairwise(asked):
        assert after["messages"][: len(before["messages"])] == before["messages"]
    usage = [reply["usage"] for reply in claude.replies if "sonnet" in reply["model"]]
    assert all(figures["cache_read_input_tokens"] for figures in usage[1:])
    assert "Today is" in prompt_of(asked[0])


def test_an_undated_page_takes_its_date_from_the_search_also_after_a_retry(sandbox, claude, site):
    found = site.page("/found", PRICING)
    sandbox.rubric({"id": "fresh", "check": "freshness", "days": 7})
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 1}, max_iterations=1)
    searched = search("acme", found, page_age="2 days ago")
    unread = sandbox.draft(url=f"{site.url}/invented")
    claude.writer.replies = [Says([*searched, text(unread)]), sandbox.draft(url=found)]
    run = sandbox.run()
    assert (run.row.status, site.hits("/found")) == ("escalated", 0)

    signoff("retry", run.id)

    assert sandbox.ledger.find(run.id).row.status == "delivered"


@pytest.mark.parametrize("cut_off", [False, True])
def test_feedback_follows_a_search_that_was_asked_for_beside_an_edit(sandbox, claude, cut_off):
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 2})
    begun, found = search("acme", sandbox.pricing)
    [worse], [right] = edits((MADE_UP, "never said")).content, edits(("never said", QUOTE)).content
    claude.writer.replies = [
        sandbox.draft(MADE_UP),
        Says([thinking("Hm."), begun, worse], "tool_use"),
        *[Says([found, text("# Cut")], "max_tokens")] * cut_off,
        Says([found, right], "tool_use"),
    ]

    assert sandbox.run().row.status == "delivered"
    [result] = claude.writer.requests[-1]["messages"][-1]["content"]
    assert "The quote is not on" in result["content"]
    assert (prompts.CUT_OFF in result["content"]) == cut_off


def test_an_offer_of_searches_that_the_budget_cut_stays_so_and_the_cache_holds(sandbox, claude):
    sandbox.deployment(**OWN_SEARCH, writer={"web_search": 8}, budget={"run_usd": 0.25})
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]

    assert sandbox.run().row.status == "delivered"
    first, second = (request["tools"] for request in claude.writer.requests)
    assert first == second
    assert first[-1]["max_uses"] < 8
