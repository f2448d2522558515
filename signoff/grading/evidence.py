"""All that a grading may see besides the draft and the rubric."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from signoff.core.clock import now
from signoff.core.period import Period
from signoff.core.snapshot import Snapshot, ToolUse
from signoff.sources.library import LibraryView
from signoff.sources.passages import Passage


@dataclass(frozen=True)
class Evidence:
    """Nothing here comes from the writer's instructions, reasoning, asides or earlier drafts."""

    library: LibraryView
    task: str = ""
    # The run's date, not today's, so a regrade gives the same answer.
    as_of: date = field(default_factory=lambda: now().date())
    # Delivered reports of the same deployment, newest first.
    earlier_reports: Sequence[str] = ()
    # The workspace's folder.
    root: Path = field(default_factory=Path.cwd)
    # For process criteria alone. None where the draft did not come from a run.
    tool_uses: Sequence[ToolUse] | None = None
    cost_usd: float = 0
    # What the report must be about, if the deployment has a `period`.
    period: Period | None = None
    # Handed in with a report from elsewhere. A sentence that cites nothing may rest on these.
    given: Sequence[Snapshot] = ()
    # The passage behind each mark that code wrote. None if the draft did not cite by id.
    passages: Mapping[int, Passage] | None = None

    def beside(self, *snapshots: Snapshot) -> "Evidence":
        return replace(self, library=self.library.beside(*snapshots))
