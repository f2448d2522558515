import argparse
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import benchmarks.faults
from signoff.control.discovery import EMBEDDED, named_server
from signoff.serving.environment import connect, start_server
from signoff.workspace.folder import Workspace


def main() -> None:
    options = _options()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="signoff-faults-")))
        _use_prefect(scratch, stack)
        sys.exit(0 if _measure(options, (options.keep or scratch).resolve()) else 1)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=benchmarks.faults.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=5, help="runs at once")
    parser.add_argument("--only", type=int, nargs="+", metavar="NUMBER", help="just these runs")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new folder for workspaces")
    options = parser.parse_args()
    if min(options.runs, options.jobs) < 1:
        parser.error("--runs and --jobs must be at least 1")
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists; --keep needs a new folder")
    return options


def _use_prefect(scratch: Path, stack: ExitStack) -> None:
    # No real key or ledger may take part.
    for name in list(os.environ):
        if name.startswith(("SIGNOFF_", "ANTHROPIC_", "TELEGRAM_")):
            del os.environ[name]
    (scratch / "deployments").mkdir()
    workspace, server = Workspace(scratch), None
    if not (api := named_server()):
        server, api = start_server(workspace, embedded=True)
        stack.callback(server.stop)
    connect(workspace, api, server)
    # It outlives each run's processes, and is where they must look for a cancel or a pause.
    os.environ.pop(EMBEDDED, None)


def _measure(options: argparse.Namespace, folder: Path) -> bool:
    # These import Prefect, which reads its settings then.
    from benchmarks.faults.audit import BREACHES, UNAVOIDABLE, audit
    from benchmarks.faults.scenario import draw
    from benchmarks.faults.trial import Trial

    def carry_out(number: int) -> Trial:
        return Trial(draw(options.seed, number), folder / f"run-{number}").carry_out()

    numbers = options.only or range(options.runs)
    counts: Counter[str] = Counter()
    met: Counter[str] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for trial in pool.map(carry_out, numbers):
            counts += (found := audit(trial.record))
            met += trial.met + Counter([f"drafts: {trial.scenario.drafts}"])
            if breaches := [name for name in BREACHES if found[name]]:
                print(f"{'; '.join(breaches)}: {trial.scenario}", file=sys.stderr, flush=True)
    _table(f"{len(numbers)} runs, seed {options.seed}", met, sorted(met))
    _table("Beyond any client's control", counts, UNAVOIDABLE)
    _table("Must be 0", counts, BREACHES)
    return not any(counts[name] for name in BREACHES)


def _table(title: str, counts: Counter[str], names: Iterable[str]) -> None:
    print(f"\n{title}", *(f"{counts[name]:6}  {name}" for name in names), sep="\n")


if __name__ == "__main__":
    main()
