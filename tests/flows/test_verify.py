"""The fact checks are on by default, whatever the rubric lists."""

import pytest

from signoff.testing.judge import judge
from signoff.testing.replies import prompt_of
from tests.sandbox import PRICED, signoff, signoff_json

FACT_CHECKS = ["citations", "figures", "names", "support"]


def criteria_of(run):
    return [finding.id for finding in run.best().verdict.findings]


def test_a_deployment_needs_no_rubric(sandbox, claude, telegram):
    sandbox.deployment(rubric=None)

    run = sandbox.run()

    assert (run.row.status, criteria_of(run)) == ("delivered", FACT_CHECKS)
    assert "support (required): Every fact" in prompt_of(claude.writer.requests[0])
    assert "Sentences: 1 backed." in run.best().verdict.summary
    assert signoff_json("regrade", run.id)["result"] == "satisfied"


def test_uncited_news_is_stopped_though_the_rubric_and_the_judge_let_it_by(sandbox, claude):
    sandbox.rubric(PRICED)
    sandbox.deployment(max_iterations=1)
    invented = "It was acquired by Borealis in December.\n\n## Sources"
    claude.writer.replies = [sandbox.draft().replace("## Sources", invented)]

    run = sandbox.run()

    assert run.row.status == "escalated"
    assert run.best().verdict.shortfalls[0].gaps[0].startswith("Line 5")


@pytest.mark.parametrize(
    ("keys", "listed", "expected"),
    [
        ({"verify": False}, [PRICED], ["priced"]),
        ({}, [{"id": "true", "check": "support", "weight": 1}], ["true", *FACT_CHECKS[:3]]),
        ({}, [PRICED | {"id": "names"}], ["names", *FACT_CHECKS[:2], "verify-names", "support"]),
        (
            {"rubric": None, "categories": {"a": {"criteria": [PRICED]}}},
            [],
            ["priced", *FACT_CHECKS],
        ),
    ],
    ids=["off", "listed already", "id taken", "category"],
)
def test_which_checks_are_added(sandbox, keys, listed, expected):
    sandbox.rubric(*listed)
    sandbox.deployment(**keys)

    assert criteria_of(sandbox.run()) == expected


@pytest.mark.parametrize(
    ("keys", "expected"), [({}, ["priced"]), ({"rubric": None}, FACT_CHECKS[1:])]
)
def test_a_run_that_reads_nothing_needs_no_citation(sandbox, claude, keys, expected):
    sandbox.rubric(PRICED)
    sandbox.deployment(sources=[], **keys)
    claude.writer.replies = ["# A thought\n\nCharge what it is worth."]

    run = sandbox.run()

    assert (run.row.status, criteria_of(run)) == ("delivered", expected)


def test_a_deployment_that_would_check_nothing_is_refused(sandbox):
    sandbox.deployment(rubric=None, verify=False)

    result = signoff("run", "brief")

    assert (result.exit_code, "nothing would be checked" in result.stderr) == (2, True)


def test_grade_runs_the_same_checks_and_lists_the_sentences(sandbox, claude, monkeypatch):
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", "127.0.0.1")
    claude.judge.replies = [judge(lambda id, sentence: "best" in sentence)]
    draft = sandbox.write("draft.md", sandbox.draft().replace("brief", "is the best of them all"))

    graded = signoff_json("grade", draft, "--task", "Write on Acme.")

    assert [criterion["id"] for criterion in graded["criteria"]] == FACT_CHECKS
    assert [(s["line"], s["standing"]) for s in graded["sentences"]] == [
        (1, "unbacked"),
        (3, "backed"),
        (5, "opinion"),
    ]
    assert graded["sentences"][1]["evidence"] == ["The Team plan costs $49 per seat each month."]


@pytest.mark.parametrize(("price", "exit_code"), [("$49", 3), ("$94", 1)])
def test_grade_with_no_key_runs_what_code_can(sandbox, monkeypatch, price, exit_code):
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", "127.0.0.1")
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    draft = sandbox.write("draft.md", sandbox.draft(claim=f"The Team plan costs {price} per seat"))

    result = signoff("grade", draft, "--task", "Write on Acme.")

    assert (result.exit_code, "0 backed" in result.stdout) == (exit_code, True)


def test_a_rubric_of_form_alone_fetches_nothing_and_claims_nothing(sandbox, site, monkeypatch):
    monkeypatch.setenv("SIGNOFF_ALLOW_HOSTS", "127.0.0.1")
    sandbox.rubric({"id": "c", "check": "cited"}, {"id": "l", "check": "length", "max_words": 99})

    result = signoff(
        "grade", sandbox.write("d.md", sandbox.draft()), "--rubric", "rubrics/brief.yaml"
    )

    assert result.stdout.endswith("Criteria 2/2. Result: satisfied.\n")
    assert site.hits("/pricing") == 0


def test_a_rubric_can_ask_for_the_fact_checks_outside_a_run(sandbox):
    sandbox.rubric(PRICED, verify=True)

    shown = signoff_json("rubric", "show", "rubrics/brief.yaml")

    assert [criterion["id"] for criterion in shown["criteria"]] == ["priced", *FACT_CHECKS]
