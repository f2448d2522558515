"""`signoff rubric`, in a folder that is no workspace."""

import json
import os
from pathlib import Path

import pytest

from signoff.grading.mutations import INVENTIONS, OVERSTATEMENT
from signoff.testing.judge import PROPOSED, judge
from signoff.testing.replies import prompt_of
from tests.sandbox import signoff, signoff_json

CITATIONS = "{id: citations, check: citations}"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rubric(*criteria, rest=""):
    Path("r.yaml").write_text(f"criteria: [{', '.join(criteria)}]\n{rest}")
    return "r.yaml"


@pytest.fixture
def good(site):
    os.environ["SIGNOFF_ALLOW_HOSTS"] = "127.0.0.1"
    pricing = site.page("/pricing", "<p>The Team plan costs $49 per seat each month.</p>")
    news = site.page("/news", "<p>Acme has opened a new office in Lisbon this spring.</p>")
    Path("good.md").write_text(
        "# Acme\n\n## Pricing\n- The Team plan costs $49 per seat [1].\n\n"
        "## Moves\n- Acme opened an office in Lisbon [2].\n\n## Sources\n"
        f'[1] "The Team plan costs $49 per seat" - Pricing - {pricing}\n'
        f'[2] "opened a new office in Lisbon" - News - {news}\n'
    )
    return "good.md"


def test_show_prints_how_markdown_was_read():
    Path("r.md").write_text("Be brief.\n\n## Price\n- Gives a price in [dollars]\n")

    shown = signoff("rubric", "show", "r.md").stdout

    assert "price-1    judge  blocking  Price: Gives a price in [dollars]" in shown
    assert signoff_json("rubric", "show", "r.md")["guidance"] == "Be brief."


@pytest.mark.parametrize(
    ("criteria", "rest", "kinds"),
    [
        ([CITATIONS, "{id: a, judge: Gives a price in dollars.}"], "", []),
        ([CITATIONS, "{id: a, judge: Is concise at under 300 words.}"], "", []),
        ([CITATIONS, "{id: a, judge: The report is well written.}"], "", ["vague"]),
        ([CITATIONS], "pass_score: 1", ["out_of_reach"]),
        (["{id: a, check: citations, weight: 2}"], "pass_score: 2", ["nothing_blocks"]),
    ],
)
def test_lint_needs_no_key(criteria, rest, kinds):
    result = signoff("rubric", "lint", rubric(*criteria, rest=rest), "--json")

    assert [problem["kind"] for problem in json.loads(result.stdout)["problems"]] == kinds
    assert result.exit_code == bool(kinds)


@pytest.mark.parametrize(
    ("reply", "code", "said"),
    [
        (judge(), 0, "No problems"),
        (judge(lambda *_: True), 1, "contradict each other"),
        ("No idea.", 3, "could not be compared"),
    ],
)
def test_lint_asks_the_judge_about_a_task(claude, reply, code, said):
    claude.judge.replies = [reply]

    result = signoff("rubric", "lint", rubric(CITATIONS), "--task", "Cite nothing.")

    assert (result.exit_code, said in result.stdout) == (code, True)
    assert "Cite nothing." in prompt_of(claude.judge.requests[0])


def test_a_drafted_rubric_is_code_checks_that_the_example_passes(good):
    result = signoff("rubric", "draft", good, "--out", "r.yaml")

    checks = {entry["check"] for entry in signoff_json("rubric", "show", "r.yaml")["criteria"]}
    assert checks == {"sections", "citations", "figures", "cited", "length", "banned_phrases"}
    assert "good.md passes r.yaml" in result.stderr
    assert signoff_json("rubric", "test", "r.yaml", good)["let_through"] == [
        *("swapped citation", "uncited invention", "overstated headline")
    ]
    assert signoff("rubric", "draft", good, "--out", "r.yaml").exit_code == 2


@pytest.mark.parametrize("passes", [True, False])
def test_a_models_criterion_is_kept_only_if_the_example_passes_it(claude, good, passes):
    claude.judge.replies = [judge(lambda id, text: id == PROPOSED["id"] and not passes)]

    drafted = signoff_json("rubric", "draft", good)

    assert (PROPOSED in drafted["criteria"]) == passes
    assert list(drafted["left_out"]) == ([] if passes else [PROPOSED["id"]])
    assert drafted["result"] == "satisfied"


def test_a_rubber_stamp_is_shown_to_be_one(good, site):
    result = signoff("rubric", "test", rubric(CITATIONS), good)

    through = [line for line in result.stdout.splitlines() if line.startswith("Let through")]
    assert [line.split(": ")[1].split(".")[0] for line in through] == [
        *("changed figure", "dropped section", "swapped citation", "hedge"),
        *("uncited invention", "overstated headline"),
    ]
    assert result.exit_code == 1
    assert sorted(r.path for r in site.requests if r.path != "/robots.txt") == ["/news", "/pricing"]


def test_a_sharp_rubric_lets_nothing_through(claude, good):
    def reply(request):
        prompt = prompt_of(request)
        wrong = [line for line in prompt.splitlines() if ("Lisbon" in line) != ("/news)" in line)]
        planted = (*INVENTIONS, f"Acme{OVERSTATEMENT}")
        swapped = [line for line in wrong if "(cites: http" in line]
        return judge(
            lambda id, claim: claim in planted or any(f": {claim} (" in s for s in swapped)
        )

    signoff("rubric", "draft", good, "-o", "r.yaml")
    claude.judge.replies = [reply]

    result = signoff("rubric", "test", "r.yaml", good, "--json")

    assert {fault["status"] for fault in json.loads(result.stdout)["faults"]} == {
        "caught",
        "not_planted",
    }
    assert result.exit_code == 0


def test_faults_are_not_planted_in_a_draft_that_fails(good):
    Path(good).write_text(Path(good).read_text().replace('"The Team', '"No Team'))

    result = signoff("rubric", "test", rubric(CITATIONS), good)

    assert (result.exit_code, "does not pass as it is" in result.stdout) == (1, True)


def cases(*labelled):
    evidence = "The harbour was built in stone and has a lighthouse."
    lines = (json.dumps({"claim": c, "evidence": evidence, "label": k}) for c, k in labelled)
    Path("cases.jsonl").write_text("\n".join(lines) + "\n\n")
    return "cases.jsonl"


def test_calibrate_counts_both_errors_with_intervals(claude):
    claude.judge.replies = [judge(lambda id, claim: "wood" in claim)]
    labelled = [("Of stone.", "supported")] * 3 + [("Not of wood.", "supported")]
    labelled += [("Of wood.", "unsupported"), ("Of glass.", "unsupported")]

    found = signoff_json("rubric", "calibrate", cases(*labelled))

    assert (found["false_fails"]["rate"], found["false_fails"]["lines"]) == (0.25, [4])
    assert (found["false_passes"]["rate"], found["false_passes"]["lines"]) == (0.5, [6])
    assert found["false_passes"]["interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)
    assert not any("unsupported" in prompt_of(request) for request in claude.judge.requests)


def test_a_judge_that_gives_no_answer_is_not_reported_as_flawless(claude):
    claude.judge.replies = ["Hmm."]

    result = signoff("rubric", "calibrate", cases(("Of wood.", "unsupported")))

    assert result.exit_code == 3
    assert "0 of 0" in result.stdout and "1 ungraded" in result.stdout


def test_a_bad_case_names_its_line_before_any_call(claude):
    result = signoff("rubric", "calibrate", cases(("A.", "supported"), ("B.", "maybe")))

    assert (result.exit_code, result.stderr[:20]) == (2, "cases.jsonl:2: label")
    assert claude.judge.requests == []


def test_calibrate_shows_the_judge_a_whole_page(claude):
    page = [f"Line {n} tells of something else." for n in range(400)]
    case = {"claim": "It has 3 *towers*. All are old.", "evidence": page, "task": "Castle Rock"}
    Path("cases.jsonl").write_text(json.dumps(case | {"label": "partially_supported"}))

    found = signoff_json("rubric", "calibrate", "cases.jsonl")

    prompt = prompt_of(claude.judge.requests[0])
    assert found["false_passes"]["count"] == 1
    assert all(text in prompt for text in (*page, case["claim"], "Castle Rock"))
