"""What every kind of source has in common."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from pydantic import Field

from signoff.core.period import Period
from signoff.core.snapshot import Snapshot
from signoff.core.spec import Spec
from signoff.sources.fetcher import Fetcher


@dataclass(frozen=True)
class SourceContext:
    """What a source may use while it is read."""

    root: Path
    fetcher: Fetcher
    as_of: date
    # An address as it stood when the last report was delivered.
    baseline: Callable[[str], Snapshot | None]
    # Another deployment's last delivered report.
    last_report: Callable[[str], Snapshot | None]
    period: Period | None = None


class Source(Spec):
    required: bool = Field(default=False, description="If it cannot be read, the run escalates.")

    @property
    @abstractmethod
    def address(self) -> str:
        """How the writer cites it."""

    @property
    def may_vary(self) -> bool:
        """Two readings a moment apart may differ, and a second one does no harm."""
        return False

    def was_stored_as(self, address: str) -> bool:
        """Whether that is its address too, with other secrets struck from it than today."""
        return False

    @abstractmethod
    def read(self, around: SourceContext) -> list[Snapshot]:
        """Its own snapshot, then any that it leads to. Raises `Unreadable`."""
