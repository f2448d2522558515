"""Dropping what is bulky and old: what runs read, and what they said to models."""

from dataclasses import dataclass
from datetime import datetime

from sqlmodel import col, delete, func, select, update

from signoff.core.outcome import Status
from signoff.ledger.memory import Memory
from signoff.ledger.outbox import UNSENT, OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import ModelCall, Run, StoredSnapshot, ToolCall
from signoff.ledger.work import Gathering, JudgeAnswer, SavedConversation, SpecialistNotes

_ENDED = (Status.DELIVERED, Status.ESCALATED, Status.REJECTED, Status.SKIPPED)


@dataclass(frozen=True)
class Pruned:
    runs: int
    snapshots: int


def prune(ledger: Ledger, before: datetime, *, dry_run: bool = False) -> Pruned:
    """Drafts, verdicts, costs and baselines stay, and so does all of a run that may go on."""
    unsent = select(OutboxPart.id).where(OutboxPart.run_id == Run.id, UNSENT).exists()
    old = (col(Run.status).in_(_ENDED), col(Run.ended_at) < before, col(Run.lease).is_(None))
    with ledger.read() as session:
        runs = session.exec(
            select(Run.id, Run.deployment).where(*old, ~unsent, ~col(Run.pruned))
        ).all()
        count = select(func.count()).select_from(StoredSnapshot).join(Run)
        snapshots = session.exec(count.where(*old, ~unsent)).one()
    if runs and not dry_run:
        for deployment in {deployment for _, deployment in runs}:
            Memory(ledger, deployment).catch_up()
        for run_id, _ in runs:
            _strip(RunRecord(ledger, run_id), before)
        _give_back_space(ledger)
    return Pruned(len(runs), snapshots)


def _strip(run: RunRecord, before: datetime) -> None:
    gathered = run.gathered()
    # This holds the row, and misses one that a Retry has reopened.
    still_old = update(Run).where(col(Run.id) == run.id, col(Run.ended_at) < before)
    with run.database.write() as session:
        if not session.exec(still_old.values(pruned=True)).rowcount:
            return
        for table in (StoredSnapshot, SavedConversation, JudgeAnswer):
            session.exec(delete(table).where(col(table.run_id) == run.id))
        theirs = col(SpecialistNotes.run_id) == run.id
        session.exec(update(SpecialistNotes).where(theirs).values(notes=""))
        session.exec(update(ModelCall).where(col(ModelCall.run_id) == run.id).values(reply=None))
        session.exec(update(ToolCall).where(col(ToolCall.run_id) == run.id).values(output=""))
        if gathered:
            emptied = gathered.model_dump(
                mode="json", exclude={"material", "text", "for_specialists"}
            )
            session.merge(Gathering(run_id=run.id, content=emptied))


def _give_back_space(ledger: Ledger) -> None:
    """PostgreSQL does this by itself."""
    if ledger.is_sqlite:
        with ledger.outside_transaction() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
