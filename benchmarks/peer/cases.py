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
    peer: Literal["rewrites", "edits a file"] = "rewrites"
    # The peer keeps only the one file tool that it cannot be without.
    lean_peer: bool = False
    # How Signoff's writer gets a fact that its prompt left out.
    looks_up_by: Literal["search_sources", "fetch"] = "search_sources"
    when_unchanged: Literal["write", "skip"] = "write"
    # The most that Signoff may take, over the peer.
    cost_target: float | None = None
    time_target: float | None = None


_REFERENCE = Case("Reference job, first week", cost_target=0.75, time_target=0.5)
_WATCH_LIST = Case("Watch list, first week", pages=24, tokens=150_000)
_LATER = replace(_WATCH_LIST, changed=0.1)

CASES = {
    "watch-later": replace(_LATER, title="Watch list, 10% changed", cost_target=0.33),
    "reference": _REFERENCE,
    "reference-later": replace(_REFERENCE, title="Reference job, 10% changed", changed=0.1),
    "skip": Case("Nothing changed, `skip`", changed=0, when_unchanged="skip", cost_target=0),
    "file": Case("Reference job, peer edits a file", peer="edits a file"),
    "lean": Case("Reference job, peer without its unused file tools", lean_peer=True),
    "passes": Case("Reference job, first draft passes", revisions=0),
    "searches": Case("Reference job, eight searches and thinking", searches=8, thinks=True),
    "reference-busy": replace(_REFERENCE, title="Reference job, 25% changed", changed=0.25),
    "reference-rewritten": replace(_REFERENCE, title="Reference job, all changed", changed=1),
    "watch-first": _WATCH_LIST,
    "watch-file": replace(
        _LATER, title="Watch list, 10% changed, peer edits a file", peer="edits a file"
    ),
    "watch-fetch": replace(
        _LATER, title="Watch list, 10% changed, writer fetches whole pages", looks_up_by="fetch"
    ),
    "watch-rewritten": replace(_WATCH_LIST, title="Watch list, all changed", changed=1),
}
