from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from signoff.core.errors import UserError
from signoff.delivery.decisions import decide
from signoff.delivery.message import Action
from signoff.testing.replies import edits, prompt_of
from signoff.testing.telegram import refusal
from tests.sandbox import MADE_UP, OWNER, PRICING, QUOTE, READERS, signoff, signoff_json


@pytest.fixture
def escalated(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    return sandbox.run()


def test_approve_sends_once_and_tells_readers_of_the_overruling(sandbox, telegram, escalated):
    assert signoff_json("approve", escalated.id)["status"] == "delivered"
    again = signoff("approve", escalated.id)

    [report] = telegram.sent_to(READERS)
    assert report.text.startswith("Overruled: this report did not pass")
    assert "It missed 1 of" in report.text
    assert "Overruled" in (sandbox.root / "out/brief/latest.md").read_text()
    assert again.exit_code == 2 and "is delivered" in again.stderr


def test_retry_guides_the_writer_and_not_the_grader(claude, telegram, escalated):
    result = signoff_json("retry", escalated.id, "--note", "Quote the pricing page.")

    assert (result["status"], result["iterations"]) == ("delivered", 2)
    assert "Quote the pricing page." in prompt_of(claude.writer.requests[-1])
    assert "Quote the pricing page." not in str(claude.judge.requests)
    assert "Overruled" not in telegram.text_to(READERS)


def test_a_pruned_run_cannot_be_retried(escalated):
    signoff("prune", "--days", 0)

    result = signoff("retry", escalated.id)

    assert result.exit_code == 2 and "pruned" in result.stderr
    assert escalated.row.status == "escalated"


def test_of_many_decisions_at_once_one_counts(escalated):
    def attempt(action):
        with suppress(UserError):
            return decide(escalated, action, "Owner", turn="1")

    with ThreadPoolExecutor(9) as pool:
        decided = pool.map(attempt, [Action.APPROVE, Action.RETRY, Action.REJECT] * 3)

    assert len(list(filter(None, decided))) == 1


def test_a_run_whose_sources_all_failed_reads_them_again_on_retry(sandbox, site):
    sandbox.deployment(sources=[{"url": f"{site.url}/late"}])
    run = sandbox.run()
    assert "no draft to send" in signoff("approve", run.id).stderr

    sandbox.claude.writer.replies = [sandbox.draft(url=site.page("/late", PRICING, "Acme pricing"))]

    assert signoff_json("retry", run.id)["status"] == "delivered"
    assert "Could not read" not in sandbox.telegram.text_to(READERS)


def test_a_held_report_follows_a_corrected_owner_and_can_be_rejected(sandbox, telegram):
    sandbox.deployment(approval="required", escalate=[{"telegram": "404"}])
    telegram.refusing["404"] = refusal(400, "Bad Request: chat not found")
    run = sandbox.run()
    sandbox.deployment(approval="required")

    assert signoff_json("resume", run.id)["status"] == "held"
    assert signoff_json("reject", run.id)["status"] == "rejected"

    assert "held for your approval" in telegram.text_to(OWNER)
    assert signoff("approve", run.id).exit_code == 2
    assert telegram.sent_to(READERS) == []
