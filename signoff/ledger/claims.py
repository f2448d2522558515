"""Each tick of a schedule belongs to one run, however many workers race for it."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy.exc import IntegrityError
from sqlmodel import col, func, select

from signoff.core.outcome import Status
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run

MISSED = "Its time had passed and a later tick was due, which ran instead."


def claim_tick(ledger: Ledger, run: Run, missed: Sequence[datetime] = ()) -> RunRecord | None:
    """Start the run of a tick and record older ones as skipped. None if it is already claimed."""
    same = Run.deployment == run.deployment
    with ledger.write(lock=f"ticks:{run.deployment}") as session:
        since = col(Run.tick) >= min(missed, default=run.tick)
        claimed = set(session.exec(select(Run.tick).where(same, since)))
        session.add_all(_skipped(run.deployment, tick) for tick in missed if tick not in claimed)
    try:
        return ledger.start(run)
    except IntegrityError:
        return None


def last_tick(ledger: Ledger, deployment: str) -> datetime | None:
    with ledger.read() as session:
        return session.exec(select(func.max(Run.tick)).where(Run.deployment == deployment)).one()


def _skipped(deployment: str, tick: datetime) -> Run:
    return Run(
        deployment=deployment,
        tick=tick,
        status=Status.SKIPPED,
        reason=MISSED,
        as_of=tick.date(),
        started_at=tick,
        ended_at=tick,
    )
