"""What the judge is shown of the change list, whatever a statement cites."""

from collections.abc import Collection
from itertools import chain, zip_longest

from signoff.core.markup import fenced
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Quote

# For each source that is cited, or of all sources in turn. Prices and other figures come first.
_MOST_CHANGES = 20
_LONGEST_LINE = 240
_NOTE = (
    "code's list of what changed since the last report. Fail a statement that says something "
    "is unchanged where this lists a change to it, or newly changed where this lists none"
)


class ChangeList:
    def __init__(self, listed: Snapshot | None) -> None:
        self._listed = listed
        # From each source's state, which names it, to its changes.
        self._changes: dict[str, list[str]] = {}
        own: list[str] = []
        for block in listed.document.blocks if listed else ():
            if block.kind == "item":
                own.append(block.text[:_LONGEST_LINE])
            else:
                own = self._changes.setdefault(block.text, [])

    def shown(self, cited: Collection[str]) -> list[str]:
        """The changes at these addresses. A statement that cites none of them may be about any."""
        if not self._listed:
            return []
        names = [f"{address}{end}: " for address in cited for end in ("", ")")]
        about = [state for state in self._changes if any(name in state for name in names)]
        if about and self._listed.address not in cited:
            return [self._fenced({state: _MOST_CHANGES}) for state in about]
        turns = zip_longest(*([state] * len(own) for state, own in self._changes.items()))
        first = list(filter(None, chain(*turns)))[: 2 * _MOST_CHANGES]
        return [self._fenced({state: first.count(state) for state in self._changes})]

    def find(self, quote: str) -> Quote | None:
        """That a source is unchanged needs no citation of its own. What it says does."""
        if not self._listed or not locate(quote, "\n".join(self._changes)):
            return None
        return Quote(text=quote, address=self._listed.address, private=self._listed.private)

    def _fenced(self, counts: dict[str, int]) -> str:
        lines = []
        for state, count in counts.items():
            own = self._changes[state]
            lines += [state, *own[:count], *["And more."] * (len(own) > count)]
        return fenced("changes", "\n".join(lines), note=_NOTE)
