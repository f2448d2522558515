import pytest

from signoff.testing.replies import calls, prompt_of
from signoff.testing.server import Response
from signoff.testing.site import Site
from signoff.writing.guardrails import Guardrails, Subject
from tests.studio import OWNER, PRICING, READERS, signoff, signoff_json


@pytest.fixture
def elsewhere(studio, monkeypatch):
    """A second site, which the task mentions and the deployment does not watch."""
    with Site() as other:
        other.page("/news", PRICING)
        monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", other.host)
        studio.task = f"Write a brief. See {other.url}/news and {studio.site.url}/out"
        studio.claude.writer.replies = [calls("fetch", url=f"{other.url}/news"), studio.draft()]
        yield other


@pytest.mark.parametrize(
    ("rules", "subject", "ruling"),
    [
        ({}, "tool:anything", "allow"),
        ({"allow": ["search_*"]}, "tool:search_orders", "allow"),
        ({"allow": ["search_*"]}, "tool:refund", "deny"),
        ({"allow": ["search_*"]}, "host:example.com", "allow"),
        ({"allow": ["*"], "ask": ["refund"]}, "tool:refund", "ask"),
        ({"ask": ["refund"], "deny": ["tool:refund"]}, "tool:refund", "deny"),
        ({"deny": ["Example.com"]}, "host:www.example.com:8443", "deny"),
        ({"allow": ["example.com"]}, "host:notexample.com", "deny"),
        ({"allow": ["host:example.com:81"]}, "host:example.com:82", "deny"),
        ({"allow": ["command:git *"]}, "command:git status", "allow"),
        ({"allow": ["command:git *"]}, "command:git status; rm -r .", "deny"),
        ({"deny": ["command:rm *"]}, "command:ls && rm -r .", "deny"),
    ],
)
def test_rules(rules, subject, ruling):
    assert Guardrails(**rules).rule_on(Subject.of_rule(subject)) == ruling


def test_a_denied_host_is_not_reached_by_fetch_redirect_or_citation(studio, claude, elsewhere):
    news = f"{elsewhere.url}/news"
    out = studio.site.route("/out", Response(status=302, headers={"Location": news}))
    studio.deployment(task=studio.task, guardrails={"deny": [elsewhere.host]}, max_iterations=1)
    claude.writer.replies = [
        calls("fetch", url=news),
        calls("fetch", url=out),
        studio.draft(url=news),
    ]

    assert studio.run().row.status == "escalated"
    assert elsewhere.requests == []
    assert prompt_of(claude.writer.requests[-1]).count("guardrails deny") == 2


@pytest.mark.parametrize(("decision", "fetches"), [("approve", 1), ("reject", 0)])
def test_ask_waits_for_the_owner_and_then_goes_on(studio, elsewhere, decision, fetches):
    studio.deployment(task=studio.task, guardrails={"ask": ["fetch"]})

    run = studio.run()

    assert (run.row.status, elsewhere.requests) == ("waiting", [])
    assert "/news" in studio.telegram.text_to(OWNER)

    assert signoff(decision, run.id).exit_code == 0

    assert (run.row.status, elsewhere.hits("/news")) == ("delivered", fetches)
    assert len(studio.claude.writer.requests) == 2
    assert studio.telegram.sent_to(READERS)


def test_the_rules_from_passing_runs_can_be_pasted(studio, claude, elsewhere):
    studio.deployment(task=studio.task)
    studio.run()
    file = studio.root / "deployments/brief.yaml"
    file.write_text(file.read_text() + signoff("guardrails", "brief").stdout)
    claude.writer.replies = [calls("calculate", expression="1+1"), studio.draft()]

    [use] = studio.run().tool_uses()

    allowed = signoff_json("guardrails", "brief")["guardrails"]["allow"]
    assert allowed == ["tool:fetch", f"host:{elsewhere.host}"]
    assert use.failed
    assert "guardrails deny tool:calculate" in use.output
