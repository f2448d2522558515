"""Each run here is a process of its own, so one test holds several promises."""

import asyncio
import logging
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

import signoff
from signoff.control.prefect_api import PrefectApi
from tests.sandbox import MADE_UP, OWNER, READERS


def state_of_this_process():
    loggers = [(log.level, log.handlers[:]) for log in map(logging.getLogger, ("", "signoff"))]
    signals = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    return dict(os.environ), os.getcwd(), loggers, signals, sys.excepthook  # noqa: PTH109


def test_two_workspaces_run_in_an_event_loop_and_a_thread_and_leave_the_caller_as_it_was(
    sandbox, tmp_path_factory, caplog
):
    sandbox.deployment(deliver=[{"telegram": "${CHAT}"}], max_iterations=1)
    sandbox.write(".env", f"CHAT={READERS}")
    other = shutil.copytree(sandbox.root, tmp_path_factory.mktemp("other") / "workspace")
    (other / ".env").write_text("CHAT=-100777")
    caplog.set_level(logging.INFO, "signoff")
    before = state_of_this_process()

    async def notebook_cell():
        return signoff.run("brief")

    first = asyncio.run(notebook_cell())
    assert (first.status, first.result) == ("delivered", "satisfied")
    assert (first.report, first.verdict.result) == (sandbox.draft(), "satisfied")
    assert f"Run {first.id} of brief." in caplog.messages

    with ThreadPoolExecutor() as pool:
        second = pool.submit(signoff.run, "brief", other).result()
    assert second.status == "delivered"
    assert sandbox.telegram.sent_to(READERS) and sandbox.telegram.sent_to("-100777")
    assert state_of_this_process() == before
    [row] = sandbox.ledger.runs()
    assert first.cost_usd == pytest.approx(row.cost_usd) and first.cost_usd > 0


def test_a_mistake_is_raised_as_the_command_words_it(tmp_path):
    (tmp_path / "deployments").mkdir()
    (tmp_path / "deployments/brief.yaml").write_text("task: Write.")
    with pytest.raises(signoff.UserError, match='Did you mean "brief"'):
        signoff.run("breif", tmp_path)


USERS_FLOW = """
import os
import signoff
from prefect import flow, runtime
from prefect.settings import PREFECT_API_URL, temporary_settings
from tasks import NAME

@flow
def nightly():
    run = signoff.run(NAME, dry_run=True)
    print(runtime.flow_run.id, run.id, run.status, run.verdict.result)

with temporary_settings({PREFECT_API_URL: os.environ["MY_SERVER"]}):
    nightly()
"""


def test_it_is_a_subflow_on_the_users_server_beside_their_own_flows_and_tasks(sandbox, prefect_api):
    sandbox.deployment(max_iterations=1)
    sandbox.claude.writer.replies = [sandbox.draft(MADE_UP)]
    sandbox.write("flows/__init__.py", "")
    sandbox.write("flows/produce.py", USERS_FLOW)
    sandbox.write("tasks/__init__.py", "NAME = 'brief'")
    os.environ["MY_SERVER"] = os.environ.pop("PREFECT_API_URL")

    said = subprocess.check_output([sys.executable, "-m", "flows.produce"], text=True)

    parent, run_id, status, result = said.split()
    assert (status, result) == ("escalated", "needs_revision")
    assert not sandbox.telegram.sent_to(OWNER)
    api = PrefectApi(prefect_api)
    flow_run = api.call("GET", f"/flow_runs/{sandbox.ledger.find(run_id).row.flow_run_id}")
    assert api.call("GET", f"/task_runs/{flow_run['parent_task_run_id']}")["flow_run_id"] == parent


def test_a_retry_of_the_users_flow_or_task_sends_no_second_report(sandbox):
    from prefect import flow, task

    sandbox.deployment(max_iterations=1)
    sandbox.claude.writer.replies = [sandbox.draft(MADE_UP), sandbox.draft()]
    runs = []

    @task(retries=1)
    def report():
        runs.append(signoff.run("brief"))
        assert runs[-1].status == "delivered"

    @flow
    def reports():
        report()

    @flow(retries=1)
    def nightly():
        reports()
        assert len(runs) == 3, "A later step fails once."

    nightly()
    assert [run.status for run in runs] == ["escalated", "delivered", "delivered"]
    assert runs[1] == runs[2] and len(sandbox.ledger.runs()) == 2
    assert len(sandbox.telegram.sent_to(READERS)) == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_run_stops_with_its_caller_and_sends_nothing(sandbox, ending):
    writing, released = Event(), Event()

    def slow(request):
        writing.set()
        released.wait(120)
        return sandbox.draft()

    sandbox.claude.writer.replies = [slow]
    code = "import signal as s, signoff; s.signal(2, s.default_int_handler); signoff.run('brief')"
    with subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE) as caller:
        assert writing.wait(120)
        caller.send_signal(ending)
        # The run's process shares this pipe, which closes once both have gone.
        caller.communicate(timeout=120)
    released.set()
    assert [row.status for row in sandbox.ledger.runs()] == ["interrupted"]
    assert not sandbox.telegram.sent_to(READERS)
