"""Signoff as its own process, for the tests that send it signals."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from signoff.control.prefect_api import PrefectApi

SIGNOFF = str(Path(sys.executable).with_name("signoff"))


def eventually(happened, seconds=120):
    give_up = time.monotonic() + seconds
    while not (result := happened()):
        assert time.monotonic() < give_up, "What was waited for did not happen."
        time.sleep(0.1)
    return result


def without_prefect(environment):
    return {name: value for name, value in environment.items() if not name.startswith("PREFECT_")}


def survivors(processes):
    def alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if alive(process)]


class Served:
    """`signoff serve` on a sandbox's workspace, with a Prefect server of its own."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        services = sandbox.claude.environment | sandbox.telegram.environment
        self.environment = without_prefect(os.environ) | services
        self.log = sandbox.root / "serve.log"

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [SIGNOFF, "serve", "--port", "0", "--json"],
                cwd=self.sandbox.root,
                env=self.environment,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        lines = []
        while (line := self.process.stdout.readline()) not in ("}\n", ""):
            lines.append(line)
        assert line, self.log.read_text()
        self.announced = json.loads("".join([*lines, line]))
        self.password = (self.sandbox.root / ".signoff/prefect-password").read_text()
        self.api = PrefectApi(f"{self.announced['ui']}/api", self.password)

    def stop(self):
        """Returns the processes that it had started."""
        if self.process.poll() is not None:
            return []
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.terminate()
        self.process.communicate(timeout=30)
        return family

    def run_now(self, name):
        return self.api.call(
            "POST", f"/deployments/{self.api.deployment(name)['id']}/create_flow_run", {}
        )

    def wait_for_run(self, name, status):
        def found():
            runs = reversed(self.sandbox.ledger.runs())
            return next((r for r in runs if (r.deployment, r.status) == (name, status)), None)

        return eventually(found)

    def flow_run(self, run):
        return self.api.call("GET", f"/flow_runs/{run.flow_run_id}")

    def tasks(self, run):
        """The names of a finished run's tasks, in order. Prefect records them a moment later."""

        def recorded():
            query = {"flow_runs": {"id": {"any_": [run.flow_run_id]}}}
            query["sort"] = "EXPECTED_START_TIME_ASC"
            names = [task["name"] for task in self.api.call("POST", "/task_runs/filter", query)]
            return "deliver" in names and names

        return eventually(recorded)
