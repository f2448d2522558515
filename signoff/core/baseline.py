"""What a source said when the readers last heard of it."""

from dataclasses import dataclass
from datetime import date

from signoff.core.snapshot import Snapshot


@dataclass(frozen=True)
class Baseline:
    snapshot: Snapshot
    # The date of the run that read it.
    as_of: date
