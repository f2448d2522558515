"""Simulated cost and time of Signoff beside deepagents with RubricMiddleware.

python -m benchmarks.peer CORPUS

Needs the `peer` dependency group. Exits with 1 if a target is missed.
"""

import argparse
import atexit
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.peer import ours, table, theirs
from benchmarks.peer.brief import first_brief, later_brief
from benchmarks.peer.cases import CASES, Case
from benchmarks.peer.models import HITS_A_SEARCH
from benchmarks.peer.pages import Corpus, serve
from signoff.serving.environment import use_prefect
from signoff.testing.site import Site
from signoff.workspace.folder import Workspace


def compare(case: Case, corpus: Corpus, root: Path, seed: int, settle: float) -> table.Row:
    with Site() as site:
        pages = corpus.pages(site, case.pages, case.tokens, seed)
        hits = corpus.hits(site, case.searches * HITS_A_SEARCH, besides=pages)
        brief = first_brief(pages, seed, hits[::HITS_A_SEARCH])
        serve(site, pages + hits)
        ours.set_up(root, case, pages)
        if case.changed is not None:
            ours.run(root, replace(case, revisions=0), brief, hits, settle=0)
            before, pages = pages, corpus.a_week_later(pages, case.changed, seed)
            brief = later_brief(pages, before, brief, seed)
            serve(site, pages)
        signoff = ours.run(root, case, brief, hits, settle)
    return table.Row(case, signoff, *theirs.run(case, pages, brief, settle))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="The folder that holds pages/ and support/.")
    parser.add_argument("--case", action="append", choices=CASES, help="Default: all.")
    parser.add_argument("--seed", type=int, default=0, help="Picks the pages, changes and facts.")
    parser.add_argument("--calls", action="store_true", help="List every model call.")
    parser.add_argument(
        "--settle",
        type=float,
        default=0.3,
        help="Real seconds that a reply waits for calls made beside it. Raise on a busy machine.",
    )
    given = parser.parse_args()
    corpus, rows = Corpus(given.corpus), []
    # It is removed at exit, after the Prefect server that keeps its state there has stopped.
    folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    root = Path(folder.name)
    atexit.register(folder.cleanup)
    (root / "deployments").mkdir()
    use_prefect(Workspace(root))
    for name in given.case or CASES:
        print(f"Running {name}.", file=sys.stderr)
        rows.append(compare(CASES[name], corpus, root / name, given.seed, given.settle))
    print(table.ratios(rows), table.tokens(rows), sep="\n\n")
    if given.calls:
        print(f"\n{table.calls(rows)}")
    return int(any(row.missed for row in rows))


if __name__ == "__main__":
    sys.exit(main())
