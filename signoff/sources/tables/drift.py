"""How a table differs from the one in the last delivered report."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date
from typing import Any

from signoff.core.snapshot import Snapshot
from signoff.sources.tables.facts import Fact, about
from signoff.sources.tables.profile import Profile
from signoff.sources.tables.words import share, written

# Smaller moves than these come with any new rows.
NULL_POINTS = 1
MEDIAN_PERCENT = 10


def drift_facts(
    profile: Profile, digest: str, baseline: Snapshot | None, as_of: date
) -> list[Fact]:
    if not baseline or not (before := baseline.facts.get("profile")):
        return []
    now = asdict(profile)
    same_cells = digest == baseline.facts.get("digest") and list(before["columns"]) == list(
        now["columns"]
    )
    if same_cells or before == now:
        # Dropping the dated lines of the last report would make an unchanged table look changed.
        return [Fact(**fact) for fact in baseline.facts.get("drift", [])]
    lead = f"Drift found on {as_of}, against the report before: "
    return [replace(fact, text=lead + fact.text) for fact in _changes(before, now)]


def _changes(before: dict[str, Any], now: dict[str, Any]) -> Iterator[Fact]:
    for key in ("rows", "duplicate_rows"):
        if before[key] != now[key]:
            text, *figures = _move(before[key], now[key])
            yield Fact(f"The number of {key.replace('_', ' ')} {text}.", tuple(figures))
    for name in before["columns"]:
        if name not in now["columns"]:
            yield about(name, "is gone")
    for name, new in now["columns"].items():
        if not (old := before["columns"].get(name)):
            yield about(name, "is new")
            continue
        if old["type"] != new["type"]:
            yield about(name, f"changed type from {old['type']} to {new['type']}")
        was, is_now = share(old["nulls"], before["rows"]), share(new["nulls"], now["rows"])
        if (points := round(abs(is_now - was), 1)) >= NULL_POINTS or (is_now and not was):
            text = (
                f"went from {old['nulls']} empty ({written(was)}%) "
                f"to {new['nulls']} empty ({written(is_now)}%)"
            )
            yield about(name, text, old["nulls"], was, new["nulls"], is_now, points)
        medians = old["median"], new["median"]
        if None not in medians and _has_moved(*medians):
            text, *figures = _move(*medians)
            yield about(name, f"has a median that {text}", *figures)


def _has_moved(old: float, new: float) -> bool:
    return old != new and abs(new - old) * 100 >= abs(old) * MEDIAN_PERCENT


def _move(old: float, new: float) -> tuple[str, *tuple[float, ...]]:
    step = abs(new - old)
    text = f"{'rose' if new > old else 'fell'} from {written(old)} to {written(new)}"
    if not old:
        return text, old, new
    percent = round(100 * step / abs(old), 1)
    return f"{text} ({written(percent)}%)", old, new, step, percent
