"""Telling news from what differs on every visit, by evidence. In doubt, a difference is news."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.sources.changes.difference import Difference
from signoff.sources.changes.differences import differences
from signoff.sources.changes.lines import compare

# A value that has changed in this many runs in a row is noise, from the last of them on.
RUNS_IN_A_ROW = 4
# What is more than this share of a source is the source, not noise in it.
_MOST_NOISE = 0.5
_SMALL_CHARACTERS = 200


class Streak(NamedTuple):
    """How one place in a source has behaved in the latest runs."""

    # A hash of what stood there.
    value: str
    runs: int
    noise: bool


def streaks_from(stored: Mapping[str, Any]) -> dict[str, Streak]:
    return {place: Streak(*streak) for place, streak in stored.items()}


def may_be_noise(difference: Difference) -> bool:
    return not difference.price and bool(difference.went or difference.came)


def unsteady(found: Sequence[Difference], first: Snapshot, second: Snapshot) -> list[Difference]:
    """Those that lie wholly in text which differs between two readings of one run."""
    again = differences(first, second, compare(first, second))
    if second.unread != first.unread or _is_most_of(first, again):
        return []
    spots = {spot for difference in again for spot in difference.went}
    gained = {difference.now for difference in again}

    def is_unsteady(difference: Difference) -> bool:
        is_back = difference.was in gained
        if not difference.came:
            return is_back and difference.kind == "removed"
        # Servers that are part way through an update give a figure's old and new value by turns.
        return difference.came <= spots and not (is_back and difference.kind == "figure")

    return [difference for difference in filter(may_be_noise, found) if is_unsteady(difference)]


def streaks_after(
    found: Sequence[Difference], snapshot: Snapshot, before: Mapping[str, Streak]
) -> dict[str, Streak]:
    """`before` is what this gave in the last run, whether or not that one moved the baseline."""
    streaks = {}
    for difference in found:
        if _may_be_restless(difference, snapshot):
            place, value = digest(difference.place), digest(difference.now)
            last = before.get(place, Streak("", 0, False))
            runs = 0 if value == last.value else last.runs + 1
            # A quantity that has come to rest is news again, or readers would keep its old value.
            stays_noise = last.noise and not difference.is_quantity
            streaks[place] = Streak(value, runs, runs >= RUNS_IN_A_ROW if runs else stays_noise)
    return streaks


def restless(
    found: Sequence[Difference], snapshot: Snapshot, streaks: Mapping[str, Streak]
) -> list[Difference]:
    """Those that have changed in every recent run."""
    noisy = {place for place, streak in streaks.items() if streak.noise}
    own = [d for d in found if noisy and _may_be_restless(d, snapshot) and digest(d.place) in noisy]
    return [] if _is_most_of(snapshot, own) else own


def _may_be_restless(difference: Difference, snapshot: Snapshot) -> bool:
    """In data, a table, a card or a list, a count that moves every week is what people watch."""
    if difference.place is None or not may_be_noise(difference):
        return False
    if snapshot.kind == "json":
        return difference.is_moment
    is_fact = difference.is_set_out or (difference.is_item and difference.is_quantity)
    return snapshot.kind == "feed" or (snapshot.kind == "page" and not is_fact)


def _is_most_of(snapshot: Snapshot, found: Sequence[Difference]) -> bool:
    size = sum(len(block.text) for block in snapshot.document.blocks if not block.furniture)
    differing = sum(len(difference.was) for difference in found if difference.kind != "link")
    return differing > max(_MOST_NOISE * size, _SMALL_CHARACTERS)
