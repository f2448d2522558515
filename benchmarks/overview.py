"""`signoff report` over a long history, start-up included: `python -m benchmarks.overview`."""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.history import seed
from signoff.workspace.folder import Workspace

RUNS = 2_000
TARGET_SECONDS = 10
AT_ONCE_SECONDS = 1


def build(root: Path) -> tuple[float, float]:
    """The command's wall and CPU seconds."""
    command = [
        str(Path(sys.executable).with_name("signoff")),
        "report",
        "--out",
        str(root / "site"),
    ]
    started, before = time.perf_counter(), _children_cpu()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started, _children_cpu() - before


def open_in_chromium(index: Path) -> tuple[float, float]:
    """The wall seconds until the page has loaded, and the CPU seconds of its main thread."""
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        page.goto(index.as_uri())
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        assert page.locator("#runs tbody tr").count() == RUNS
        loaded = page.evaluate("performance.getEntriesByType('navigation')[0].duration")
        return loaded / 1000, metrics["TaskDuration"]


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        (root / "deployments").mkdir()
        os.environ.update(SIGNOFF_WORKSPACE=folder, SIGNOFF_DATABASE_URL="")
        seed(Workspace(root).ledger, RUNS, days=80)
        wall, cpu = build(root)
        index = root / "site" / "index.html"
        pages, megabytes = len(list(index.parent.iterdir())), index.stat().st_size / 1e6
        opened, drawing = open_in_chromium(index)
    print(f"{RUNS:,} runs, {pages} pages: built in {wall:.1f} s wall, {cpu:.1f} s CPU.")
    print(
        f"The overview, of {megabytes:.1f} MB, opens in {opened:.2f} s wall, {drawing:.2f} s CPU."
    )
    sys.exit(wall >= TARGET_SECONDS or opened >= AT_ONCE_SECONDS)


if __name__ == "__main__":
    main()
