import json
from threading import Barrier

import pytest

from signoff.testing.replies import error, prompt_of
from tests.sandbox import MADE_UP, QUOTE, READERS, signoff


def team_writer(sandbox, draft, together=None):
    def reply(request):
        prompt = prompt_of(request)
        if "You research one part" not in prompt:
            return draft
        if together:
            together.wait(timeout=30)
        if "Globex" in prompt:
            return error(400, "invalid_request_error", "prompt is too long")
        return f'MARK-NOTES "{MADE_UP}" {sandbox.pricing}'

    return reply


def test_specialists_work_at_once_and_one_that_fails_is_named(sandbox, claude, telegram):
    acme = {"name": "acme", "task": "Study Acme.", "sources": [{"url": sandbox.pricing}]}
    sandbox.deployment(sources=[], specialists=[acme, {"name": "globex", "task": "Study Globex."}])
    claude.writer.replies = [team_writer(sandbox, sandbox.draft(), Barrier(2))]

    run = sandbox.run().row

    *specialists, lead = map(prompt_of, claude.writer.requests)
    assert run.status == "delivered"
    assert [QUOTE in prompt for prompt in specialists].count(True) == 1
    assert "MARK-NOTES" in lead
    assert "MARK-NOTES" not in json.dumps(claude.judge.requests)
    assert "globex failed" in telegram.text_to(READERS)


def test_a_retry_after_an_outage_consults_the_specialists_again(sandbox, claude, telegram):
    sandbox.deployment(specialists=[{"task": "Study Acme."}])
    claude.writer.replies = [error(401, "authentication_error", "invalid x-api-key")]
    run = sandbox.run()
    claude.writer.replies = [team_writer(sandbox, sandbox.draft())]

    signoff("retry", run.id)

    assert run.row.status == "delivered"
    assert "MARK-NOTES" in prompt_of(claude.writer.requests[-1])
    assert "failed" not in telegram.text_to(READERS)


def test_a_specialists_notes_are_not_evidence(sandbox, claude):
    sandbox.deployment(specialists=[{"task": "Study Acme."}], max_iterations=1)
    claude.writer.replies = [team_writer(sandbox, sandbox.draft(MADE_UP))]

    assert sandbox.run().row.status == "escalated"


def test_one_budget_covers_the_specialists(sandbox, claude):
    sandbox.deployment(specialists=[{"task": "Study Acme."}], budget={"run_usd": 0.01})

    assert (sandbox.run().row.result, claude.replies) == ("budget_reached", [])


def test_a_delivery_starts_its_follower_once_and_can_be_cited(sandbox, claude):
    sandbox.deployment("digest", after="brief", sources=[{"report": "brief"}])
    from_report = sandbox.draft("Acme's Team plan costs $49", url="file:out/brief/latest.md")
    claude.writer.replies = [sandbox.draft(), from_report]

    signoff("resume", sandbox.run().id)

    runs = [(run.deployment, run.status) for run in sandbox.ledger.runs()]
    assert runs == [("digest", "delivered"), ("brief", "delivered")]


def test_readers_learn_that_a_cited_report_had_not_passed(sandbox, claude, telegram):
    sandbox.deployment("digest", sources=[{"report": "brief"}])
    claude.writer.replies = [sandbox.draft(MADE_UP)]
    signoff("approve", sandbox.run().id)
    claude.writer.replies = [sandbox.draft("Team plan costs $49", url="file:out/brief/latest.md")]

    run = sandbox.run("digest")

    assert "did not pass" in run.gathered().text
    assert "Brief (report that did not pass its checks)" in telegram.sent_to(READERS)[-1].text


def test_a_run_that_escalates_starts_no_follower(sandbox, claude):
    sandbox.deployment("digest", after="brief")
    claude.writer.replies = [sandbox.draft(MADE_UP)]

    sandbox.run()

    assert [run.deployment for run in sandbox.ledger.runs()] == ["brief"]


@pytest.mark.parametrize("link", [{"after": "digest"}, {"sources": [{"report": "digest"}]}])
def test_a_cycle_is_refused_on_loading(sandbox, link):
    sandbox.deployment("digest", after="brief")
    sandbox.deployment(**link)

    result = signoff("run", "brief")

    assert result.exit_code == 2
    assert "form a cycle" in result.stderr
