"""Times every command and the Python interface, with peak memory.

    python -m benchmarks.overhead CORPUS [--seed N] [--part PART ...]

The models answer at once, and bytecode is cached, as it is for users. Processor time is the
command's own, without the stand-ins' and the Prefect server's. Wall times need a quiet machine.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.overhead import growth, start_up
from benchmarks.overhead.stage import Stage
from benchmarks.overhead.stopwatch import Rows
from benchmarks.peer.pages import Corpus
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi

_ALONE = {
    "quick": start_up.quick,
    "embedded": start_up.embedded,
    "grading": growth.grading,
    "new": growth.new,
    "refusals": start_up.refusals,
}
_BESIDE_A_SERVER = {
    "served": start_up.served,
    "weeks": growth.weeks,
    "reports": growth.reports,
    "others": start_up.others,
    "history": growth.history,
}


def measure(stage: Stage, parts: list[str]) -> Rows:
    for name in filter(parts.__contains__, _ALONE):
        yield from _ALONE[name](stage)
    if not (beside := [part for name, part in _BESIDE_A_SERVER.items() if name in parts]):
        return
    with stage.serving() as serving:
        for part in beside:
            yield from part(stage)
    yield "`serve` starts", f"{serving.seconds_to_start:.2f} s", ""
    yield "`serve` stops", f"{serving.seconds_to_stop:.2f} s", "10 s"


def main() -> None:
    every, began = [*_ALONE, *_BESIDE_A_SERVER], time.perf_counter()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="The folder that holds pages/ and support/.")
    parser.add_argument("--part", action="append", choices=every, help="Default: all.")
    parser.add_argument("--seed", type=int, default=1, help="Picks the pages, changes and facts.")
    given = parser.parse_args()
    with (
        TemporaryDirectory() as scratch,
        Site() as site,
        MessagesApi() as claude,
        TelegramApi() as telegram,
    ):
        stage = Stage(Path(scratch), Corpus(given.corpus), given.seed, site, claude, telegram)
        print("| What | Measured | At most |\n|---|---|---|")
        for row in measure(stage, given.part or every):
            print("|", " | ".join(row), "|", flush=True)
    print(f"\nAll of this took {time.perf_counter() - began:.0f} s.")


if __name__ == "__main__":
    main()
