"""pause, unpause, deploy, doctor and prune."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from signoff.core.clock import now
from signoff.ledger.deployments import changing
from signoff.ledger.memory import Memory
from signoff.ledger.tables import ModelCall
from signoff.ledger.work import SavedConversation
from signoff.testing.telegram import refusal
from signoff.workspace.folder import Workspace
from tests.sandbox import OWNER, READERS, is_paused, signoff, signoff_json

WEEKLY = {"cron": "0 7 * * MON", "timezone": "Europe/Berlin"}


def findings(status):
    checks = signoff_json("doctor")["checks"]
    return {check["check"]: check["detail"] for check in checks if check["status"] == status}


@pytest.fixture
def no_server(sandbox):
    del os.environ["PREFECT_API_URL"]


def test_pausing_needs_no_server_and_outlasts_the_files_first_state(sandbox, no_server):
    sandbox.deployment(schedule=WEEKLY | {"active": False})

    assert signoff_json("unpause", "brief")["next_run"]
    assert not is_paused(Workspace(), "brief")
    sandbox.write("deployments/brief.yaml", "task: [")
    assert signoff("pause", "brief").exit_code == 0
    sandbox.deployment(schedule=WEEKLY)
    assert is_paused(Workspace(), "brief")


def test_unpausing_with_nobody_to_tell_is_refused(sandbox, no_server):
    sandbox.deployment(schedule=WEEKLY | {"active": False}, escalate=[])

    result = signoff("unpause", "brief")

    assert result.exit_code == 2 and "escalate" in result.stderr
    assert is_paused(Workspace(), "brief")


def test_a_name_that_prefect_refuses_is_named_before_its_tick_is_lost(sandbox, no_server):
    sandbox.deployment("R&D", schedule=WEEKLY | {"active": False})

    for command in (["unpause", "R&D"], ["deploy"], ["doctor"]):
        result = signoff(*command)
        assert result.exit_code and 'with "&" in its name' in result.output


def test_the_committed_prefect_yaml_is_in_step():
    os.environ["SIGNOFF_WORKSPACE"] = str(Path(__file__).parents[2])

    result = signoff("deploy", "--check")

    assert result.exit_code == 0, result.output


def test_deploy_keeps_the_pool_notices_an_edit_and_spares_a_strangers_file(sandbox):
    file = sandbox.root / "prefect.yaml"
    signoff("deploy", "--pool", "reports")
    sandbox.deployment(schedule=WEEKLY)
    assert signoff("deploy", "--check").exit_code == 1

    signoff("deploy")

    brief, upkeep = YAML().load(file)["deployments"]
    assert brief["schedules"] == [WEEKLY | {"active": True}]
    assert brief["work_pool"] == upkeep["work_pool"] == {"name": "reports"}
    file.write_text("name: theirs\n")
    assert signoff("deploy").exit_code == 2
    assert file.read_text() == "name: theirs\n"


def test_doctor_passes_a_sound_workspace_and_lists_the_chats_it_has_seen(
    sandbox, claude, telegram, no_server
):
    telegram.say("777", "hello")

    result = signoff("doctor")

    assert result.exit_code == 0, result.output
    assert "777 (User 777)" in result.stdout
    assert (claude.replies, telegram.sent) == ([], [])


def test_doctor_names_each_fault_in_order(sandbox, telegram):
    telegram.refusing[READERS] = refusal(403, "Forbidden: bot was kicked")
    sandbox.run()
    del os.environ["PREFECT_API_URL"]
    sandbox.write("deployments/broken.yaml", "task: [")
    sandbox.deployment("unproved", schedule=WEEKLY, writer={"model": "claude-3-haiku-20240307"})
    since = (now() - timedelta(days=8)).isoformat()
    with changing(sandbox.ledger, "unproved") as state:
        state.expected_cron, state.expected_timezone = WEEKLY.values()
        state.expected_since = datetime.fromisoformat(since)

    failed = findings("fail")

    assert [*failed] == ["files", "models", "chats", "serving", "last tick", "last run", "outbox"]
    assert "kicked" in failed["outbox"]
    assert "never had a passing run" in findings("warn")["ever passed"]


@pytest.mark.parametrize("name", ["ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN"])
def test_doctor_finds_a_refused_or_missing_key_and_does_not_show_it(sandbox, no_server, name):
    os.environ[name] = "123:not-the-right-one"
    refused = signoff("doctor")
    del os.environ[name]

    assert refused.exit_code == 1 and "not accept" in refused.stdout
    assert "not-the-right-one" not in refused.output
    assert f"{name} is not set" in findings("fail")["keys"]


def test_prune_keeps_verdicts_reports_baselines_and_unfinished_runs(sandbox, ledger_url):
    os.environ["SIGNOFF_DATABASE_URL"] = ledger_url
    delivered = sandbox.run()
    sandbox.deployment(approval="required", escalate=[{"telegram": OWNER}])
    held = sandbox.run()
    attempts, cost = delivered.attempts(), delivered.row.cost_usd
    assert signoff_json("prune")["runs"] == 0
    assert signoff_json("prune", "--days", 0, "--dry-run")["snapshots"] == 1

    assert signoff_json("prune", "--days", 0) == {"runs": 1, "snapshots": 1, "dry_run": False}

    calls = delivered.rows(ModelCall)
    assert delivered.snapshots() == [] and not any(call.reply for call in calls)
    assert delivered.get(SavedConversation, after_draft=1) is None
    assert (delivered.attempts(), sum(c.cost_usd for c in calls)) == (attempts, pytest.approx(cost))
    assert Memory(sandbox.ledger, "brief").baselines([sandbox.pricing])
    assert held.snapshots() and held.get(SavedConversation, after_draft=1)
    assert signoff("show", delivered.id).exit_code == 0
