import json
import os
from pathlib import Path

import jsonschema

from signoff.ledger.tables import ModelCall, Run
from signoff.testing.replies import edits
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from tests.sandbox import MADE_UP, QUOTE, signoff, signoff_json


def test_init_writes_examples_that_load_and_spend_nothing_unasked(tmp_path):
    assert signoff("init", tmp_path).exit_code == 0

    workspace = Workspace(tmp_path)
    plans = [Plan.load(workspace, name) for name in workspace.deployment_files()]
    assert len(plans) == 5
    assert not any(plan.deployment.schedule and plan.deployment.schedule.active for plan in plans)
    assert (tmp_path / ".env.example").exists()
    assert "deployments/*.cases/" in (tmp_path / ".gitignore").read_text().split()
    for file in tmp_path.glob("*/*.yaml"):
        schema = file.parent / file.read_text().splitlines()[0].partition("$schema=")[2]
        jsonschema.validate(yaml_file.load(file.read_text(), file), json.loads(schema.read_text()))


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "rubrics").mkdir()
    (mine := tmp_path / "rubrics/competitor-brief.yaml").write_text("mine")
    (tmp_path / ".gitignore").write_text("node_modules")

    assert signoff_json("init", tmp_path)["kept"] == ["rubrics/competitor-brief.yaml"]
    assert mine.read_text() == "mine"
    assert (tmp_path / ".gitignore").read_text().split()[:2] == ["node_modules", ".env"]


def test_the_demo_catches_both_faults_and_delivers(prefect_api, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    os.environ["SIGNOFF_DATABASE_URL"] = f"sqlite:///{tmp_path}/mine.db"

    result = signoff("demo")

    assert result.exit_code == 0
    assert "scripted" in result.stdout
    assert "Citations 2/4 verified" in result.stderr
    assert "Citations 4/4 verified" in result.stderr
    edition = Path(result.stdout.splitlines()[-1]).read_text()
    assert "outgrown%20spreadsheets" in edition and 'alt="Bar chart of Price per seat' in edition
    assert not (tmp_path / "mine.db").exists()


def test_show_gives_each_verdict_the_cost_by_step_and_the_next_move(sandbox, claude):
    claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    run = sandbox.run()

    shown = signoff_json("show", run.id[:6])

    assert [draft["result"] for draft in shown["drafts"]] == ["needs_revision", "satisfied"]
    assert [step["step"] for step in shown["steps"]] == ["write-1", "grade-1", "write-2", "grade-2"]
    assert shown["next_move"] == "ship"
    assert "Next move: ship" in signoff("show", run.id).stdout
    assert signoff("show", run.id, "--draft", 1).stdout.strip() == sandbox.draft(MADE_UP)


def test_show_says_to_sharpen_after_a_stall_in_a_command_that_can_be_pasted(sandbox, claude):
    sandbox.deployment("Acme scan v1.2")
    claude.writer.replies = [sandbox.draft(MADE_UP)]

    shown = signoff_json("show", sandbox.run("Acme scan v1.2", "--dry-run").id)

    assert shown["next_move"] == "sharpen"
    assert "`signoff run 'Acme scan v1.2'`" in shown["next_step"]


def test_show_gives_a_managed_runs_platform_evaluations(sandbox):
    run = sandbox.ledger.start(Run(deployment="brief"))
    said = {"content": [{"type": "text", "text": "needs_revision: Missing: a price."}]}
    for step, reply in [("write-1", said), ("outcome-1", said), ("outcome-2", None)]:
        run.add(ModelCall(run_id=run.id, round=1, step=step, key="", model="", reply=reply))

    assert signoff_json("show", run.id)["platform_evaluations"] == [
        {"draft": 1, "result": "needs_revision", "explanation": "Missing: a price."}
    ]
    assert "Missing: a price." in signoff("show", run.id).stdout


def test_a_dry_run_and_an_eval_need_no_delivery_secrets(sandbox):
    del os.environ["TELEGRAM_BOT_TOKEN"]
    sandbox.deployment(
        schedule={"cron": "0 7 * * MON"},
        deliver=[{"apprise": "${SLACK_URL}"}],
        escalate=[{"telegram": "${OWNER_CHAT}"}],
        heartbeat_url="${HEARTBEAT}",
    )

    assert signoff_json("run", "brief", "--dry-run")["result"] == "satisfied"
    assert "not set" not in signoff("eval", "brief", "--trials", 1, "--k", 1).output
    assert [run.result for run in sandbox.ledger.runs()] == ["satisfied"] * 2
    assert "${SLACK_URL} is not set" in signoff("run", "brief").stderr
