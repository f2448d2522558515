import json
from pathlib import Path

import pytest

from signoff.core.clock import now
from signoff.grading.rubric import Rubric
from signoff.ledger.pruning import prune
from signoff.testing.replies import error, prompt_of
from signoff.workspace.category import Category, choose
from signoff.workspace.rubric_file import RubricFile
from tests.sandbox import CITATIONS, MADE_UP, PRICED, PRICING, signoff, signoff_json

NO_TEAM = {"id": "no-team", "check": "banned_phrases", "phrases": ["Team plan"]}
REPOSITORY = Path(__file__).parents[2]


def test_a_regrade_supersedes_on_stored_evidence_and_keeps_both(sandbox, site, claude, telegram):
    def card():
        return signoff_json("scorecard")["deployments"][0]

    run = sandbox.run()
    sent = len(telegram.sent)
    site.requests.clear()
    sandbox.rubric(CITATIONS, PRICED, NO_TEAM)
    assert card()["totals"]["successes"] == 1

    result = signoff("regrade", run.id, "--json")

    statuses = [criterion["status"] for criterion in json.loads(result.stdout)["criteria"]]
    assert (result.exit_code, statuses) == (1, ["pass", "pass", "fail", *["pass"] * 3])
    assert (site.requests, len(telegram.sent), run.row.status) == ([], sent, "delivered")
    assert [verdict.result for _, verdict in run.verdicts()] == ["satisfied", "needs_revision"]
    assert (card()["totals"]["successes"], card()["failing"][0]["id"]) == (0, "no-team")

    assert signoff_json("export")[0]["verdict"] == "needs_revision"

    sandbox.rubric(PRICED)
    claude.judge.replies = [error(529, "overloaded_error", "Overloaded")]
    assert signoff("regrade", run.id).exit_code == 3
    assert len(run.verdicts()) == 2

    prune(sandbox.ledger, now())
    assert "has been pruned" in signoff("regrade", run.id).stderr


def test_a_regrade_says_nothing_of_the_draft_that_a_retry_writes_later(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    claude.writer.replies = [sandbox.draft(MADE_UP), sandbox.draft()]
    run = sandbox.run()
    assert signoff("regrade", run.id).exit_code == 1

    signoff("retry", run.id)

    assert signoff_json("scorecard")["deployments"][0]["totals"]["successes"] == 1
    assert [row["report"] for row in signoff_json("export", "--best")] == [sandbox.draft()]


def test_what_is_new_in_the_sources_routes_a_run_to_its_own_criteria(sandbox, site, claude):
    jobs = {"id": "jobs", "judge": "Says who is being hired."}
    sandbox.deployment(
        task="Write a brief on Acme.",
        categories={
            "general": {},
            "pricing": {"match": ["plan", "seat"]},
            "hiring": {"match": ["hiring"], "criteria": [jobs], "tags": ["people"]},
        },
    )

    first = sandbox.run()
    site.page("/pricing", f"{PRICING}<p>We are hiring engineers.</p>", "Acme pricing")
    second = sandbox.run()

    assert (first.row.category, second.row.category) == ("pricing", "hiring")
    assert jobs["judge"] in prompt_of(claude.writer.requests[-1])
    assert jobs["judge"] in sandbox.ledger.rubric(second.row.rubric_hash).text
    assert [f.id for f in second.best().verdict.findings[:3]] == ["citations", "priced", "jobs"]
    assert signoff_json("regrade", second.id)["criteria"][2]["id"] == "jobs"
    assert signoff_json("export", "--category", "hiring")[0]["tags"] == ["people"]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("Nothing of note.", "first"),
        ("A PRICE\ncut!", "pricing"),
        ("Price cutlery.", "first"),
        ("明日値下げします", "pricing"),
    ],
)
def test_routing_goes_by_whole_words_and_falls_back_on_the_first(text, category):
    kinds = {"first": Category(), "pricing": Category(match=["price cut", "値下げ"])}

    assert choose(kinds, text)[0] == category


def test_a_category_that_adds_points_raises_the_pass_score_with_them():
    rubric = Rubric(criteria=[PRICED | {"weight": 2}], pass_score=9)
    text = Category(criteria=[NO_TEAM | {"weight": 2}]).rubric_text(rubric)

    assert RubricFile.parse("brief.yaml", text, REPOSITORY).rubric.needed_score == 18


def test_a_category_leaves_every_shipped_rubric_as_it_was():
    category = Category(criteria=[NO_TEAM])
    files = [p for p in (REPOSITORY / "rubrics").glob("*.*") if len(p.suffixes) == 1]
    assert files
    for file in files:
        rubric = RubricFile.read(file, REPOSITORY).rubric
        stored = RubricFile.parse("brief.yaml", category.rubric_text(rubric), REPOSITORY).rubric

        assert stored.model_dump() == rubric.extended(category.criteria).model_dump()


def test_a_criterion_in_both_a_category_and_the_rubric_is_a_mistake(sandbox):
    sandbox.deployment(categories={"pricing": {"criteria": [PRICED]}})

    result = signoff("run", "brief")

    assert result.exit_code == 2
    assert '"priced" is also in the rubric' in result.stderr
