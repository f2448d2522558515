"""Which of a feed's entries are new. Guids cannot tell alone: feeds reuse and renew them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any

from signoff.core.snapshot import Snapshot

MAX_REMEMBERED = 10_000

# One of a feed's `facts["entries"]`.
Listed = dict[str, Any]


def _guid(entry: Listed) -> str:
    # Ledger format 0001 kept it as the id.
    return str(entry.get("guid", entry["id"]))


# What makes two entries the same, surest first. A mark with an empty part tells nothing.
_MARKS: tuple[Callable[[Listed], tuple[Hashable, ...]], ...] = (
    lambda entry: (entry["id"],),
    lambda entry: (entry["link"] + entry["title"], entry["at"]),
    lambda entry: (_guid(entry), entry["link"]),
    lambda entry: (_guid(entry), entry["title"]),
    lambda entry: (_guid(entry), entry["at"]),
    lambda entry: (entry["link"], entry["title"]),
    lambda entry: (entry["link"], entry["at"]),
    lambda entry: (entry["title"], entry["at"]),
    lambda entry: (not (entry["link"] or entry["title"]) and _guid(entry),),
)


def remembering(feed: Snapshot, baseline: Snapshot) -> Snapshot:
    """The feed, in which each entry that the baseline had keeps the id that it had there.

    It also knows the entries that have left it, in case they come back.
    """
    entries: list[Listed] = feed.facts["entries"]
    earlier: list[Listed] = baseline.facts["entries"]
    kept: dict[str, str] = {}
    for mark in _MARKS:
        before, taken = _by_unique(mark, earlier), set(kept.values())
        for value, own in _by_unique(mark, entries).items():
            if own not in kept and value in before and before[value] not in taken:
                kept[own] = before[value]
    renamed = [entry | {"id": kept.get(entry["id"], entry["id"])} for entry in entries]
    ids = (entry["id"] for entry in renamed + entries)
    seen = list(dict.fromkeys([*ids, *baseline.facts["seen"]]))[:MAX_REMEMBERED]
    return feed.model_copy(update={"facts": feed.facts | {"entries": renamed, "seen": seen}})


def new_links(feed: Snapshot, baseline: Snapshot | None) -> list[str]:
    """Where the entries lead that the readers have not had, newest first."""
    seen = set(baseline.facts.get("seen", ())) if baseline else set()
    new = [entry for entry in feed.facts["entries"] if entry["link"] and entry["id"] not in seen]
    return [entry["link"] for entry in sorted(new, key=lambda e: e["at"] or "", reverse=True)]


def _by_unique(
    mark: Callable[[Listed], tuple[Hashable, ...]], entries: Iterable[Listed]
) -> dict[Hashable, str]:
    """From each mark that only one entry bears to that entry's id."""
    ids: defaultdict[tuple[Hashable, ...], list[str]] = defaultdict(list)
    for entry in entries:
        ids[mark(entry)].append(entry["id"])
    return {value: own[0] for value, own in ids.items() if all(value) and len(own) == 1}
