"""One difference between two readings, before it is known to be news."""

from collections.abc import Hashable
from dataclasses import dataclass

from signoff.core.change import ChangeKind

# A word or figure of one reading: its line, its cell, and where it starts there.
Spot = tuple[Hashable, Hashable, int]


@dataclass(frozen=True)
class Difference:
    kind: ChangeKind
    subject: str
    was: str = ""
    now: str = ""
    price: bool = False
    # The compared lines that it accounts for.
    lines: tuple[int, ...] = ()
    # What differs in the earlier reading, taken widely, and in the later one, taken narrowly.
    went: frozenset[Spot] = frozenset()
    came: frozenset[Spot] = frozenset()
    # Equal from run to run for a value that is replaced where it stands. Otherwise None.
    place: Hashable = None
    is_moment: bool = False
    # In a card or a table, where a source sets out its facts.
    is_set_out: bool = False
    is_item: bool = False

    @property
    def is_quantity(self) -> bool:
        return self.kind == "figure" and not self.is_moment
