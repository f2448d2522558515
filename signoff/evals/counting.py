"""How a run counts today, as conditions on `Run`. Its latest regrade supersedes its own verdict."""

from typing import Any

from sqlalchemy import case, exists, func
from sqlmodel import col, select

from signoff.core.outcome import Result, Status
from signoff.ledger.feedback import MARKED_WRONG
from signoff.ledger.rounds import Round
from signoff.ledger.tables import Run, StoredVerdict


def of_verdicts(column: Any, *conditions: Any) -> Any:
    """A column of the run's latest verdict that meets the conditions."""
    query = select(column).where(StoredVerdict.run_id == Run.id, *conditions)
    return query.order_by(col(StoredVerdict.id).desc()).limit(1).correlate(Run).scalar_subquery()


# Null once a Retry has graded a later draft, of which the regrade says nothing.
_REGRADED_AS = of_verdicts(case((col(StoredVerdict.regrade), StoredVerdict.result)))
_DECIDED = (
    exists()
    .where(
        col(StoredVerdict.run_id) == Run.id,
        (col(StoredVerdict.result) != "failed") | col(StoredVerdict.contradiction).is_not(None),
    )
    .correlate(Run)
)

FINISHED = col(Run.status).not_in([Status.RUNNING, Status.WAITING, Status.INTERRUPTED])
# An outage says nothing about the work, so it is neither a hit nor a miss.
GRADED = FINISHED & (_REGRADED_AS.is_not(None) | (~col(Run.outage) & _DECIDED))
SATISFIED = func.coalesce(_REGRADED_AS, Run.result, "") == Result.SATISFIED.value
# "Send anyway" does not make a report sound, and a rejection or a reader's Wrong says it is not.
SOUND = FINISHED & SATISFIED & (col(Run.status) != Status.REJECTED) & ~MARKED_WRONG
EDITED = (
    exists().where(col(Round.run_id) == Run.id, col(Round.edited_draft).is_not(None)).correlate(Run)
)
# A report that its owner had to edit may be sound, but it is not the writer's hit.
SUCCEEDED = SOUND & ~EDITED
