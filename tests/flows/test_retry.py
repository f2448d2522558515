"""An escalation's advice works when it is followed."""

from unittest.mock import patch

import pytest

from signoff.core.errors import Outage
from signoff.delivery.wording import report
from signoff.testing.replies import edits, error, prompt_of
from signoff.testing.server import Response
from tests.sandbox import CITATIONS, MADE_UP, OWNER, PRICING, QUOTE, signoff, signoff_json

TOO_SHORT = {"id": "long", "check": "length", "min_words": 500}


def took_up(run):
    return signoff_json("show", run.id)["rounds"][-1]["took_up"]


@pytest.fixture
def escalated(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    return sandbox.run()


def test_a_reworded_rubric_is_used_and_costs_no_draft(sandbox, claude):
    sandbox.rubric(CITATIONS, TOO_SHORT)
    sandbox.deployment(max_iterations=1)
    run = sandbox.run()
    sandbox.rubric(CITATIONS)

    assert signoff_json("retry", run.id)["status"] == "delivered"

    assert (len(claude.writer.requests), took_up(run)) == (1, ["rubric"])
    assert "took up changes to the rubric" in signoff("show", run.id).stdout


def test_new_instructions_and_sources_reach_the_writer(sandbox, site, claude, escalated):
    news = site.page("/news", "<h1>News</h1><p>Acme has opened an office in Lisbon.</p>")
    sources = [{"url": sandbox.pricing}, {"url": news}]
    sandbox.deployment(sources=sources, writer={"instructions": "Quote exactly."})

    assert signoff_json("retry", escalated.id)["status"] == "delivered"

    asked = prompt_of(claude.writer.requests[-1])
    assert "Quote exactly." in asked and "office in Lisbon" in asked and MADE_UP in asked
    assert took_up(escalated) == ["instructions", "sources"]


def test_a_source_that_has_left_the_file_leaves_the_run(sandbox, claude):
    sandbox.write("secret.md", "Our margin is thin.")
    sandbox.deployment(sources=[{"url": sandbox.pricing}, {"file": "secret.md"}], max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP), sandbox.draft()]
    run = sandbox.run()
    sandbox.deployment()

    signoff("retry", run.id)

    assert "margin" not in prompt_of(claude.writer.requests[-1])
    assert [snapshot.address for snapshot in run.snapshots()] == [sandbox.pricing]


def test_a_source_that_fails_on_retry_keeps_its_reading(site, escalated):
    site.route("/pricing", Response(status=404))

    assert signoff_json("retry", escalated.id)["status"] == "delivered"
    assert took_up(escalated) == []


def test_after_a_judge_outage_the_draft_is_graded_again_and_not_revised(sandbox, claude):
    sound, claude.judge.replies = (
        claude.judge.replies,
        [error(529, "overloaded_error", "Overloaded")],
    )
    run = sandbox.run()
    assert signoff_json("retry", run.id)["status"] == "escalated"
    claude.judge.replies = sound

    ended = signoff_json("retry", run.id)

    assert (ended["status"], ended["iterations"]) == ("delivered", 1)
    assert len(claude.writer.requests) == 1 and not run.row.outage


def test_a_cited_page_that_was_down_is_fetched_again(sandbox, site, claude):
    url = site.route("/plans", Response(status=503))
    sandbox.deployment(task=f"Brief us on Acme. See {url}", max_iterations=1)
    claude.writer.replies = [sandbox.draft(url=url)]
    run = sandbox.run()
    assert run.row.status == "escalated"
    site.page("/plans", PRICING, "Acme pricing")

    assert signoff_json("retry", run.id)["status"] == "delivered"
    assert len(claude.writer.requests) == 1


def test_a_revision_that_a_note_asked_for_is_mended_and_not_dropped(sandbox, claude):
    sandbox.deployment(approval="required")
    spoil = edits(("# Acme brief", "# Pricing"), (f'"{QUOTE}"', f'"{MADE_UP}"'))
    claude.writer.replies = [sandbox.draft(), spoil, edits((MADE_UP, QUOTE))]
    run = sandbox.run()

    signoff("retry", run.id, "--note", "Change the title.")

    told = claude.writer.requests[-1]["messages"][-1]["content"][-1]["text"]
    assert "citations" in told and "Change the title." in told and "Go on from" not in told
    assert (run.row.status, run.best().number) == ("held", 3)
    assert run.best().text.startswith("# Pricing")


def test_the_writer_learns_why_a_revision_was_worse(sandbox, claude):
    sandbox.rubric(CITATIONS, {"id": "calm", "check": "banned_phrases", "phrases": ["amazing"]})
    worse = edits(("# Acme brief", "# Acme amazing brief"))
    claude.writer.replies = [sandbox.draft(MADE_UP), worse, edits((MADE_UP, QUOTE))]

    assert sandbox.run().row.status == "delivered"

    told = claude.writer.requests[-1]["messages"][-1]["content"][-1]["text"]
    assert "Draft 2 was worse" in told and "calm:" in told


def test_a_writer_that_cannot_mend_a_gap_ends_the_loop_and_is_heard(sandbox, claude, telegram):
    claude.writer.replies = [sandbox.draft(MADE_UP), "No source says that the plan is free."]

    run = sandbox.run()

    assert (run.row.result, len(claude.writer.requests)) == ("stalled", 2)
    assert "No source says that the plan is free." in telegram.text_to(OWNER)


def test_a_new_rubric_is_used_although_its_own_round_never_graded(sandbox, claude):
    sandbox.rubric(CITATIONS, TOO_SHORT)
    sandbox.deployment(max_iterations=1)
    run = sandbox.run()
    sandbox.rubric(CITATIONS)
    with patch("signoff.flows.loop.gather", side_effect=Outage("No source could be read.")):
        assert signoff_json("retry", run.id)["status"] == "escalated"

    assert signoff_json("retry", run.id)["status"] == "delivered"
    assert len(claude.writer.requests) == 1


def test_a_note_outlives_a_round_that_never_reached_the_writer(sandbox, claude):
    sound, claude.judge.replies = claude.judge.replies, [error(400, "invalid_request_error", "No")]
    claude.writer.replies = [sandbox.draft(), edits(("# Acme brief", "# Pricing"))]
    run = sandbox.run()
    assert signoff_json("retry", run.id, "--note", "Change the title.")["status"] == "escalated"
    claude.judge.replies = sound

    assert signoff_json("retry", run.id)["status"] == "delivered"

    assert "Change the title." in claude.writer.requests[-1]["messages"][-1]["content"][-1]["text"]
    assert run.best().text.startswith("# Pricing")


def test_sending_anyway_after_a_retry_that_was_never_graded_claims_no_pass(sandbox, telegram):
    sandbox.deployment(approval="required")
    run = sandbox.run()
    sandbox.rubric(CITATIONS, TOO_SHORT)
    with patch("signoff.flows.loop.grade", side_effect=Outage("The judge is down.")):
        assert signoff_json("retry", run.id)["status"] == "escalated"

    assert "overruled" in signoff("approve", run.id).output

    sent = (sandbox.root / "out/brief/latest.md").read_text()
    assert "Overruled" in sent and "could not be graded" in sent
    assert report(run).report.stamp == ""
