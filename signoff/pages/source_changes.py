"""What changed in the sources: all of one run's list, and each deployment's timeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from signoff.core.change import Change, price_series
from signoff.core.snapshot import Snapshot
from signoff.editions.sources import is_local, name_of
from signoff.ledger.changes import StoredChange, recorded
from signoff.ledger.database import Database
from signoff.sources.addresses import as_of

MAX_DAYS = 12
MAX_OF_A_DAY = 5
MAX_PRICES = 60
_MAX_ROWS = 5000
# Past this, a page would be too large to attach.
_SCREENSHOT_CHARACTERS = 4_000_000


@dataclass(frozen=True)
class ChangedSource:
    address: str
    title: str
    since: date
    on: date
    changes: list[Change]
    # How many more there are, which readers may not see.
    withheld: int
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Day:
    on: date
    run_id: str
    changes: list[Change]
    more: int


@dataclass(frozen=True)
class Timeline:
    # Latest first, both.
    days: list[Day]
    prices: list[list[Change]]
    more_prices: int


def changed_sources(
    changes: Sequence[Change], snapshots: Sequence[Snapshot], *, for_readers: bool
) -> list[ChangedSource]:
    read = {snapshot.address: snapshot for snapshot in snapshots}
    sources, room = [], _SCREENSHOT_CHARACTERS
    for address, run in groupby(changes, lambda change: change.source):
        own = list(run)
        now, earlier = read.get(address), read.get(as_of(address, own[0].since))
        shown = [change for change in own if not (for_readers and change.private)]
        whole = [s if s and not (for_readers and s.private) else None for s in (earlier, now)]
        before, after = (copy.screenshots if copy else () for copy in whole)
        if (size := sum(map(len, before + after))) > room or not (before and after):
            before, after, size = (), (), 0
        room -= size
        title = whole[1].title if whole[1] else ""
        if for_readers and is_local(address):
            address = name_of(address, now)
        sources.append(
            ChangedSource(
                address, title, own[0].since, own[0].on, shown, len(own) - len(shown), before, after
            )
        )
    return sources


def timeline(ledger: Database, deployment: str) -> Timeline | None:
    if not (rows := recorded(ledger, deployment, limit=_MAX_ROWS)):
        return None
    days = []
    for (on, run_id), run in groupby(rows, lambda row: (row.seen_on, row.run_id)):
        own = sorted(run, key=lambda row: not row.price)
        shown = [row.change for row in own[:MAX_OF_A_DAY]]
        days.append(Day(on, run_id, shown, len(own) - len(shown)))
    priced = recorded(ledger, deployment, StoredChange.price, limit=_MAX_ROWS)
    series = price_series(row.change for row in priced)
    series.sort(key=lambda moves: moves[-1].on, reverse=True)
    return Timeline(days[::-1][:MAX_DAYS], series[:MAX_PRICES], len(series[MAX_PRICES:]))
