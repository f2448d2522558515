import json
import signal
import subprocess
from datetime import date
from threading import Barrier, Event

import pytest

from signoff.core.clock import now
from signoff.ledger.pruning import prune
from signoff.ledger.tables import Run
from signoff.testing.replies import calls, error, prompt_of
from tests.flows.served import SIGNOFF, eventually
from tests.sandbox import CITATIONS, MADE_UP, PRICING, force, signoff, signoff_json

CASES = "deployments/brief.cases.yaml"
SHOULD_FAIL = {"id": "unknown", "task": "Unknown customer.", "expect": {"result": "escalated"}}


def evaluate(*options, trials=1):
    result = signoff("eval", "brief", "--trials", trials, "--json", *options)
    return result.exit_code, json.loads(result.stdout)


def tallies(report):
    return {case["id"]: (case["passes"], case["trials"]) for case in report["cases"]}


def test_trials_run_at_once_pay_their_own_way_and_send_nothing(sandbox, claude, telegram):
    sandbox.write("shop.py", 'print("Loading.")\ndef price() -> int: return 49')
    tools = {"tools": [{"python": "shop.py:price"}]}
    sandbox.deployment(when_unchanged="skip", budget={"month_usd": 0}, writer=tools)
    all_writing = Barrier(3, timeout=60)
    claude.writer.replies = [
        lambda request: (all_writing.wait(), print("Noise."), sandbox.draft())[-1]
    ]

    code, report = evaluate(trials=3)

    assert (code, tallies(report)) == (0, {"default": (3, 3)})
    assert report["pass_hat_k"] == {"1": 1, "2": 1, "3": 1}
    assert report["cost_per_pass"] == pytest.approx(report["cost_usd"] / 3, abs=1e-6)
    assert (len(claude.writer.requests), len(claude.judge.requests)) == (3, 3 * 2)
    assert telegram.sent == [] and not (sandbox.root / "out").exists()
    assert signoff_json("runs") == []
    assert len(signoff_json("runs", "--eval", report["eval_id"])) == 3
    assert "first read" in signoff("sources", "brief").stdout


def test_a_flaky_deployment_is_not_yet_and_compare_shows_what_moved(sandbox, claude):
    evaluate()
    sandbox.rubric(CITATIONS)
    sandbox.deployment(max_iterations=1, writer={"instructions": "Be bold."})
    claude.writer.replies = [sandbox.draft(MADE_UP), sandbox.draft()]

    report = signoff_json("eval", "--compare", "brief", "--trials", 2)

    assert report["decision"] == "not yet"
    assert (report["pass_at_k"], report["pass_hat_k"]) == ({"1": 0.5, "2": 1}, {"1": 0.5, "2": 0})
    moved = report["comparison"]
    assert [(m["id"], m["after"], m["better"]) for m in moved["cases"] + moved["criteria"]] == [
        ("default", [1, 2], False),
        ("citations", [1, 2], False),
    ]
    assert "More than one thing changed (rubric, instructions)" in report["warnings"][-1]


def test_each_case_is_held_to_what_it_expects(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    wrong_price = {"id": "wrong-price", "expect": {"contains": [4]}}
    too_easy = {"id": "too-easy", "expect": {"result": "escalated"}}
    sandbox.write(CASES, [SHOULD_FAIL, wrong_price, too_easy])
    claude.writer.replies = [
        lambda request: (
            sandbox.draft(MADE_UP) if "Unknown" in prompt_of(request) else sandbox.draft()
        )
    ]

    code, report = evaluate("--threshold", 0.3)

    assert tallies(report) == {"unknown": (1, 1), "wrong-price": (0, 1), "too-easy": (0, 1)}
    assert (code, report["objections"]) == (1, ["No trial passed of: wrong-price, too-easy."])


@pytest.mark.parametrize("role", ["writer", "judge"])
def test_an_outage_is_no_pass_of_a_case_that_should_fail(sandbox, claude, role):
    sandbox.write(CASES, [SHOULD_FAIL])
    getattr(claude, role).replies = [error(529, "overloaded_error", "Overloaded")]

    code, report = evaluate("--threshold", 0)

    assert (code, tallies(report), report["cases"][0]["outages"]) == (1, {"unknown": (0, 0)}, 1)


def test_running_out_of_money_is_no_pass_of_a_case_that_should_fail(sandbox, claude):
    sandbox.write(CASES, [SHOULD_FAIL])

    code, capped = evaluate("--max-usd", 0.01, "--concurrency", 1, trials=3)
    sandbox.deployment(budget={"run_usd": 0})
    _, broke = evaluate()

    assert (code, capped["cases"][0]["unfinished"], claude.replies) == (1, 3, [])
    assert tallies(broke) == {"unknown": (0, 1)}


def test_held_back_cases_wait_for_the_open_ones(sandbox):
    held = {"id": "held", "held_back": True}
    sandbox.write(CASES, [{"id": "open", "expect": {"contains": "free"}}, held])

    _, report = evaluate("--held-back")

    assert list(tallies(report)) == ["open"]
    assert "fewer than three" in report["warnings"][0]
    assert "must pass first" in report["warnings"][1]


def test_a_held_back_case_gives_no_feedback_and_is_spent_once_looked_into(sandbox, claude):
    sandbox.deployment(max_iterations=1)
    sandbox.write(CASES, [{"id": "open"}, {"id": "held", "held_back": True}])
    claude.writer.replies = [sandbox.draft(), sandbox.draft(MADE_UP), sandbox.draft()]

    result = signoff("eval", "brief", "--trials", 1, "--held-back")

    assert result.exit_code == 1
    assert "Trial 2 of 2, held: fail" in result.stderr
    assert "citations" not in result.output and "looked into" not in result.output
    assert MADE_UP not in signoff("export", "--mode", "eval").stdout
    [listed, _] = signoff_json("runs", "--mode", "eval")
    assert (listed["reason"], listed["score"]) == ("Held back.", None)
    assert [page.rpartition("/")[2] for page in signoff_json("report")["pages"]] == ["index.html"]
    assert listed["run_id"] not in (sandbox.root / "out/pages/index.html").read_text()

    signoff("show", sandbox.ledger.runs(Run.case_id == "held")[0].id)
    _, later = evaluate()

    assert list(tallies(later)) == ["open"]
    assert '"held" has been looked into' in later["warnings"][0]


def test_a_real_run_becomes_a_case_that_replays_with_no_web(sandbox, site, claude):
    news = site.page("/news", PRICING, "Acme pricing")
    sandbox.deployment(task=f"Brief us. See {news}", writer={"web_search": 2})
    sandbox.rubric(CITATIONS, {"id": "new", "check": "no_repeats"})
    script = [calls("fetch", url=news), sandbox.draft(url=news)]
    claude.writer.replies = list(script)
    run = sandbox.run()
    force(run, as_of=date(2026, 3, 2))
    mine = "# Mine.\n  - id: held  # Keep this.\n    held_back: true\n"
    file = sandbox.write(CASES, mine)

    assert signoff("cases", "add", run.id, "--id", "march").exit_code == 0
    assert signoff("cases", "add", run.id, "--id", "march").exit_code == 2
    assert prune(sandbox.ledger, now()).runs == 1
    site.routes.clear()
    site.requests.clear()
    claude.writer.replies = list(script)
    code, report = evaluate()

    assert file.read_text().startswith(mine)
    assert (code, tallies(report), site.requests) == (0, {"march": (1, 1)}, [])
    request = claude.writer.requests[-1]
    assert "2026-03-02" in prompt_of(request)
    assert "web_search" not in [tool["name"] for tool in request["tools"]]


def test_sigterm_stops_an_eval_and_it_reports_what_it_paid_for(sandbox, claude):
    asked, stopped = Event(), Event()

    def stall(request):
        asked.set()
        stopped.wait(60)
        return calls("calculate", expression="1 + 1")

    claude.writer.replies = [sandbox.draft(), stall]
    command = [SIGNOFF, "eval", "brief", "--trials", "3", "--concurrency", "1", "--json"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    eventually(lambda: asked.is_set() or process.poll() is not None, seconds=200)
    assert signoff_json("runs", "--mode", "eval")[0]["status"] == "running"

    process.send_signal(signal.SIGTERM)
    stopped.set()
    stdout, stderr = process.communicate(timeout=60)

    statuses = [run["status"] for run in signoff_json("runs", "--mode", "eval")]
    assert statuses == ["interrupted", "skipped"]
    [case] = json.loads(stdout)["cases"]
    assert (process.returncode, case["passes"], case["unfinished"]) == (1, 1, 2)
    assert "Traceback" not in stderr
