"""What a real run read, kept outside the ledger so that it can be replayed."""

from datetime import date

from pydantic import BaseModel

from signoff.core.markup import fenced
from signoff.core.period import Period
from signoff.core.snapshot import Gathered, Snapshot
from signoff.ledger import rounds
from signoff.ledger.feedback import wrong_marks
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
    # The report, if a reader marked it wrong.
    wrong_report: str = ""

    @classmethod
    def of(cls, run: RunRecord, gathered: Gathered, earlier_reports: list[str]) -> "Frozen":
        snapshots, report = run.snapshots(), run.best()
        return cls(
            run_id=run.id,
            as_of=run.row.as_of,
            category=run.row.category,
            gathered=gathered,
            snapshots=tuple(snapshot for snapshot in snapshots if snapshot.kind != "tool"),
            earlier_reports=tuple(earlier_reports),
            period=run.period,
            tool_results=tuple(snapshot for snapshot in snapshots if snapshot.kind == "tool"),
            wrong_report=report.text if report and wrong_marks(run.database, run.id) else "",
        )

    def restore_into(self, run: RunRecord) -> None:
        """Leave the run as if it had gathered all this itself."""
        gathered, writers = self.gathered, self.gathered.material.get("")
        listed = writers.shown() if writers else gathered.text
        # The first writer found these by searching, which a replay cannot do.
        found = [s for s in self.snapshots if s.live and s.address not in listed]
        pages = fenced("pages", "\n".join(f"{s.address} - {s.title}" for s in found))
        note = f"These pages can be fetched too:\n{pages}" if found else ""
        changes: dict[str, object] = {"text": f"{gathered.text}\n\n{note}".strip()}
        if writers:
            # Its passages are chosen afresh, since the task or the reader may be what is on trial.
            writers = writers.model_copy(update={"after": (*writers.after, note)})
            material = gathered.material | {"": writers}
            changes = {"material": material, "text": "", "for_specialists": {}}
        rounds.save_gathering(run, gathered.model_copy(update=changes), self.snapshots)
