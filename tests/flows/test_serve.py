"""One `signoff serve`, with its own real Prefect server, shared by all of these."""

import os
import shutil
import signal
from datetime import timedelta
from threading import Event

import httpx2
import pytest

from signoff.control.schedules import set_paused
from signoff.core.clock import now
from signoff.ledger.deployments import state_of
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from signoff.workspace.folder import Workspace
from tests.flows.served import Served, eventually, survivors
from tests.sandbox import OWNER, Sandbox, is_paused

pytestmark = pytest.mark.xdist_group("serve")

YEARLY = {"cron": "0 7 29 2 *"}
PAUSED = YEARLY | {"active": False}
# Half a day ago, so that the next tick does not fall due during the tests.
LAST_DUE = now().replace(minute=0, second=0, microsecond=0) - timedelta(hours=12)
HOSTILE = "![x](http://127.0.0.1:9/x.png) <script>document.title=1</script> [y](javascript:f())"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with Site() as site, MessagesApi() as claude, TelegramApi() as telegram:
        sandbox = Sandbox(tmp_path_factory.mktemp("served"), site, claude, telegram)
        sandbox.deployment("ticking", schedule={"cron": "* * * * *"})
        sandbox.deployment("late", schedule={"cron": f"0 {LAST_DUE.hour} * * *"})
        sandbox.deployment("switched", schedule=YEARLY)
        sandbox.deployment("offline", schedule=PAUSED)
        sandbox.rubric({"id": "priced", "judge": "Gives a price."}, name="q")
        sandbox.deployment(
            "clicked", task="Task q.", rubric="rubrics/q.yaml", schedule=PAUSED, verify=False
        )
        for name in ("killed", "cancelled", "stopped", "paused"):
            sandbox.deployment(name, task=f"Task {name}.")
        sandbox.write("deployments/broken.yaml", "task: [")
        sandbox.write("tasks.py", "raise SystemExit('a stranger')")
        sandbox.write("flows/__init__.py", "raise SystemExit('a stranger')")
        served = Served(sandbox)
        served.start()
        yield served
        served.stop()


def stall(served, name, until=None):
    """Start a run, and return its flow run once its first request to the writer hangs."""
    asked, sandbox = Event(), served.sandbox

    def reply(request):
        if f"Task {name}." in str(request) and not asked.is_set():
            asked.set()
            until.wait(120) if until else sandbox.claude.sleep(300)
        return sandbox.draft()

    sandbox.claude.writer.replies = [reply]
    flow_run = served.run_now(name)
    eventually(asked.is_set)
    return flow_run


def test_a_broken_file_is_reported_and_the_rest_are_served(served):
    assert "deployments/broken.yaml:" in served.announced["broken"]["broken"]
    assert served.announced["next_runs"]["ticking"]
    assert {"brief", "ticking"} <= served.api.deployments().keys()


def test_the_server_needs_its_private_password_and_takes_no_other_origin(served):
    asking = {"Origin": "https://elsewhere.example", "Access-Control-Request-Method": "POST"}

    assert httpx2.post(f"{served.api.url}/flows/count").status_code == 401
    preflight = httpx2.options(f"{served.api.url}/flows/count", headers=asking)
    assert "access-control-allow-origin" not in preflight.headers
    assert (served.sandbox.root / ".signoff/prefect-password").stat().st_mode & 0o077 == 0
    assert served.password not in served.log.read_text()


def test_quick_run_in_the_browser_works_while_paused_and_model_text_stays_text(served, page):
    sandbox = served.sandbox
    draft = sandbox.draft().replace("\n\n## Sources", f"\n\n```\n\n{HOSTILE}\n\n```\n\n## Sources")
    sandbox.claude.writer.replies = [lambda r: draft if "Task q." in str(r) else sandbox.draft()]
    deployment = served.api.deployment("clicked")
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    page.goto(f"{served.announced['ui']}/v2/deployments/deployment/{deployment['id']}")
    page.locator("input[type=password]").fill(served.password)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("menuitem", name="Quick run").click()

    run = served.wait_for_run("clicked", "delivered")
    eventually(lambda: served.flow_run(run)["state_name"] == "Delivered")
    query = {"flow_runs": {"id": {"any_": [run.flow_run_id]}}}
    artifacts = {a["key"]: a["id"] for a in served.api.call("POST", "/artifacts/filter", query)}
    assert artifacts.keys() == {"clicked-draft", "clicked-verdict"}
    page.goto(f"{served.announced['ui']}/v2/artifacts/artifact/{artifacts['clicked-draft']}")
    page.get_by_text(HOSTILE.partition(" [y]")[0]).first.wait_for()
    assert all(url.startswith((served.announced["ui"], "data:", "blob:")) for url in asked)


def test_a_file_that_is_added_edited_or_removed_takes_effect(served):
    def crons():
        found = served.api.deployment("edited")
        return found and [s["schedule"]["cron"] for s in found["schedules"]]

    served.sandbox.deployment("edited", schedule=YEARLY)
    eventually(lambda: crons() == [YEARLY["cron"]])
    served.sandbox.deployment("edited")
    eventually(lambda: crons() == [])
    (served.sandbox.root / "deployments/edited.yaml").unlink()
    eventually(lambda: crons() is None)


def test_an_edit_in_the_ui_is_put_back(served):
    def as_served():
        found = served.api.deployment("tampered")
        return found and (found["parameters"], [s["schedule"]["cron"] for s in found["schedules"]])

    served.sandbox.deployment("tampered", schedule=YEARLY)
    as_in_file = ({"name": "tampered"}, [YEARLY["cron"]])
    for method, part, body in [
        ("PATCH", "", {"parameters": {"name": "tampered", "dry_run": True}}),
        ("PATCH", "/schedules/{}", {"schedule": {"cron": "0 8 29 2 *"}}),
        ("DELETE", "/schedules/{}", None),
    ]:
        eventually(lambda: as_served() == as_in_file)
        found = served.api.deployment("tampered")
        path = f"/deployments/{found['id']}{part.format(found['schedules'][0]['id'])}"
        served.api.call(method, path, body)

    eventually(lambda: as_served() == as_in_file)
    assert served.log.read_text().count("is put back as the file says") == 3
    assert served.api.deployment("tampered")["schedules"][0]["active"]


def test_a_pause_holds_through_a_broken_file_and_a_new_name(served):
    file = served.sandbox.root / "deployments/fragile.yaml"
    served.sandbox.deployment("fragile", task="Task fragile.", schedule=YEARLY)
    found, sound = eventually(lambda: served.api.deployment("fragile")), file.read_text()
    eventually(lambda: state_of(served.sandbox.ledger, "fragile").schedule_id)
    file.write_text("task: [")
    eventually(lambda: "fragile cannot run" in served.log.read_text())

    schedule = f"/deployments/{found['id']}/schedules/{found['schedules'][0]['id']}"
    served.api.call("PATCH", schedule, {"active": False})
    eventually(lambda: state_of(served.sandbox.ledger, "fragile").paused)
    file.write_text(sound)
    file.rename(file.with_stem("sturdy"))

    assert not eventually(lambda: served.api.deployment("sturdy"))["schedules"][0]["active"]
    eventually(lambda: not served.api.deployment("fragile"))


def test_a_run_that_is_paused_in_the_ui_waits_and_goes_on_when_resumed(served):
    go_on = Event()
    flow_run = stall(served, "paused", go_on)
    path = f"/flow_runs/{flow_run['id']}"
    suspended = {"type": "PAUSED", "name": "Suspended", "state_details": {"pause_reschedule": True}}

    served.api.call("POST", f"{path}/set_state", {"state": suspended})
    go_on.set()
    run = served.wait_for_run("paused", "waiting")
    assert served.flow_run(run)["state_type"] == "PAUSED"
    served.api.call("POST", f"{path}/resume", {})

    assert served.wait_for_run("paused", "delivered").id == run.id
    eventually(lambda: served.flow_run(run)["state_name"] == "Delivered")

    served.api.call(
        "POST", f"{path}/set_state", {"state": {"type": "SCHEDULED", "name": "AwaitingRetry"}}
    )
    eventually(lambda: "already ended" in (served.flow_run(run)["state"]["message"] or ""))
    assert len(served.sandbox.ledger.runs(Run.deployment == "paused")) == 1


def test_upkeep_rescues_a_run_after_kill_9(served):
    stall(served, "killed")

    os.kill(int(served.wait_for_run("killed", "running").lease.split(":")[-2]), signal.SIGKILL)

    assert served.wait_for_run("killed", "delivered").rescues == 1


def test_cancel_in_prefect_leaves_the_run_interrupted(served):
    flow_run = stall(served, "cancelled")

    cancelling = {"state": {"type": "CANCELLING"}}
    served.api.call("POST", f"/flow_runs/{flow_run['id']}/set_state", cancelling)

    run = served.wait_for_run("cancelled", "interrupted")
    eventually(lambda: served.flow_run(run)["state_type"] == "CANCELLED")


def test_of_late_ticks_only_the_newest_runs(served):
    deployment, first = served.api.deployment("late"), LAST_DUE - timedelta(days=2)
    outage = {"start_time": first.isoformat(), "end_time": first.isoformat(), "min_runs": 1}

    served.api.call("POST", f"/deployments/{deployment['id']}/schedule", outage)

    served.wait_for_run("late", "delivered")
    runs = served.sandbox.ledger.runs(Run.deployment == "late")
    assert [(LAST_DUE - run.tick, run.status) for run in runs] == [
        (timedelta(0), "delivered"),
        (timedelta(days=1), "skipped"),
        (timedelta(days=2), "skipped"),
    ]


def test_a_cron_tick_and_run_now_take_the_same_steps(served):
    served.run_now("brief")
    asked = served.wait_for_run("brief", "delivered")
    ticked = served.wait_for_run("ticking", "delivered")

    assert (asked.tick, ticked.tick.second) == (None, 0)
    assert served.flow_run(ticked)["auto_scheduled"]
    assert served.tasks(ticked) == served.tasks(asked)
    assert {"gather", "write-draft-1", "grade-draft-1", "deliver"} <= set(served.tasks(asked))


def test_a_restart_leaves_no_process_keeps_the_switches_and_finishes_what_it_stopped(served):
    workspace = Workspace(served.sandbox.root)
    os.environ.pop("PREFECT_API_URL")
    set_paused(workspace, "ticking", True)
    switched = served.api.deployment("switched")
    schedule = f"/deployments/{switched['id']}/schedules/{switched['schedules'][0]['id']}"
    served.api.call("PATCH", schedule, {"active": False})
    eventually(lambda: is_paused(workspace, "switched"))
    stall(served, "stopped")

    family = served.stop()

    assert served.process.returncode == 0
    assert "Traceback" not in served.log.read_text()
    assert not survivors(family)
    alone = shutil.copy(workspace.state / "ledger.db", workspace.root / "copied.db")
    assert Ledger(f"sqlite:///{alone}").runs() == workspace.ledger.runs()
    [stopped] = workspace.ledger.runs(Run.deployment == "stopped")
    assert (stopped.status, stopped.lease) == ("interrupted", None)
    set_paused(workspace, "offline", False)
    served.start()
    listed = served.api.deployments()
    assert not listed["switched"]["schedules"][0]["active"]
    assert listed["offline"]["schedules"][0]["active"] and not listed["offline"]["paused"]
    served.wait_for_run("stopped", "delivered")


def test_the_owner_and_the_terminal_hear_that_the_workspace_was_moved(served):
    root = served.sandbox.root

    moved = root.rename(root.with_name("moved"))

    assert served.process.wait(60) == 2
    assert "has been moved" in (moved / "serve.log").read_text()
    assert "has been moved" in served.sandbox.telegram.text_to(OWNER)
    moved.rename(root)
