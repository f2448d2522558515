import json
from threading import Barrier

import pytest

from signoff.testing.replies import error, prompt_of
from tests.studio import MADE_UP, QUOTE, READERS, signoff


def team_writer(studio, draft, together=None):
    def reply(request):
        prompt = prompt_of(request)
        if "You research one part" not in prompt:
            return draft
        if together:
            together.wait(timeout=30)
        if "Globex" in prompt:
            return error(400, "invalid_request_error", "prompt is too long")
        return f'MARK-NOTES "{MADE_UP}" {studio.pricing}'

    return reply


def test_specialists_work_at_once_and_one_that_fails_is_named(studio, claude, telegram):
    acme = {"name": "acme", "task": "Study Acme.", "sources": [{"url": studio.pricing}]}
    studio.deployment(sources=[], specialists=[acme, {"name": "globex", "task": "Study Globex."}])
    claude.writer.replies = [team_writer(studio, studio.draft(), Barrier(2))]

    run = studio.run().row

    *specialists, lead = map(prompt_of, claude.writer.requests)
    assert run.status == "delivered"
    assert [QUOTE in prompt for prompt in specialists].count(True) == 1
    assert "MARK-NOTES" in lead
    assert "MARK-NOTES" not in json.dumps(claude.judge.requests)
    assert "globex failed" in telegram.text_to(READERS)


def test_a_retry_after_an_outage_consults_the_specialists_again(studio, claude, telegram):
    studio.deployment(specialists=[{"task": "Study Acme."}])
    claude.writer.replies = [error(401, "authentication_error", "invalid x-api-key")]
    run = studio.run()
    claude.writer.replies = [team_writer(studio, studio.draft())]

    signoff("retry", run.id)

    assert run.row.status == "delivered"
    assert "MARK-NOTES" in prompt_of(claude.writer.requests[-1])
    assert "failed" not in telegram.text_to(READERS)


def test_a_specialists_notes_are_not_evidence(studio, claude):
    studio.deployment(specialists=[{"task": "Study Acme."}], max_iterations=1)
    claude.writer.replies = [team_writer(studio, studio.draft(MADE_UP))]

    assert studio.run().row.status == "escalated"


def test_one_budget_covers_the_specialists(studio, claude):
    studio.deployment(specialists=[{"task": "Study Acme."}], budget={"run_usd": 0.01})

    assert (studio.run().row.result, claude.replies) == ("budget_reached", [])


def test_a_delivery_starts_its_follower_once_and_can_be_cited(studio, claude):
    studio.deployment("digest", after="brief", sources=[{"report": "brief"}])
    from_report = studio.draft("Acme's Team plan costs $49", url="file:out/brief/latest.md")
    claude.writer.replies = [studio.draft(), from_report]

    signoff("resume", studio.run().id)

    runs = [(run.deployment, run.status) for run in studio.ledger.runs()]
    assert runs == [("digest", "delivered"), ("brief", "delivered")]


def test_a_run_that_escalates_starts_no_follower(studio, claude):
    studio.deployment("digest", after="brief")
    claude.writer.replies = [studio.draft(MADE_UP)]

    studio.run()

    assert [run.deployment for run in studio.ledger.runs()] == ["brief"]


@pytest.mark.parametrize("link", [{"after": "digest"}, {"sources": [{"report": "digest"}]}])
def test_a_cycle_is_refused_on_loading(studio, link):
    studio.deployment("digest", after="brief")
    studio.deployment(**link)

    result = signoff("run", "brief")

    assert result.exit_code == 2
    assert "form a cycle" in result.stderr
