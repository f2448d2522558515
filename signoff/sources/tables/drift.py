"""How a table differs from the one in the last delivered report."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import date
from typing import Any

from signoff.core.snapshot import Snapshot
from signoff.sources.tables.profile import Profile
from signoff.sources.tables.words import share, written

# Smaller moves than these come with any new rows.
NULL_POINTS = 1
MEDIAN_PERCENT = 10


def drift_facts(profile: Profile, digest: str, baseline: Snapshot | None, as_of: date) -> list[str]:
    if not baseline or not (before := baseline.facts.get("profile")):
        return []
    now = asdict(profile)
    same_names = list(before["columns"]) == list(now["columns"])
    if before == now or (same_names and digest == baseline.facts.get("digest")):
        # Dropping the dated lines of the last report would make an unchanged table look changed.
        return [fact["text"] for fact in baseline.facts.get("drift", [])]
    lead = f"Drift found on {as_of}, against the report before: "
    return [f"{lead}{change}." for change in _changes(before, now)]


def _changes(before: dict[str, Any], now: dict[str, Any]) -> Iterator[str]:
    for key in ("rows", "duplicate_rows"):
        if before[key] != now[key]:
            yield f"The number of {key.replace('_', ' ')} {_move(before[key], now[key])}"
    for name in before["columns"]:
        if name not in now["columns"]:
            yield f"Column {name} is gone"
    for name, new in now["columns"].items():
        if not (old := before["columns"].get(name)):
            yield f"Column {name} is new"
            continue
        if old["type"] != new["type"]:
            yield f"Column {name} changed type from {old['type']} to {new['type']}"
        was, is_now = share(old["nulls"], before["rows"]), share(new["nulls"], now["rows"])
        if round(abs(is_now - was), 1) >= NULL_POINTS or (is_now and not was):
            yield (
                f"Column {name} went from {old['nulls']} empty ({written(was)}%) "
                f"to {new['nulls']} empty ({written(is_now)}%)"
            )
        medians = old["median"], new["median"]
        if None not in medians and _has_moved(*medians):
            yield f"Column {name} has a median that {_move(*medians)}"


def _has_moved(old: float, new: float) -> bool:
    return old != new and abs(new - old) * 100 >= abs(old) * MEDIAN_PERCENT


def _move(old: float, new: float) -> str:
    text = f"{'rose' if new > old else 'fell'} from {written(old)} to {written(new)}"
    return f"{text} ({written(round(100 * abs(new - old) / abs(old), 1))}%)" if old else text
