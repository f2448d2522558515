import csv
import json
from datetime import UTC, datetime

import pytest

from tests.sandbox import signoff, signoff_json


def test_runs_and_exports_take_the_same_filters(past):
    old = past("pass", score=3, started_at=datetime(2026, 3, 2, 23, 59, tzinfo=UTC)).id
    failed = past("fail", score=1).id
    other = past("pass", deployment="deleted").id
    trial = past("pass", mode="eval").id
    chosen = {
        "": [other, failed, old],
        "--deployment deleted": [other],
        "brief --status escalated": [failed],
        "--min-score 2 --max-score 3": [old],
        "--since 2026-03-02 --until 2026-03-02": [old],
        "--since 2026-03-03 --limit 1": [other],
        "--mode eval": [trial],
    }

    for options, ids in chosen.items():
        for command in ("runs", "export"):
            assert [run["run_id"] for run in signoff_json(command, *options.split())] == ids
    assert 'Did you mean "brief"' in signoff("runs", "breif").stderr


def test_a_trial_whose_eval_was_killed_is_not_left_running(past):
    silent = {"owner": "host:1:gone", "heartbeat_at": datetime(2026, 3, 2, tzinfo=UTC)}
    past(mode="eval", status="running", result=None, **silent)

    [trial] = signoff_json("runs", "--mode", "eval")

    assert (trial["status"], trial["result"]) == ("interrupted", "interrupted")


def test_the_best_reports_make_a_data_set(past, monkeypatch):
    monkeypatch.setattr("signoff.cli.commands.export._RUNS_PER_QUERY", 1)
    past("pass", score=4, text="Good")
    past("pass", score=5, text="Best")
    past("pass", score=3, text="Fair")
    past("fail", score=5, text="Overruled", status="delivered", decided_by="cli")

    lines = signoff("export", "--best", "--limit", 2, "-o", "-").stdout.splitlines()

    assert [json.loads(line)["report"] for line in lines] == ["Best", "Good"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t1", "\n =1", "＝1"])
def test_a_spreadsheet_reads_a_formula_as_text(sandbox, past, text):
    past("pass", text=text, task='Zoë, "quoted"' + "😀" * 20_000)

    signoff("export", "-o", "runs.csv")

    with (sandbox.root / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["report"], row["cost_usd"]) == (f"'{text}", "0.5")
    assert row["task"].startswith('Zoë, "quoted"😀')
    assert len(row["task"].encode("utf-16-le")) // 2 <= 32_767
