"""This run's readings, set beside what the readers last had."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Literal

from signoff.core.baseline import Baseline
from signoff.core.change import Change
from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import as_of, key
from signoff.sources.changes.copies import once_each
from signoff.sources.changes.difference import Difference
from signoff.sources.changes.differences import differences
from signoff.sources.changes.lines import Line, compare
from signoff.sources.changes.noise import Streak, may_be_noise, restless, streaks_after, unsteady
from signoff.sources.source import Source

State = Literal["unavailable", "first read", "new", "changed", "partly read", "unchanged"]

# Of one source in one run. Prices come first, and the rest is counted.
MAX_CHANGES = 1000
# A page that has lost half of its text, and at least this many characters, has been rewritten.
_REWRITTEN_CHARACTERS = 2000
_TOLD = ("kind", "subject", "was", "now", "price")


@dataclass(frozen=True)
class Reading:
    """A source, or a page that a feed's new entry leads to."""

    snapshot: Snapshot
    baseline: Baseline | None = None
    # What shows noise: the source as it was a moment later, and how it changed in recent runs.
    second: Snapshot | None = None
    last_streaks: Mapping[str, Streak] = field(default_factory=dict)

    def with_second(self, second: Snapshot) -> "Reading":
        """It keeps its comparison with the baseline, which is slow and stays the same."""
        again = replace(self, second=second)
        vars(again).update(_compared=self._compared, _differences=self._differences)
        return again

    @cached_property
    def lines(self) -> list[Line]:
        """Marked only where there is news."""
        news = {index for difference in self.news for index in difference.lines}
        return [
            line if index in news or not line.mark else line._replace(mark="")
            for index, line in enumerate(self._compared)
            if line.mark != "old" or (index in news and not self._shows_less)
        ]

    @cached_property
    def rewritten(self) -> bool:
        """Most of it is new, so its old text would only be in the way."""
        size = Counter[str]()
        for line in self.lines:
            size[line.mark] += 0 if line.block.furniture else len(line.text)
        return min(size["old"], size["new"]) > size[""] and size["old"] > _REWRITTEN_CHARACTERS

    @property
    def changed_figures(self) -> list[Line]:
        figures = (d for d in self.news if d.kind == "figure" or (d.price and not self.rewritten))
        return [self._compared[index] for difference in figures for index in difference.lines]

    @cached_property
    def news(self) -> list[Difference]:
        left_out = set(self.noise)
        news = [difference for difference in self._differences if difference not in left_out]
        return once_each(news) if self.snapshot.kind == "page" else news

    @cached_property
    def noise(self) -> list[Difference]:
        found = restless(self._differences, self.snapshot, self.streaks)
        if self.second and self._differences:
            found += unsteady(self._differences, self.snapshot, self.second)
        return list(dict.fromkeys(found))

    @cached_property
    def streaks(self) -> dict[str, Streak]:
        return streaks_after(self._differences, self.snapshot, self.last_streaks)

    @property
    def in_doubt(self) -> bool:
        """A second reading could show some of its news to be noise."""
        return any(map(may_be_noise, self.news))

    @cached_property
    def state(self) -> State:
        if not self.snapshot.live:
            return "unavailable"
        if not self.baseline:
            return "first read" if self.snapshot.watched else "new"
        if self.news:
            return "changed"
        return "partly read" if self.snapshot.not_read else "unchanged"

    def changes(self, on: date) -> list[Change]:
        if not self.baseline:
            return []
        news = sorted(self.news, key=lambda d: (not d.price, d.kind != "figure"))
        if (more := len(news) - MAX_CHANGES) > 1:
            news[MAX_CHANGES:] = [Difference("more", "", now=f"{more:,} more changes")]
        old, new = self.baseline.snapshot, self.snapshot
        changes = (
            Change(
                source=new.address,
                since=self.baseline.as_of,
                on=on,
                **{name: getattr(difference, name) for name in _TOLD},
            )
            for difference in news
        )
        return [c.model_copy(update={"private": not _may_be_shown(c, old, new)}) for c in changes]

    @property
    def restates(self) -> bool:
        """It says what its flat baseline says, with the structure that the baseline lacks."""
        return self.state == "unchanged" and "flat_text" in self.snapshot.facts

    @cached_property
    def earlier_copy(self) -> Snapshot | None:
        """The baseline under an address of its own, where it says what today's copy does not."""
        if not self.baseline or self.state in ("unchanged", "partly read") or self._shows_less:
            return None
        old = self.baseline.snapshot
        facts = old.facts | {"source": old.address, "parquet": None}
        address = as_of(old.address, self.baseline.as_of)
        return old.model_copy(update={"address": address, "watched": False, "facts": facts})

    @cached_property
    def _shows_less(self) -> bool:
        """A table's baseline has columns or rows that its owner may have hidden since."""
        if not self.baseline or self.baseline.snapshot.kind != "table":
            return False
        (columns, rows), (columns_now, rows_now) = map(
            _shown_of, (self.baseline.snapshot, self.snapshot)
        )
        return not columns <= columns_now or rows > rows_now

    @cached_property
    def _compared(self) -> list[Line]:
        if not self.snapshot.live:
            return []
        return compare(self.baseline.snapshot if self.baseline else None, self.snapshot)

    @cached_property
    def _differences(self) -> list[Difference]:
        if not self.baseline or not self.snapshot.live:
            return []
        return differences(self.baseline.snapshot, self.snapshot, self._compared)


def _shown_of(table: Snapshot) -> tuple[set[str], bool]:
    """Its columns, and whether it gives rows."""
    columns = table.facts.get("profile", {}).get("columns", ())
    return set(columns), any(block.cells for block in table.document.blocks)


def _may_be_shown(change: Change, old: Snapshot, new: Snapshot) -> bool:
    """Nobody chooses what the list shows, so of a private source it shows less than a report may.

    A page that anyone on the office's network can open gives its figures. A file, a query or a
    page behind a login gives nothing.
    """
    if not old.private and not new.private:
        return True
    is_open = new.facts.get("needs_no_login", False) and old.facts.get("needs_no_login", True)
    return bool(is_open) and change.is_a_value


def recall(snapshots: Iterable[Snapshot], baselines: Mapping[str, Baseline]) -> list[Reading]:
    return [Reading(s, baselines.get(s.address) if s.watched else None) for s in snapshots]


def readings_of(sources: Iterable[Source], readings: Sequence[Reading]) -> list[Reading]:
    """These sources' own readings, and those of the pages that they lead to."""
    wanted = {key(source.address) for source in sources}
    return [reading for reading in readings if source_of(reading.snapshot) in wanted]


def source_of(snapshot: Snapshot) -> str:
    """The key of the source that it is, is an earlier copy of, or is linked from."""
    linked_from = None if snapshot.watched else snapshot.facts.get("source")
    return key(linked_from or snapshot.address)
