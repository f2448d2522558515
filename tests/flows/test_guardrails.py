import pytest

from signoff.testing.replies import calls, prompt_of
from signoff.testing.server import Response
from signoff.testing.site import Site
from signoff.writing.guardrails import Guardrails, Subject
from tests.sandbox import OWNER, PRICING, READERS, signoff, signoff_json


@pytest.fixture
def elsewhere(sandbox, monkeypatch):
    """A second site, which the task mentions and the deployment does not watch."""
    with Site() as other:
        other.page("/news", PRICING, "Acme pricing")
        monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", other.host)
        sandbox.task = f"Write a brief. See {other.url}/news and {sandbox.site.url}/out"
        sandbox.claude.writer.replies = [calls("fetch", url=f"{other.url}/news"), sandbox.draft()]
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
        ({"deny": ["rm -r *"]}, "command:rm -r .", "deny"),
        ({"allow": ["command:ls ?"]}, "command:ls /", "deny"),
        ({"deny": ["Tool: refund"]}, "tool:refund", "deny"),
        ({"deny": [{"host": "example.com"}]}, "host:example.com", "deny"),
        ({"deny": ["https://example.com/"]}, "host:example.com", "deny"),
        ({"deny": ["example.com."]}, "host:example.com", "deny"),
        ({"deny": ["example.com:443"]}, "host:example.com", "deny"),
        ({"deny": ["bücher.example"]}, "host:xn--bcher-kva.example", "deny"),
        ({"deny": ["localhost"]}, "host:localhost:8000", "deny"),
        ({"deny": ["[2001:db8::1]"]}, "host:[2001:db8::1]:8000", "deny"),
    ],
)
def test_rules(rules, subject, ruling):
    assert Guardrails(**rules).rule_on(Subject.of_rule(subject)) == ruling


@pytest.mark.parametrize("rule", ["", "host:", "hosts:a.com", "cmd:rm *", "https://a.com/admin"])
def test_a_rule_that_could_never_match_is_a_mistake(sandbox, rule):
    sandbox.deployment(guardrails={"deny": [rule]})

    result = signoff("run", "brief")

    assert result.exit_code == 2
    assert "names no tool, host or command" in result.stderr


def test_a_denied_host_is_not_reached_by_fetch_redirect_or_citation(sandbox, claude, elsewhere):
    news = f"{elsewhere.url}/news"
    out = sandbox.site.route("/out", Response(status=302, headers={"Location": news}))
    sandbox.deployment(task=sandbox.task, guardrails={"deny": [elsewhere.host]}, max_iterations=1)
    claude.writer.replies = [
        calls("fetch", url=news),
        calls("fetch", url=out),
        sandbox.draft(url=news),
    ]

    assert sandbox.run().row.status == "escalated"
    assert elsewhere.requests == []
    assert prompt_of(claude.writer.requests[-1]).count("guardrails deny") == 2


@pytest.mark.parametrize(("decision", "fetches"), [("approve", 1), ("reject", 0)])
def test_ask_waits_for_the_owner_and_then_goes_on(sandbox, elsewhere, decision, fetches):
    sandbox.deployment(task=sandbox.task, guardrails={"ask": ["fetch"]})

    run = sandbox.run()

    assert (run.row.status, elsewhere.requests) == ("waiting", [])
    assert "/news" in sandbox.telegram.text_to(OWNER)

    assert signoff(decision, run.id).exit_code == 0

    assert (run.row.status, elsewhere.hits("/news")) == ("delivered", fetches)
    assert len(sandbox.claude.writer.requests) == 2
    assert sandbox.telegram.sent_to(READERS)


@pytest.mark.parametrize(
    ("way", "decision", "status"),
    [
        ("redirect", "approve", "delivered"),
        ("citation", "approve", "delivered"),
        ("citation", "reject", "escalated"),
    ],
)
def test_a_host_that_no_call_names_is_asked_about_too(sandbox, elsewhere, way, decision, status):
    news = f"{elsewhere.url}/news"
    out = sandbox.site.route("/out", Response(status=302, headers={"Location": news}))
    sandbox.deployment(task=sandbox.task, guardrails={"ask": [elsewhere.host]}, max_iterations=1)
    redirected = [calls("fetch", url=out), sandbox.draft(url=out)]
    sandbox.claude.writer.replies = redirected if way == "redirect" else [sandbox.draft(url=news)]

    run = sandbox.run()

    assert (run.row.status, elsewhere.requests) == ("waiting", [])

    signoff(decision, run.id)

    assert (run.row.status, bool(elsewhere.requests)) == (status, decision == "approve")


def test_pasted_rules_allow_what_passed_redirects_included_and_no_more(sandbox, claude, elsewhere):
    out = sandbox.site.route(
        "/out", Response(status=302, headers={"Location": f"{elsewhere.url}/news"})
    )
    sandbox.deployment(task=sandbox.task)
    script = [calls("fetch", url=out), sandbox.draft(url=out)]
    claude.writer.replies = list(script)
    sandbox.run()
    file = sandbox.root / "deployments/brief.yaml"
    file.write_text(file.read_text() + signoff("guardrails", "brief").stdout)
    claude.writer.replies = [calls("calculate", expression="1+1"), *script]

    run = sandbox.run()

    hosts = sorted(f"host:{site.host}" for site in (sandbox.site, elsewhere))
    assert signoff_json("guardrails", "brief")["guardrails"]["allow"] == ["tool:fetch", *hosts]
    assert run.row.status == "delivered"
    assert "guardrails deny tool:calculate" in run.tool_uses()[0].output


@pytest.mark.parametrize(
    "rule", ["tool:crm_send_refnd", "tool:CRM_Send_Refund", "tool:send_refund"]
)
def test_a_rule_that_just_misses_a_tool_stops_the_run_before_it_can_be_called(
    sandbox, claude, rule
):
    sandbox.write("pay.py", 'def crm_send_refund() -> str:\n    """Pay."""\n    return "Paid."\n')
    tools = [{"python": "pay.py:crm_send_refund"}]
    sandbox.deployment(writer={"tools": tools}, guardrails={"ask": [rule]})
    claude.writer.replies = [calls("crm_send_refund"), sandbox.draft()]

    run = sandbox.run()

    assert (run.row.status, run.tool_uses()) == ("escalated", [])
    assert 'mean "tool:crm_send_refund"' in run.row.reason


@pytest.mark.parametrize(
    "deny", [["drop_tables"], ["web_search"], ["list_order"], ["list_*", "list_ordres"]]
)
def test_a_rule_may_name_a_tool_that_is_not_there(deny):
    tools = ["list_order", "list_orders", "crm_web_search"]

    assert not Guardrails(deny=deny).near_miss(tools, tools)
