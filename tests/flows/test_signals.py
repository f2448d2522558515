"""The installed command, in a process of its own, with real signals."""

import json
import os
import signal
import subprocess
from threading import Event

import httpx2
import psutil

from signoff.ledger.tables import ModelCall
from signoff.testing.replies import edits
from tests.flows.served import SIGNOFF, eventually, survivors, without_prefect
from tests.sandbox import MADE_UP, QUOTE, READERS, signoff_json


def start_and_stall(sandbox, environment, script):
    """Run the command until the second request to `script`, which is never answered."""
    asked = Event()

    def hang(request):
        asked.set()
        sandbox.claude.sleep(300)
        return sandbox.draft()

    sandbox.claude.writer.replies = [sandbox.draft(MADE_UP), edits((MADE_UP, QUOTE))]
    script.replies = [script.replies[0], hang, script.replies[-1]]
    process = subprocess.Popen(
        [SIGNOFF, "run", "brief", "--json"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    eventually(lambda: asked.is_set() or process.poll() is not None, seconds=200)
    assert asked.is_set(), process.communicate()
    return process


def test_after_kill_9_no_process_is_left_and_resume_pays_for_nothing_twice(
    sandbox, claude, telegram
):
    sandbox.write("tasks.py", "raise SystemExit('a stranger')")
    sandbox.write("flows/__init__.py", "raise SystemExit('a stranger')")
    (sandbox.root / ".env").write_text("SAVED_BY=Notepad\n", encoding="utf-16")
    process = start_and_stall(sandbox, without_prefect(os.environ), claude.writer)
    [embedded] = (c for c in psutil.Process(process.pid).children() if "embedded" in c.cmdline())
    [port] = {c.laddr.port for c in embedded.net_connections() if c.status == psutil.CONN_LISTEN}
    assert httpx2.post(f"http://127.0.0.1:{port}/api/flows/count").status_code == 401
    (sandbox.root / ".env").unlink()

    process.kill()
    process.communicate()

    run = sandbox.ledger.find(sandbox.ledger.runs()[0].id)
    assert signoff_json("resume", run.id)["status"] == "delivered"
    paid = [call.step for call in run.rows(ModelCall) if call.cost_usd]
    # A draft takes a call for the rubric's criterion, and one for any sentences that are new.
    assert sorted(paid) == ["grade-1", "grade-1", "grade-2", "write-1", "write-2"]
    assert len(claude.replies) == len(paid)
    assert (len(telegram.sent_to(READERS)), sandbox.site.hits("/pricing")) == (1, 1)
    eventually(lambda: not survivors([embedded]), seconds=10)


def test_sigterm_leaves_the_run_interrupted_and_says_so_quietly(sandbox):
    process = start_and_stall(sandbox, os.environ, sandbox.claude.judge)

    process.send_signal(signal.SIGTERM)
    stdout, stderr = process.communicate(timeout=60)

    assert (process.returncode, json.loads(stdout)["status"]) == (1, "interrupted")
    assert "signoff resume" in stderr
    assert "Traceback" not in stderr and "prefect" not in stderr.lower()
