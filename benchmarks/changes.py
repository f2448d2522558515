"""Whether edits planted in real pages are listed, under the right subject, and how fast.

python -m benchmarks.changes CORPUS/pages [--seed N] [--every N] [--misses]

A figure counts as under the right subject if the change is of the kind `figure`, and its subject
names the row's first cell or else the last heading before it in the markup.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from random import Random

from benchmarks.pages import downloads
from benchmarks.planted_edits import Edit, Page, letters
from signoff.core.baseline import Baseline
from signoff.core.change import Change
from signoff.core.snapshot import Snapshot
from signoff.ledger.changes import record, recorded
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.sources.change_list import history
from signoff.sources.download import Unreadable
from signoff.sources.memory import Reading
from signoff.sources.page import read_page

LEAST_LISTED, LEAST_NAMED, MOST_FALSE, MOST_SECONDS = 0.99, 0.90, 0.02, 2.0
DAY = date(2026, 1, 5)
WEEKLY_CHANGES = 200


def changes(old: Snapshot, new: Snapshot) -> list[Change]:
    return Reading(new, Baseline(old, DAY)).changes(DAY)


def lists(change: Change, edit: Edit) -> bool:
    return letters(edit.was) in letters(change.was) and letters(edit.now) in letters(change.now)


def names(change: Change, edit: Edit) -> bool:
    named = any(letters(name)[:60] in letters(change.subject) for name in edit.subjects)
    return named and change.kind == "figure"


def seconds_with_history(weeks: int) -> float:
    """CPU time for a run to record its changes and to lay out the history."""
    with tempfile.TemporaryDirectory() as folder:
        ledger = Ledger(f"sqlite:///{folder}/ledger.db")
        for week in range(weeks + 1):
            run, on = ledger.start(Run(deployment="scan")), DAY + timedelta(weeks=week)
            own = {"source": "a", "kind": "figure", "since": on - timedelta(weeks=1), "on": on}
            found = [
                Change(**own, subject=f"Plan {n}", was=f"${week}", now=f"${week + 1}", price=True)
                for n in range(WEEKLY_CHANGES)
            ]
            start = time.process_time()
            record(run, found, {"a": week})
        history([row.change for row in recorded(ledger, "scan", limit=1000)], [], on)
        return time.process_time() - start


def main(folder: Path, seed: int, every: int, show_misses: bool) -> int:
    tried: Counter[str] = Counter()
    right: Counter[str] = Counter()
    timed: list[tuple[Snapshot, Snapshot]] = []

    def score(what: str, is_right: bool, url: str, edit: Edit, found: list[Change]) -> None:
        tried[what] += 1
        right[what] += is_right
        if show_misses and not is_right:
            told = [f"{change.kind} {change.told[:150]}" for change in found[:2]]
            print(f"{what} {url[:50]}: {edit.was!r} {edit.now!r} {edit.subjects!r:.70} {told}")

    for download, main_content in downloads(folder)[::every]:
        url, html = download.url, download.body.decode(errors="replace")
        try:
            old = read_page(url, download)
        except Unreadable:
            continue
        page = Page(html, main_content, Random(f"{seed} {url}"))
        for number, edit in enumerate((*page.material(), *page.furniture())):
            new = read_page(url, replace(download, body=edit.html.encode()))
            found = changes(old, new)
            timed += [] if number else [(old, new)]
            if edit.kind == "furniture":
                score("furniture", not found, url, edit, found)
                continue
            own = [change for change in found if lists(change, edit)]
            score(edit.kind, bool(own), url, edit, found)
            if edit.subjects:
                score("subject", any(names(change, edit) for change in own), url, edit, found)
    start = time.process_time()
    for old, new in timed:
        changes(old, new)
    seconds = (time.process_time() - start) * 100 / len(timed)
    kinds = sorted(tried.keys() - {"furniture", "subject"})
    listed, planted = (sum(counts[kind] for kind in kinds) for counts in (right, tried))
    false = tried["furniture"] - right["furniture"]
    print(f"Material edits listed: {listed}/{planted} ({listed / planted:.1%})")
    print("  " + ", ".join(f"{kind} {right[kind]}/{tried[kind]}" for kind in kinds))
    named = right["subject"] / tried["subject"]
    print(f"Figures under the right subject: {right['subject']}/{tried['subject']} ({named:.1%})")
    print(f"Pages called changed for furniture alone: {false}/{tried['furniture']}")
    print(f"CPU time to compare 100 pages: {seconds:.2f} s")
    for weeks in (5, 52):
        took = seconds_with_history(weeks) * 1000
        print(f"History of {weeks} weeks, {WEEKLY_CHANGES} changes each: {took:.0f} ms a run")
    met = listed >= LEAST_LISTED * planted and named >= LEAST_NAMED and seconds < MOST_SECONDS
    return int(not met or false > MOST_FALSE * tried["furniture"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="Take one page in this many.")
    parser.add_argument("--misses", action="store_true", help="Print each edit that went wrong.")
    given = parser.parse_args()
    sys.exit(main(given.folder, given.seed, given.every, given.misses))
