"""Everything that one run has saved."""

from typing import Any, TypeVar

from sqlmodel import col, select, update

from signoff.core.loop import Attempt, best
from signoff.core.snapshot import Gathered, Snapshot, ToolUse
from signoff.core.verdict import Verdict
from signoff.ledger.database import Database
from signoff.ledger.gradings import gradings_of
from signoff.ledger.notes import Notes
from signoff.ledger.tables import (
    OfRun,
    Run,
    StoredFinding,
    StoredSnapshot,
    StoredVerdict,
    ToolCall,
)

Row = TypeVar("Row", bound=OfRun)


class RunRecord:
    """A handle that caches nothing: each read sees what any process has saved."""

    def __init__(self, database: Database, run_id: str) -> None:
        self.database = database
        self.id = run_id
        self.notes = Notes(database, run_id)

    @property
    def row(self) -> Run:
        with self.database.read() as session:
            return session.get_one(Run, self.id)

    def update(self, *conditions: Any, **values: Any) -> bool:
        """Change the run if the conditions hold, which is how racing callers act only once."""
        change = update(Run).where(col(Run.id) == self.id, *conditions).values(**values)
        with self.database.write() as session:
            return session.exec(change).rowcount == 1

    def add(self, row: Row) -> Row:
        with self.database.write() as session:
            session.add(row)
        return row

    def rows(self, table: type[Row], *conditions: Any) -> list[Row]:
        """Oldest first."""
        query = select(table).where(table.run_id == self.id, *conditions).order_by(col(table.id))
        with self.database.read() as session:
            return list(session.exec(query))

    def add_snapshot(self, snapshot: Snapshot) -> None:
        content = snapshot.model_dump(mode="json")
        self.add(StoredSnapshot(run_id=self.id, address=snapshot.address, content=content))

    def snapshots(self) -> list[Snapshot]:
        """The latest reading of each address."""
        latest = {row.address: row.content for row in self.rows(StoredSnapshot)}
        return [Snapshot.model_validate(content) for content in latest.values()]

    def set_gathered(self, gathered: Gathered) -> None:
        self.notes.set("gathered", gathered.model_dump(mode="json"))

    def gathered(self) -> Gathered | None:
        stored = self.notes.get("gathered")
        return Gathered.model_validate(stored) if stored else None

    def tool_uses(self) -> list[ToolUse]:
        return [ToolUse.model_validate(row, from_attributes=True) for row in self.rows(ToolCall)]

    def add_verdict(
        self, draft_number: int, verdict: Verdict, rubric_hash: str, *, regrade: bool = False
    ) -> None:
        stored = StoredVerdict(
            run_id=self.id,
            draft_number=draft_number,
            rubric_hash=rubric_hash,
            regrade=regrade,
            result=verdict.result,
            score=verdict.score,
            **verdict.model_dump(mode="json", exclude={"findings"}),
        )
        with self.database.write() as session:
            session.add(stored)
            session.flush()
            assert stored.id
            session.add_all(
                StoredFinding(
                    verdict_id=stored.id,
                    position=position,
                    criterion=finding.id,
                    **finding.model_dump(mode="json", exclude={"id"}),
                )
                for position, finding in enumerate(verdict.findings)
            )
        attempts = self.attempts()
        # Scores by two rubrics do not compete: a regrade's stands alone until the next draft's.
        top = verdict if regrade else best(attempts).verdict
        self.update(iterations=len(attempts), score=top.score, max_score=top.max_score)

    def verdicts(self) -> list[tuple[StoredVerdict, Verdict]]:
        """Every grading, superseded ones too, oldest first."""
        return gradings_of(self.database, [self.id])[self.id].verdicts

    def attempts(self, *, regraded: bool = False) -> list[Attempt]:
        return gradings_of(self.database, [self.id])[self.id].attempts(regraded=regraded)

    def best(self) -> Attempt | None:
        """The draft that the run delivers or escalates."""
        attempts = self.attempts()
        return best(attempts) if attempts else None
