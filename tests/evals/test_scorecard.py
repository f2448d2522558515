import pytest

from signoff.control.wrap_up import alert_on_drop
from signoff.ledger.feedback import mark
from signoff.ledger.tables import ModelCall, ToolCall
from signoff.tasks.context import RunContext
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import OWNER, signoff, signoff_json


def card(*options):
    return signoff_json("scorecard", "brief", *options)["deployments"][0]


def test_every_column_adds_up(sandbox, past):
    sandbox.deployment(value={"human_usd": 40, "human_minutes": 30})
    quick = past("pass", minutes=10)
    tokens = {"input_tokens": 100, "cache_read_tokens": 20, "output_tokens": 3}
    call = {"run_id": quick.id, "round": 1, "step": "write-1", "key": "", "model": "m"}
    quick.add(ModelCall(**call, **tokens, cost_usd=0.5))
    quick.add(ModelCall(**call, error="Overloaded"))
    slow = past("fail", "pass", minutes=45)
    past("fail", status="delivered", decided_by="telegram:4242")
    past("fail")
    past("ungraded", result="failed", outage=True)
    past(status="running", result=None)
    past("pass", days_ago=8)
    past("pass", mode="eval")
    past("pass", mode="dry")
    mark(sandbox.ledger, quick.id, "a", useful=True)
    mark(sandbox.ledger, slow.id, "a", useful=False)
    mark(sandbox.ledger, slow.id, "b", useful=False)

    brief = card()

    assert brief["totals"] == {
        "runs": 6,
        "turns": 1,
        "tokens": 123,
        "spend_usd": 3,
        "graded": 4,
        "successes": 1,
        "hit_rate": 0.25,
        "first_draft_rate": 0.25,
        "deliveries": 3,
        "cost_per_delivery": 1,
        "value_usd": 40,
        "minutes_returned": pytest.approx(20, abs=0.5),
        "outages": 1,
        "overruled": 1,
        "edited": 0,
        "useful": 1,
        "misses": 1,
    }
    assert brief["evals"] == brief["dry_runs"] == {"runs": 1, "spend_usd": 0.5}
    assert (brief["month_spent_usd"], brief["month_usd"]) == (0.5, 20)
    assert [(c["id"], c["failed"], c["runs"]) for c in brief["failing"]] == [("priced", 3, 4)]
    assert (brief["never_failing"], brief["missed_runs"]) == (["tone"], [slow.id])
    assert card("--days", 9)["totals"]["runs"] == 7
    assert "Fails most: priced (3 of 4)" in signoff("scorecard").stdout


def test_editing_a_value_revalues_history_by_category(sandbox, past):
    past("pass", category="pricing")
    past("pass", category="hiring")
    assert card()["totals"]["value_usd"] is None

    kinds = {"pricing": {"value": {"human_usd": 100}}, "hiring": {}}
    sandbox.deployment(value={"human_usd": 7}, categories=kinds)
    brief = card()

    values = {kind: totals["value_usd"] for kind, totals in brief["categories"].items()}
    assert (values, brief["totals"]["value_usd"]) == ({"pricing": 100, "hiring": 7}, 107)


def test_a_report_that_its_owner_rejected_is_a_miss_and_no_success(past):
    past("pass", status="rejected", decided_by="cli")

    assert [card()["totals"][key] for key in ("graded", "successes", "misses")] == [1, 0, 1]


def test_zero_graded_runs_says_why(sandbox, past):
    assert card()["why_ungraded"] == "no finished run"
    sandbox.rubric()
    assert card()["why_ungraded"] == "no criteria"
    past("ungraded", result="failed")
    assert card()["why_ungraded"] == "grader unavailable"


def test_a_judge_that_fails_on_a_later_draft_is_unavailable_too(past):
    past("fail", "ungraded", result="failed", outage=True)

    assert card()["why_ungraded"] == "grader unavailable"


def test_a_mistake_elsewhere_in_the_file_leaves_history_its_value(sandbox, past):
    past("pass")
    sandbox.deployment(value={"human_usd": 10}, sources=[{"url": "${UNSET_PAGE}"}])

    brief = card()

    assert (brief["totals"]["value_usd"], brief["month_usd"]) == (10, 20)
    assert "is not set" in brief["problem"]


def test_a_broken_file_hides_no_history(sandbox, past):
    past("pass")
    sandbox.write("deployments/brief.yaml", "task: [")

    brief = card()

    assert brief["totals"]["successes"] == 1
    assert "not valid YAML" in brief["problem"]


@pytest.mark.parametrize(
    ("drafts", "tool_fails", "advice"),
    [
        (["fail", "pass"], False, ["runbook"]),
        (["fail", "fail"], False, ["rubric"]),
        (["fail", "fail"], True, ["tools"]),
        (["pass"], True, []),
    ],
)
def test_it_says_what_to_change(past, drafts, tool_fails, advice):
    for run in (past(*drafts), past(*drafts)):
        call = {"step": "write-1", "key": "a", "name": "fetch", "input": {}, "output": ""}
        run.add(ToolCall(run_id=run.id, failed=tool_fails, **call))

    assert [given["change"] for given in card()["advice"]] == advice


@pytest.mark.parametrize("floor", [{"hit_rate": 0.75}, {"score": 4}])
def test_the_owner_hears_once_of_each_drop(sandbox, past, telegram, floor):
    sandbox.deployment(alert_below={**floor, "runs": 2})
    plan, alerts = Plan.load(Workspace(), "brief"), []

    for status in ("fail", "fail", "pass", "pass", "ungraded", "fail"):
        with RunContext.for_run(plan, past(status, score=5 if status == "pass" else 1)) as context:
            alert_on_drop(plan, context.run, context.outbox)
            alert_on_drop(plan, context.run, context.outbox)
        alerts.append(len(telegram.sent_to(OWNER)))

    assert alerts == [0, 1, 1, 1, 1, 2]
