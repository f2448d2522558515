"""The scorecard over a long history, beyond start-up: `python -m benchmarks.scorecard`."""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks.history import seed
from signoff.evals.scorecard import scorecard
from signoff.ledger.store import Ledger

SIZES = (2_000, 20_000)
TARGET_SECONDS = 2


def measure(runs: int) -> tuple[float, float]:
    """The wall and CPU seconds of one read."""
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{Path(folder) / 'ledger.db'}"
        seed(Ledger(url), runs)
        ledger = Ledger(url)
        wall, cpu = time.perf_counter(), time.process_time()
        card = scorecard(ledger, 7, {})
        taken = time.perf_counter() - wall, time.process_time() - cpu
    assert sum(deployment.totals.graded for deployment in card.deployments) == runs
    return taken


def main() -> None:
    times = [measure(runs) for runs in SIZES]
    for runs, (wall, cpu) in zip(SIZES, times, strict=True):
        print(f"{runs:>6,} runs: {wall:.2f} s wall, {cpu:.2f} s CPU")
    print(
        f"{SIZES[1] // SIZES[0]} times the runs take {times[1][1] / times[0][1]:.1f} times the CPU."
    )
    sys.exit(times[-1][0] >= TARGET_SECONDS)


if __name__ == "__main__":
    main()
