import pytest

from signoff.core.errors import UserError
from signoff.core.snapshot import ToolUse
from signoff.grading.checks.citations import Citations
from signoff.testing.judge import questions_in
from signoff.testing.replies import prompt_of
from signoff.workspace.rubric_file import RubricFile
from tests.grading.judging import DRAFT, graded, saying

CITATIONS = {"id": "citations", "check": "citations"}
CAREFUL = {"id": "careful", "judge": "Reads before it sums."}


def use(name, failed=False, **given):
    return ToolUse(name=name, input=given, output=f"What {name} observed", failed=failed)


READ, SUM, BROKEN = use("read", a=1, b=2), use("sum"), use("read", failed=True, a=1, b=2)
CALLED = {"check": "tool_called", "tool": "read"}
ORDER = {"check": "tool_order", "tools": ["read", "sum"]}
ONCE = {"check": "no_repeated_calls"}


@pytest.mark.parametrize(
    ("check", "uses", "gap"),
    [
        (CALLED, [BROKEN, READ], None),
        (CALLED, [SUM], "read was never called"),
        (CALLED, [BROKEN], "Every call to read failed"),
        (ORDER, [READ, use("other"), SUM], None),
        (ORDER, [SUM, READ], "sum was not called after read"),
        (ORDER, [SUM, READ, SUM], None),
        (ORDER, [BROKEN, SUM], "read was not called"),
        (ONCE, [BROKEN, READ, use("read", a=2)], None),
        (ONCE, [READ, SUM, use("read", b=2, a=1)], "read was called 2 times"),
        ({"check": "within_limits", "calls": 2, "usd": 0.25}, [READ, SUM], None),
        ({"check": "within_limits", "calls": 0}, [BROKEN], "over the limit of 0"),
        ({"check": "within_limits", "usd": 0.2}, [], "over the limit of $0.2"),
    ],
)
def test_code_checks_of_the_path(claude, check, uses, gap):
    keys = {"process": [{"id": "path", **check}]}

    finding = graded(CITATIONS, keys=keys, tool_uses=uses, cost_usd=0.25).findings[1]

    assert (finding.process, finding.status) == (True, "fail" if gap else "pass")
    assert (gap or "") in finding.reason


def test_a_figure_that_was_never_observed_fails(claude):
    check = {"id": "observed", "check": "figures_observed"}

    assert graded(check, tool_uses=[]).result == "satisfied"
    [finding] = graded(
        check, draft=DRAFT.replace("raised $20", "raised $35"), tool_uses=[]
    ).findings
    assert (finding.status, finding.process) == ("fail", True)
    assert "$35" in finding.reason


def test_each_judge_sees_only_its_own_side(claude):
    priced = {"id": "priced", "judge": "Gives a price."}

    verdict = graded(priced, keys={"process": [CAREFUL]}, tool_uses=[READ, SUM])

    prompts = {next(iter(questions_in(r))): prompt_of(r) for r in claude.judge.requests}
    assert (verdict.outcome, verdict.process) == ("pass", "pass")
    assert "What read observed" in prompts["careful"]
    assert "Team plan" not in prompts["careful"]
    assert "What read observed" not in prompts["priced"]


def test_a_check_of_the_report_sees_no_tool_call_and_no_cost(claude, monkeypatch):
    seen, run = [], Citations.run

    def spy(check, draft, evidence):
        seen.append((evidence.tool_uses, evidence.cost_usd))
        return run(check, draft, evidence)

    monkeypatch.setattr(Citations, "run", spy)

    graded(CITATIONS, tool_uses=[READ], cost_usd=1)

    assert seen == [(None, 0)]


def test_a_process_pass_must_quote_the_calls(claude):
    claude.judge.replies = [saying(evidence=["costs $49 per seat"])]

    assert graded(CITATIONS, keys={"process": [CAREFUL]}, tool_uses=[READ]).result == "failed"


def test_outside_a_run_the_process_is_ungraded(claude):
    verdict = graded(CITATIONS, keys={"process": [CAREFUL, {"id": "once", **ONCE}]})

    assert (verdict.outcome, verdict.process, verdict.result) == ("pass", "ungraded", "failed")
    assert claude.judge.requests == []


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{id: b, check: citations}", 'Move it under "criteria"'),
        ("{id: a, check: no_repeated_calls}", "used twice"),
        ("{id: b, check: within_limits}", "sets no limit"),
    ],
)
def test_a_mistake_under_process_names_its_line(tmp_path, entry, cause):
    text = f"criteria:\n  - {{id: a, check: citations}}\nprocess:\n  - {entry}\n"

    with pytest.raises(UserError, match=rf"(?s)r\.yaml:4: .*{cause}"):
        RubricFile.parse("r.yaml", text, tmp_path)
