import json
import re

from signoff.ledger.tables import ModelCall
from signoff.testing.messages import API_KEY
from signoff.testing.replies import Says, edits, error, fenced_in, prompt_of, text, thinking
from signoff.testing.telegram import TOKEN, refusal
from tests.sandbox import MADE_UP, OWNER, PRICING, QUOTE, READERS, signoff


def test_a_draft_that_passes_at_once_is_delivered(sandbox, telegram):
    run = sandbox.run().row

    assert (run.status, run.result, run.iterations) == ("delivered", "satisfied", 1)
    assert run.cost_usd > 0
    assert "Acme's Team plan costs $49 per seat" in telegram.text_to(READERS)
    assert telegram.sent_to(OWNER) == []


def test_an_edit_mends_a_made_up_quote(sandbox, claude, telegram):
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]

    run = sandbox.run()

    assert (run.row.status, run.row.iterations) == ("delivered", 2)
    assert run.best().text == sandbox.draft()
    assert "Citations 1/1 verified" in telegram.text_to(READERS)


def test_an_unchanged_draft_stalls(sandbox, claude, telegram):
    claude.writer.replies = [sandbox.draft(MADE_UP)]

    run = sandbox.run().row

    assert (run.status, run.result) == ("escalated", "stalled")
    assert telegram.sent_to(READERS) == []
    assert "citations" in telegram.text_to(OWNER)


def test_the_cap_ends_the_loop_and_the_last_round_is_announced(sandbox, claude, telegram):
    sandbox.deployment(max_iterations=2)
    claude.writer.replies = [sandbox.draft(MADE_UP), edits(("everyone", "all teams"))]

    result = signoff("run", "brief", "--json")

    assert result.exit_code == 1
    assert json.loads(result.stdout)["result"] == "max_iterations_reached"
    feedback = prompt_of(claude.writer.requests[-1])
    assert "Criteria 4/5. Citations 0/1 verified." in feedback
    assert "last round" in feedback
    assert "citations" in telegram.text_to(OWNER)
    assert telegram.sent_to(READERS) == []


def test_after_a_worse_revision_the_writer_goes_on_from_the_best_draft(sandbox, claude):
    first = sandbox.draft(MADE_UP)
    worse = sandbox.draft(MADE_UP, claim="Worse [7] and worse [8]")
    claude.writer.replies = [first, worse, edits((MADE_UP, QUOTE))]

    run = sandbox.run()

    assert fenced_in(claude.writer.requests[-1], "draft") == [first]
    assert run.best().text == sandbox.draft()


def test_an_escalation_carries_the_best_draft_not_the_last(sandbox, claude, telegram):
    sandbox.deployment(max_iterations=2)
    claude.writer.replies = [sandbox.draft(MADE_UP), sandbox.draft(MADE_UP, claim="Worse [7]")]

    sandbox.run()

    attached = [sent.document for sent in telegram.sent_to(OWNER) if sent.document]
    assert attached[0].decode().strip() == sandbox.draft(MADE_UP)


def test_a_grader_that_is_down_fails_closed_and_costs_no_revision(sandbox, claude, telegram):
    claude.judge.replies = [error(529, "overloaded_error", "Overloaded")]

    run = sandbox.run().row

    assert (run.status, run.result, run.outage) == ("escalated", "failed", True)
    assert len(claude.writer.requests) == 1
    assert telegram.sent_to(READERS) == []
    assert "priced" in telegram.text_to(OWNER)


def test_a_report_that_telegram_refuses_is_kept_and_not_called_delivered(sandbox, telegram):
    telegram.refusing[READERS] = refusal(403, "Forbidden: bot was kicked from the group chat")

    run = sandbox.run()

    assert (run.row.status, run.row.result) == ("undelivered", "satisfied")
    assert run.best().text == sandbox.draft()


def test_the_grader_never_sees_instructions_thinking_asides_or_old_drafts(sandbox, claude):
    sandbox.deployment(writer={"instructions": "MARK-INSTRUCTIONS"})
    old = sandbox.draft(MADE_UP, claim="MARK-OLD costs $49")
    claude.writer.replies = [
        Says([thinking("MARK-THINKING"), text(f"MARK-ASIDE\n\n{old}")]),
        Says([thinking("MARK-THINKING"), text(f"MARK-ASIDE Fixed it!\n{sandbox.draft()}")]),
    ]

    run = sandbox.run()

    assert run.best().text == sandbox.draft()
    calls = run.rows(ModelCall, ModelCall.step == "grade-1")
    requests = [json.dumps(request) for request in claude.judge.requests]
    first, last = "".join(requests[: len(calls)]), "".join(requests[len(calls) :])
    assert set(re.findall(r"MARK-\w+", first)) == {"MARK-OLD"}
    assert last
    assert "MARK-" not in last


def test_no_model_is_called_when_every_source_fails(sandbox, claude, site, telegram):
    sandbox.deployment(sources=[{"url": f"{site.url}/gone"}])

    run = sandbox.run().row

    assert (run.status, run.cost_usd, claude.replies) == ("escalated", 0, [])
    assert "/gone" in telegram.text_to(OWNER)


def test_a_failed_source_is_named_to_the_writer_and_the_readers(sandbox, claude, site, telegram):
    sandbox.deployment(sources=[{"url": sandbox.pricing}, {"url": f"{site.url}/gone"}])

    assert sandbox.run().row.status == "delivered"
    assert "/gone" in prompt_of(claude.writer.requests[0])
    assert "/gone" in telegram.text_to(READERS)


def test_a_dry_run_sends_and_saves_nothing(sandbox, telegram):
    run = sandbox.run("brief", "--dry-run").row

    assert (run.result, telegram.sent) == ("satisfied", [])
    assert not (sandbox.root / "out").exists()
    assert sandbox.ledger.delivered("brief", 1) == []


def test_reaching_the_budget_escalates_with_the_best_draft_so_far(sandbox, claude, telegram):
    price = {"input": 0, "output": 1000}
    sandbox.deployment(writer={"max_tokens": 1000, "price": price}, budget={"run_usd": 1.02})
    claude.writer.replies = [sandbox.draft(MADE_UP)]

    run = sandbox.run().row

    assert (run.result, run.iterations, len(claude.writer.requests)) == ("budget_reached", 1, 1)
    assert "run_usd" in telegram.text_to(OWNER)
    assert any(sent.document for sent in telegram.sent_to(OWNER))


def test_a_model_that_hangs_meets_the_time_limit(sandbox, claude):
    sandbox.deployment(budget={"run_minutes": 0.02})
    claude.writer.replies = [Says([text(sandbox.draft())], delay=60)]

    assert sandbox.run().row.result == "timed_out"


def test_secrets_reach_no_prompt_row_or_message(sandbox, claude, site, telegram):
    leaky = f"{PRICING}<p>Debug: {API_KEY} and {TOKEN}</p>"
    site.page("/pricing", leaky, "Acme pricing")
    claude.writer.replies = [sandbox.draft(claim=f"It costs $49, says {API_KEY}")]

    result = signoff("run", "brief")

    stored = b"".join(file.read_bytes() for file in (sandbox.root / ".signoff").glob("ledger.db*"))
    seen = [result.output, stored.decode("latin-1"), telegram.text_to(READERS)]
    seen += map(json.dumps, claude.writer.requests + claude.judge.requests)
    assert result.exit_code == 0
    assert [text for text in seen if API_KEY in text or TOKEN in text] == []
