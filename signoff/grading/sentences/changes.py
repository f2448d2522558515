"""What the judge is shown of the change list, whatever a statement cites."""

from signoff.core.markup import fenced
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Quote

# Of each source. The list puts prices and other figures first.
_MOST_CHANGES = 20
_LONGEST_LINE = 240
_NOTE = (
    "code's list of what changed since the last report. Fail a statement that says something "
    "is unchanged where this lists a change to it, or newly changed where this lists none"
)


class ChangeList:
    def __init__(self, listed: Snapshot | None) -> None:
        self._listed = listed
        blocks = listed.document.blocks if listed else ()
        self._states = "\n".join(block.text for block in blocks if block.kind != "item")
        lines, room = [], 0
        for block in blocks:
            room = room - 1 if block.kind == "item" else _MOST_CHANGES
            if room >= 0:
                lines.append(block.text[:_LONGEST_LINE] if block.kind == "item" else block.text)
            elif room == -1:
                lines.append("And more.")
        self.shown = [fenced("changes", "\n".join(lines), note=_NOTE)] if listed else []

    def find(self, quote: str) -> Quote | None:
        """That a source is unchanged needs no citation of its own. What it says does."""
        if not self._listed or not locate(quote, self._states):
            return None
        return Quote(text=quote, address=self._listed.address, private=self._listed.private)
