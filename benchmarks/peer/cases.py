"""The rows of the comparison."""

from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True)
class Case:
    title: str
    pages: int = 6
    tokens: int = 22_000
    # The share of the text that changed since a delivered report. None in the first week.
    changed: float | None = None
    revisions: int = 2
    searches: int = 0
    thinks: bool = False
    # How Signoff's writer gets a fact that its prompt left out.
    looks_up_by: Literal["search_sources", "fetch"] = "search_sources"
    # The most that Signoff may take, over the peer's cheaper set-up.
    cost_target: float | None = None
    time_target: float | None = None


_REFERENCE = Case("Reference job, first week", cost_target=0.75, time_target=0.85)
_WATCH_LIST = Case("Watch list, first week", 24, 150_000, cost_target=0.33, time_target=1)

CASES = {
    "watch-first": _WATCH_LIST,
    "watch-later": replace(
        _WATCH_LIST, title="Watch list, 10% changed", changed=0.1, cost_target=0.25
    ),
    "watch-rewritten": replace(_WATCH_LIST, title="Watch list, all changed", changed=1),
    "reference": _REFERENCE,
    "reference-later": replace(_REFERENCE, title="Reference job, 10% changed", changed=0.1),
    "reference-busy": replace(_REFERENCE, title="Reference job, 25% changed", changed=0.25),
    "reference-rewritten": replace(_REFERENCE, title="Reference job, all changed", changed=1),
    "passes": Case(
        "Reference job, first draft passes", revisions=0, cost_target=0.85, time_target=0.85
    ),
    "searches": Case(
        "Reference job, eight searches and thinking",
        searches=8,
        thinks=True,
        cost_target=0.6,
        time_target=1,
    ),
    "watch-fetch": Case(
        "Watch list, first week, writer fetches whole pages", 24, 150_000, looks_up_by="fetch"
    ),
}
