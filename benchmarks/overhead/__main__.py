"""Times every command, with peak memory.

    python -m benchmarks.overhead CORPUS [PART ...]

The parts are quick, embedded, served, tenfold and others. Bytecode is cached, as it is for users,
in PYTHONPYCACHEPREFIX or else in a scratch folder. Wall times need a quiet machine.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.overhead import rows
from benchmarks.overhead.stage import Stage
from benchmarks.peer.pages import Corpus
from signoff.testing.messages import MessagesApi
from signoff.testing.site import Site
from signoff.testing.telegram import TelegramApi

_ALONE = ("embedded", "quick")
_BESIDE_A_SERVER = ("served", "others", "tenfold")


def measure(stage: Stage, parts: set[str]) -> rows.Rows:
    if "embedded" in parts:
        yield from rows.embedded(stage)
    if "quick" in parts:
        yield from rows.quick(stage)
    if parts.isdisjoint(_BESIDE_A_SERVER):
        return
    with stage.serving() as serving:
        if "served" in parts:
            yield from rows.served(stage, serving.api)
        if "others" in parts:
            yield from rows.others(stage)
        if "tenfold" in parts:
            yield from rows.tenfold(stage)
    yield "`serve` starts", f"{serving.seconds_to_start:.2f} s", ""
    yield "`serve` stops", f"{serving.seconds_to_stop:.2f} s", "10 s"


def main(corpus: Path, parts: set[str]) -> None:
    with (
        TemporaryDirectory() as scratch,
        Site() as site,
        MessagesApi() as claude,
        TelegramApi() as telegram,
    ):
        stage = Stage(Path(scratch), Corpus(corpus), site, claude, telegram)
        print("| What | Measured | At most |\n|---|---|---|")
        for row in measure(stage, parts):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    every = {*_ALONE, *_BESIDE_A_SERVER}
    if len(sys.argv) < 2 or not every.issuperset(sys.argv[2:]):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), set(sys.argv[2:]) or every)
