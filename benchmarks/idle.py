"""The share of a core that `signoff serve` and its Prefect server take with nothing to do."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi
from tests.flows.served import Served
from tests.sandbox import Sandbox

DEPLOYMENTS = 4
SETTLE_SECONDS, MEASURE_SECONDS = 15, 60
TARGET = 0.05


def cpu_seconds(processes: list[psutil.Process]) -> list[float]:
    return [sum(process.cpu_times()[:2]) for process in processes]


def main() -> int:
    with TemporaryDirectory() as root, Site() as site, MessagesApi() as ai, TelegramApi() as chat:
        sandbox = Sandbox(Path(root), site, ai, chat)
        for number in range(DEPLOYMENTS - 1):
            sandbox.deployment(f"weekly-{number}", schedule={"cron": "0 7 29 2 *"})
        served = Served(sandbox)
        served.start()
        try:
            time.sleep(SETTLE_SECONDS)
            serve = psutil.Process(served.process.pid)
            family = [serve, *serve.children(recursive=True)]
            before = cpu_seconds(family)
            time.sleep(MEASURE_SECONDS)
            used = [now - then for now, then in zip(cpu_seconds(family), before, strict=True)]
        finally:
            served.stop()
    own, total = used[0] / MEASURE_SECONDS, sum(used) / MEASURE_SECONDS
    print(f"Idle: {total:.1%} of a core, of which serve itself {own:.1%}. Target: {TARGET:.0%}.")
    return int(total > TARGET)


if __name__ == "__main__":
    sys.exit(main())
