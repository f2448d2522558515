"""Everything that one run has saved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import Any, TypedDict, TypeVar, Unpack

from sqlmodel import Session, col, func, select, update

from signoff.core.clock import now
from signoff.core.loop import Attempt, best
from signoff.core.period import Period
from signoff.core.snapshot import Gathered, Snapshot, ToolUse
from signoff.core.verdict import Verdict
from signoff.ledger.database import Database
from signoff.ledger.gradings import gradings_of
from signoff.ledger.tables import (
    FlowRun,
    OfRun,
    Run,
    StoredDraft,
    StoredFinding,
    StoredSnapshot,
    StoredVerdict,
    ToolCall,
)
from signoff.ledger.work import Gathering, RunState

Row = TypeVar("Row", bound=OfRun)
State = TypeVar("State", bound=RunState)


class LeaseLost(Exception):
    """The run has passed to another process, or to a person's decision."""


class Details(TypedDict, total=False):
    """What may be noted on a run. Its status, result and lease change only in `lifecycle`."""

    as_of: date
    period: dict[str, Any]
    started_at: datetime
    category: str
    routing: str
    rubric_hash: str | None
    outage: bool
    down: str | None
    remembered: bool
    owner_told: bool
    resume_with_serve: bool
    relaunched_at: datetime
    rescues: int


class RunRecord:
    """A handle that caches nothing: each read sees what any process has saved.

    One that has a lease is fenced: it writes nothing once that lease has lost the run.
    """

    def __init__(self, database: Database, run_id: str, lease: str | None = None) -> None:
        self.database = database
        self.id = run_id
        self._lease = lease

    @property
    def row(self) -> Run:
        with self.database.read() as session:
            return session.get_one(Run, self.id)

    @property
    def period(self) -> Period | None:
        return Period.model_validate(stored) if (stored := self.row.period) else None

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Session]:
        """One transaction. It holds the run's row, so no takeover can come in the middle."""
        with self.database.write(lock) as session:
            if self._lease:
                held = update(Run).where(col(Run.id) == self.id, col(Run.lease) == self._lease)
                if not session.exec(held.values(heartbeat_at=now())).rowcount:
                    raise LeaseLost
            yield session

    def confirm(self) -> None:
        """Raise `LeaseLost` as a write would. For what cannot be taken back, such as sending."""
        with self.write():
            pass

    def note(self, **details: Unpack[Details]) -> None:
        with self.write() as session:
            session.exec(update(Run).where(col(Run.id) == self.id).values(**details))

    def attach(self, flow_run_id: str) -> None:
        """This is the flow run that works on it now, or is queued to."""
        with self.write(lock=f"flow-run:{flow_run_id}") as session:
            session.merge(FlowRun(id=flow_run_id, run_id=self.id))
            session.exec(update(Run).where(col(Run.id) == self.id).values(flow_run_id=flow_run_id))

    def add(self, row: Row) -> Row:
        with self.write() as session:
            session.add(row)
        return row

    def rows(self, table: type[Row], *conditions: Any) -> list[Row]:
        """Oldest first."""
        query = select(table).where(table.run_id == self.id, *conditions).order_by(col(table.id))
        with self.database.read() as session:
            return list(session.exec(query))

    def put(self, state: RunState) -> None:
        with self.write(lock=f"state:{self.id}") as session:
            session.merge(state)

    def get(self, table: type[State], **key: object) -> State | None:
        with self.database.read() as session:
            return session.get(table, {"run_id": self.id, **key})

    def all(self, table: type[State], *conditions: Any) -> list[State]:
        with self.database.read() as session:
            return list(session.exec(select(table).where(table.run_id == self.id, *conditions)))

    def add_snapshot(self, snapshot: Snapshot) -> None:
        self.add(stored_snapshot(self.id, snapshot))

    def snapshots(self) -> list[Snapshot]:
        """The latest reading of each address."""
        rows = self.rows(StoredSnapshot, ~col(StoredSnapshot.withdrawn))
        latest = {row.address: row.content for row in rows}
        return [Snapshot.model_validate(content) for content in latest.values()]

    def gathered(self) -> Gathered | None:
        stored = self.get(Gathering)
        return Gathered.model_validate(stored.content) if stored else None

    def tool_uses(self) -> list[ToolUse]:
        return [ToolUse.model_validate(row, from_attributes=True) for row in self.rows(ToolCall)]

    def add_verdict(
        self, draft_number: int, verdict: Verdict, rubric_hash: str, rivals: Sequence[Attempt] = ()
    ) -> None:
        """Save the run's own grading, and choose between this draft and its `rivals`."""
        [draft] = self.rows(StoredDraft, StoredDraft.number == draft_number)
        others = [rival for rival in rivals if rival.number != draft_number]
        chosen = best([*others, Attempt(draft_number, draft.text, verdict, draft.round)])
        graded = select(func.count(col(StoredVerdict.draft_number).distinct()))
        with self.write() as session:
            self._store(session, draft_number, verdict, rubric_hash, regrade=False)
            iterations = session.exec(graded.where(StoredVerdict.run_id == self.id)).one()
            self._score(session, chosen.verdict, iterations=iterations, chosen_draft=chosen.number)

    def add_regrade(self, draft_number: int, verdict: Verdict, rubric_hash: str) -> None:
        """Scores by two rubrics do not compete, so this one stands alone."""
        with self.write() as session:
            self._store(session, draft_number, verdict, rubric_hash, regrade=True)
            self._score(session, verdict)

    def verdicts(self) -> list[tuple[StoredVerdict, Verdict]]:
        """Every grading, superseded ones too, oldest first."""
        return gradings_of(self.database, [self.id])[self.id].verdicts

    def attempts(self, *, regraded: bool = False) -> list[Attempt]:
        return gradings_of(self.database, [self.id])[self.id].attempts(regraded=regraded)

    def best(self) -> Attempt | None:
        """The draft that the run has chosen to deliver or escalate."""
        chosen = self.row.chosen_draft
        return next((attempt for attempt in self.attempts() if attempt.number == chosen), None)

    def _score(self, session: Session, verdict: Verdict, **totals: int) -> None:
        its_own = update(Run).where(col(Run.id) == self.id)
        session.exec(its_own.values(score=verdict.score, max_score=verdict.max_score, **totals))

    def _store(
        self, session: Session, number: int, verdict: Verdict, rubric_hash: str, *, regrade: bool
    ) -> None:
        stored = StoredVerdict(
            run_id=self.id,
            draft_number=number,
            round=session.exec(select(Run.round).where(Run.id == self.id)).one(),
            rubric_hash=rubric_hash,
            regrade=regrade,
            result=verdict.result,
            score=verdict.score,
            **verdict.model_dump(mode="json", exclude={"findings"}),
        )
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


def stored_snapshot(run_id: str, snapshot: Snapshot) -> StoredSnapshot:
    content = snapshot.model_dump(mode="json")
    return StoredSnapshot(run_id=run_id, address=snapshot.address, content=content)
