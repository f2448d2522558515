"""This run's readings, set beside what the readers last had."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from signoff.core.baseline import Baseline
from signoff.core.snapshot import Snapshot
from signoff.sources.addresses import as_of, key
from signoff.sources.changes import Line, compare
from signoff.sources.library import Library
from signoff.sources.source import Source

State = Literal["unavailable", "first read", "new", "changed", "partly read", "unchanged"]


@dataclass(frozen=True)
class Reading:
    """A source, or a page that a feed's new entry leads to."""

    snapshot: Snapshot
    baseline: Baseline | None = None

    @cached_property
    def lines(self) -> list[Line]:
        if not self.snapshot.live:
            return []
        return compare(self.baseline.snapshot if self.baseline else None, self.snapshot)

    @cached_property
    def state(self) -> State:
        if not self.snapshot.live:
            return "unavailable"
        if not self.baseline:
            return "first read" if self.snapshot.watched else "new"
        # A table's rows can change and leave its profile as it was. A new period is news too.
        now, before = self.snapshot.facts, self.baseline.snapshot.facts
        same_data = all(now.get(fact) == before.get(fact) for fact in ("digest", "period"))
        if not same_data or any(line.mark for line in self.lines):
            return "changed"
        return "partly read" if self.snapshot.not_read else "unchanged"

    @property
    def restates(self) -> bool:
        """It says what its flat baseline says, with the structure that the baseline lacks."""
        return self.state == "unchanged" and "flat_text" in self.snapshot.facts

    @cached_property
    def earlier_copy(self) -> Snapshot | None:
        """The baseline under an address of its own, where it says what today's copy does not."""
        if not self.baseline or self.state in ("unchanged", "partly read"):
            return None
        old = self.baseline.snapshot
        facts = old.facts | {"source": old.address, "parquet": None}
        address = as_of(old.address, self.baseline.as_of)
        return old.model_copy(update={"address": address, "watched": False, "facts": facts})


def recall(snapshots: Iterable[Snapshot], baselines: Mapping[str, Baseline]) -> list[Reading]:
    return [Reading(s, baselines.get(s.address) if s.watched else None) for s in snapshots]


def readings_of(sources: Iterable[Source], readings: Sequence[Reading]) -> list[Reading]:
    """These sources' own readings, and those of the pages that they lead to."""
    wanted = {key(source.address) for source in sources}
    return [reading for reading in readings if _source_of(reading.snapshot) in wanted]


def uncited(changed: Iterable[str], cited: Iterable[str], library: Library) -> list[str]:
    """The changed sources that no citation leads to. A feed's page or an earlier copy counts."""
    snapshots = filter(None, map(library.get, cited))
    covered = {_source_of(snapshot) for snapshot in snapshots}
    return [address for address in changed if key(address) not in covered]


def _source_of(snapshot: Snapshot) -> str:
    linked_from = None if snapshot.watched else snapshot.facts.get("source")
    return key(linked_from or snapshot.address)
