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
# In one transaction, for which runs that are at work must wait.
_RUNS_AT_ONCE = 20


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
        for at in range(0, len(runs), _RUNS_AT_ONCE):
            _strip(ledger, [run_id for run_id, _ in runs[at : at + _RUNS_AT_ONCE]], before)
        _give_back_space(ledger)
    return Pruned(len(runs), snapshots)


def _strip(ledger: Ledger, run_ids: list[str], before: datetime) -> None:
    emptied = {
        run_id: gathered.model_dump(mode="json", exclude={"material", "text", "for_specialists"})
        for run_id in run_ids
        if (gathered := RunRecord(ledger, run_id).gathered())
    }
    # This holds the rows, and misses one that a Retry has reopened.
    still_old = (col(Run.id).in_(run_ids), col(Run.ended_at) < before)
    with ledger.write() as session:
        session.exec(update(Run).where(*still_old).values(pruned=True))
        held = session.exec(select(Run.id).where(*still_old, col(Run.pruned))).all()
        for table in (StoredSnapshot, SavedConversation, JudgeAnswer):
            session.exec(delete(table).where(col(table.run_id).in_(held)))
        theirs = col(SpecialistNotes.run_id).in_(held)
        session.exec(update(SpecialistNotes).where(theirs).values(notes=""))
        session.exec(update(ModelCall).where(col(ModelCall.run_id).in_(held)).values(reply=None))
        session.exec(update(ToolCall).where(col(ToolCall.run_id).in_(held)).values(output=""))
        for run_id in emptied.keys() & held:
            session.merge(Gathering(run_id=run_id, content=emptied[run_id]))


def _give_back_space(ledger: Ledger) -> None:
    """PostgreSQL does this by itself."""
    if ledger.is_sqlite:
        with ledger.outside_transaction() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
