"""What a real run read, kept outside the ledger so that it can be replayed."""

from datetime import date

from pydantic import BaseModel

from signoff.core.markup import fenced
from signoff.core.period import Period
from signoff.core.snapshot import Gathered, Snapshot
from signoff.ledger import rounds
from signoff.ledger.record import RunRecord


class Frozen(BaseModel, frozen=True):
    run_id: str
    as_of: date
    category: str | None
    gathered: Gathered
    snapshots: tuple[Snapshot, ...]
    # What the readers had been told by then, or a replay would repeat the run's own report.
    earlier_reports: tuple[str, ...]
    period: Period | None = None
    # What the writer's tools answered. None in a case from before these were kept.
    tool_results: tuple[Snapshot, ...] | None = None

    @classmethod
    def of(cls, run: RunRecord, gathered: Gathered, earlier_reports: list[str]) -> "Frozen":
        snapshots = run.snapshots()
        return cls(
            run_id=run.id,
            as_of=run.row.as_of,
            category=run.row.category,
            gathered=gathered,
            snapshots=tuple(snapshot for snapshot in snapshots if snapshot.kind != "tool"),
            earlier_reports=tuple(earlier_reports),
            period=run.period,
            tool_results=tuple(snapshot for snapshot in snapshots if snapshot.kind == "tool"),
        )

    def restore_into(self, run: RunRecord) -> None:
        """Leave the run as if it had gathered all this itself."""
        text = self.gathered.text
        unlisted = [s for s in self.snapshots if s.live and s.address not in text]
        if unlisted:
            # The first writer found these by searching, which a replay cannot do.
            pages = fenced("pages", "\n".join(f"{s.address} - {s.title}" for s in unlisted))
            text += f"\n\nThese pages can be fetched too:\n{pages}"
        rounds.save_gathering(run, self.gathered.model_copy(update={"text": text}), self.snapshots)
