"""Workers given many due deployments must deliver each exactly once.

    python -m benchmarks.workers [--deployments 50] [--workers 2]

It uses a real Prefect server, `prefect deploy --all`, process workers and PostgreSQL. Each worker
has its own copy of the workspace. Anthropic, Telegram and the source are the stand-ins.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import timedelta
from pathlib import Path

import psutil

from signoff.core.clock import now
from signoff.serving.environment import start_server
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from signoff.workspace.folder import Workspace
from tests.sandbox import OWNER, Sandbox
from tests.services import postgres_binaries, postgres_cluster

PREFECT = [sys.executable, "-P", "-m", "prefect", "--no-prompt"]
SIGNOFF = [sys.executable, "-P", "-m", "signoff.cli"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--deployments", type=int, default=50)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    if not (binaries := postgres_binaries()):
        sys.exit("PostgreSQL is not installed.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stand_ins = [stack.enter_context(kind()) for kind in (Site, MessagesApi, TelegramApi)]
        sandbox = Sandbox(folder / "origin", *stand_ins)
        for name in [name for name in os.environ if name.startswith(("PREFECT_", "SIGNOFF_"))]:
            del os.environ[name]
        os.environ.update(sandbox.claude.environment | sandbox.telegram.environment)
        os.environ["SIGNOFF_DATABASE_URL"] = stack.enter_context(postgres_cluster(binaries))()
        chats = register(sandbox, options.deployments, stack)
        for number in range(options.workers):
            start_worker(sandbox, folder / f"worker-{number}", stack)
        sys.exit(0 if report(sandbox, chats) else 1)


def register(sandbox: Sandbox, count: int, stack: ExitStack) -> list[str]:
    """Deploy daily schedules that all fell due a minute ago. Returns each one's chat."""
    due = (now() - timedelta(minutes=1)).replace(second=0, microsecond=0)
    (sandbox.root / "deployments/brief.yaml").unlink()
    chats = [f"-100{number}" for number in range(count)]
    for chat in chats:
        schedule = {"cron": f"{due.minute} {due.hour} * * *"}
        sandbox.deployment(f"due{chat}", schedule=schedule, deliver=[{"telegram": chat}])
    server, api = start_server(Workspace(sandbox.root), embedded=False)
    stack.callback(server.stop)
    os.environ.update(PREFECT_API_URL=api.url, PREFECT_API_AUTH_STRING=api.password)
    api.check(timeout=300)
    for command in (
        [*SIGNOFF, "deploy"],
        [*PREFECT, "work-pool", "create", "signoff", "--type", "process"],
        [*PREFECT, "deploy", "--all"],
    ):
        subprocess.run(command, cwd=sandbox.root, check=True, stdout=subprocess.DEVNULL)
    window = {"start_time": due.isoformat(), "end_time": due.isoformat(), "min_runs": 1}
    for deployment in api.deployments().values():
        api.call("POST", f"/deployments/{deployment['id']}/schedule", window)
    return chats


def start_worker(sandbox: Sandbox, root: Path, stack: ExitStack) -> None:
    shutil.copytree(sandbox.root, root, ignore=shutil.ignore_patterns(".signoff"))
    own = {"SIGNOFF_WORKSPACE": str(root), "PREFECT_HOME": str(root / "prefect-home")}
    worker = subprocess.Popen(
        [*PREFECT, "worker", "start", "--pool", "signoff", "--limit", "2"],
        cwd=root,
        env=os.environ | own | {"PREFECT_WORKER_QUERY_SECONDS": "1"},
        stdout=subprocess.DEVNULL,
    )
    stack.callback(end_worker, worker)


def end_worker(worker: subprocess.Popen[bytes]) -> None:
    """Outright, since a background job ignores the SIGINT that a worker turns SIGTERM into."""
    parent = psutil.Process(worker.pid)
    for process in [parent, *parent.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    worker.wait()


def report(sandbox: Sandbox, chats: list[str]) -> bool:
    give_up = time.monotonic() + 300 + 30 * len(chats)
    while time.monotonic() < give_up:
        if sum(bool(run.ended_at and not run.lease) for run in sandbox.ledger.runs()) >= len(chats):
            break
        time.sleep(1)
    runs, sent = sandbox.ledger.runs(), Counter(message.chat for message in sandbox.telegram.sent)
    times = Counter(min(sent[chat], 2) for chat in chats)
    shares = [len(list(w.glob("out/*/latest.md"))) for w in sandbox.root.parent.glob("worker-*")]
    print(f"deployments due     {len(chats)}")
    print(f"delivered once      {times[1]}")
    print(f"delivered again     {times[2]}")
    print(f"not delivered       {times[0]}")
    print(f"runs in the ledger  {dict(Counter(str(run.status) for run in runs))}")
    print(f"alerts to the owner {sent[OWNER]}")
    print(f"by each worker      {shares}")
    return times[1] == len(chats) == len(runs)


if __name__ == "__main__":
    main()
