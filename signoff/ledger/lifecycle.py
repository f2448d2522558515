"""A run's life: every change of its status is a row of `Transition`, and is made here.

The process that holds a run moves it through a record that is fenced by its lease. Anyone else
names the row that they saw, and changes nothing if the run has moved on since.
"""

from collections.abc import Sequence
from datetime import datetime
from enum import Enum
from typing import Any

from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select, update

from signoff.core.clock import now
from signoff.core.errors import Outage
from signoff.core.outcome import Result, Status
from signoff.ledger import outbox
from signoff.ledger.leases import Lease
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.rounds import Round, forget_outage, next_round
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredDraft

MISSED = "Its time had passed and a later tick was due, which ran instead."
STOPPED = "It was stopped from outside."
PAUSED = "It was paused in Prefect's UI, and goes on when it is resumed there."

# A run whose loop has yet to end.
_OPEN = {"result": None, "reason": "", "outage": False, "down": None, "decided_by": None}
_RUNNING = (Status.RUNNING,)
# The owner has been asked for a decision.
UNDECIDED = (Status.ESCALATED, Status.HELD)
# It holds no process, and `resume` goes on with it.
PARKED = (Status.WAITING, Status.INTERRUPTED, Status.UNDELIVERED)


class Transition(Enum):
    """Each has the statuses that it may start from, and the one that it leads to."""

    # By the process that holds the run.
    DELIVER = "deliver", _RUNNING, Status.DELIVERED
    FAIL_TO_SEND = "fail to send", _RUNNING, Status.UNDELIVERED
    HOLD = "hold", _RUNNING, Status.HELD
    ESCALATE = "escalate", _RUNNING, Status.ESCALATED
    SKIP = "skip", _RUNNING, Status.SKIPPED
    WAIT = "wait", _RUNNING, Status.WAITING
    PAUSE = "pause", _RUNNING, Status.WAITING
    INTERRUPT = "interrupt", _RUNNING, Status.INTERRUPTED
    # By a process that wants it.
    RESUME = "resume", (*_RUNNING, *PARKED), Status.RUNNING
    # By a person.
    APPROVE = "approve", UNDECIDED, Status.RUNNING
    RETRY = "retry", UNDECIDED, Status.RUNNING
    EDIT = "edit", UNDECIDED, Status.RUNNING
    REJECT = "reject", (*UNDECIDED, *PARKED), Status.REJECTED
    ANSWER = "answer", (Status.WAITING,), Status.RUNNING
    # By upkeep and `serve`, for a run that no process holds.
    RESCUE = "rescue", _RUNNING, Status.RUNNING
    SET_ASIDE = "set aside", _RUNNING, Status.WAITING
    GIVE_UP = "give up", (*_RUNNING, Status.WAITING, Status.UNDELIVERED), Status.INTERRUPTED
    RESTART = "restart", (Status.INTERRUPTED,), Status.RUNNING
    TRY_AGAIN = "try again", (Status.ESCALATED,), Status.RUNNING

    def __init__(self, label: str, sources: tuple[Status, ...], target: Status) -> None:
        self.label = label
        self.sources = sources
        self.target = target


def claim_tick(ledger: Ledger, run: Run, missed: Sequence[datetime] = ()) -> RunRecord | None:
    """Start the run of a tick and record older ones as skipped. None if it is already claimed."""
    with ledger.write(lock=f"ticks:{run.deployment}") as session:
        since = col(Run.tick) >= min(missed, default=run.tick)
        claimed = set(session.exec(select(Run.tick).where(Run.deployment == run.deployment, since)))
        session.add_all(
            skipped_tick(run.deployment, tick, MISSED) for tick in missed if tick not in claimed
        )
    try:
        return ledger.start(run)
    except IntegrityError:
        return None


def skipped(run: Run, reason: str) -> Run:
    """The row of a run that was due and does not begin."""
    run.status, run.reason = Status.SKIPPED, reason
    run.ended_at, run.heartbeat_at = run.started_at, None
    return run


def skipped_tick(deployment: str, tick: datetime, reason: str) -> Run:
    return skipped(
        Run(deployment=deployment, tick=tick, as_of=tick.date(), started_at=tick), reason
    )


def take_over(run: RunRecord, seen: Run, lease: Lease) -> bool:
    """Claim a run that no live process holds. One that has ended is claimed only to wrap it up."""
    with run.write() as session:
        if seen.status not in Transition.RESUME.sources:
            return _change(session, seen, Run.lease == seen.lease, **lease.claim)
        values = lease.claim
        if seen.result in (None, Result.INTERRUPTED):
            values |= {"result": None, "reason": ""}
        elif seen.reason in (STOPPED, PAUSED):
            values["reason"] = ""
        return _move(session, seen, Transition.RESUME, Run.lease == seen.lease, **values)


def conclude(
    run: RunRecord, result: Result | None, reason: str = "", *, outage: Outage | None = None
) -> None:
    """Save how the loop ended. What becomes of the run is decided next."""
    with run.write() as session:
        values: dict[str, Any] = {"result": result, "reason": reason}
        if outage:
            values |= {"outage": True, "down": outage.down}
        session.exec(update(Run).where(col(Run.id) == run.id).values(**values))


def end(
    run: RunRecord,
    transition: Transition,
    reason: str,
    *,
    result: Result | None = None,
    owner_told: bool = False,
) -> bool:
    """The holder's last word. False if the run had already ended."""
    values: dict[str, Any] = {"reason": reason, "owner_told": owner_told}
    if result:
        values["result"] = result
    report = (OutboxPart.run_id == run.id, col(OutboxPart.for_readers))
    if transition is Transition.FAIL_TO_SEND and outbox.waiting(run.database, *report, limit=1):
        # Earlier deaths may have used up the rescues, and sending this later will need them.
        # One that failed before the outbox gets no more, or upkeep would start it for ever.
        values["rescues"] = 0
    with run.write() as session:
        ended = _move(session, session.get_one(Run, run.id), transition, **values)
        if ended and transition is Transition.HOLD:
            outbox.drop(session, *report)
    return ended


def approve(run: RunRecord, seen: Run, by: str) -> bool:
    with run.write() as session:
        return _reopen(session, seen, Transition.APPROVE, decided_by=by)


def retry(run: RunRecord, seen: Run, by: str, note: str) -> bool:
    """Open the next round. `rounds.take_up` says what that round keeps and what it does again."""
    its_round = next_round(run, seen, by, note)
    with run.write() as session:
        return _open_round(session, seen, Transition.RETRY, its_round)


def edit(run: RunRecord, seen: Run, by: str, text: str) -> bool:
    """Open a round whose one draft is a person's.

    It is the chosen draft even before it is graded, so no earlier one can be sent in its place.
    """
    number = len(run.rows(StoredDraft)) + 1
    its_round = Round(run_id=run.id, number=seen.round + 1, opened_by=by, edited_draft=number)
    chosen = {"chosen_draft": number, "score": None, "max_score": None}
    with run.write() as session:
        if opened := _open_round(session, seen, Transition.EDIT, its_round, **chosen):
            session.add(StoredDraft(run_id=run.id, number=number, round=seen.round + 1, text=text))
    return opened


def reject(run: RunRecord, seen: Run, by: str) -> bool:
    with run.write() as session:
        if rejected := _move(session, seen, Transition.REJECT, decided_by=by):
            outbox.drop(session, OutboxPart.run_id == run.id)
    return rejected


def answered(run: RunRecord, seen: Run) -> bool:
    with run.write() as session:
        return _reopen(session, seen, Transition.ANSWER, reason="")


def rescue(run: RunRecord, seen: Run) -> bool:
    """Take a run from a process that died, for a new one to claim."""
    same = (Run.lease == seen.lease, Run.rescues == seen.rescues)
    values = {"lease": None, "heartbeat_at": now(), "rescues": seen.rescues + 1}
    with run.write() as session:
        return _move(session, seen, Transition.RESCUE, *same, **values)


def set_aside(run: RunRecord, seen: Run) -> bool:
    """For a run whose process ended while its flow run was paused."""
    values = {"lease": None, "heartbeat_at": None, "reason": PAUSED}
    with run.write() as session:
        return _move(session, seen, Transition.SET_ASIDE, Run.lease == seen.lease, **values)


def give_up(run: RunRecord, seen: Run, reason: str, *, owner_told: bool = False) -> bool:
    values = {"result": seen.result or Result.INTERRUPTED, "reason": reason}
    released = {"lease": None, "heartbeat_at": None, "owner_told": owner_told}
    with run.write() as session:
        same = Run.lease == seen.lease
        return _move(session, seen, Transition.GIVE_UP, same, **values, **released)


def restart(run: RunRecord, seen: Run) -> bool:
    """For a run that was interrupted only because `serve` stopped."""
    with run.write() as session:
        return _reopen(session, seen, Transition.RESTART)


def try_again(run: RunRecord, seen: Run) -> bool:
    """Go on after an outage. It is the same round, so it has the replies and budget that it had."""
    same, tries = Run.later_tries == seen.later_tries, seen.later_tries + 1
    failed = [page.address for page in run.snapshots() if page.watched and not page.live]
    with run.write() as session:
        reopened = _reopen(session, seen, Transition.TRY_AGAIN, same, **_OPEN, later_tries=tries)
        if reopened:
            forget_outage(session, run, failed if seen.down == "sources" else [])
    return reopened


def _open_round(
    session: Session, seen: Run, transition: Transition, its_round: Round, **values: Any
) -> bool:
    fresh = _OPEN | {"later_tries": 0}
    if opened := _reopen(session, seen, transition, round=its_round.number, **fresh, **values):
        session.add(its_round)
    return opened


def _reopen(
    session: Session, seen: Run, transition: Transition, *conditions: Any, **values: Any
) -> bool:
    # With no lease, upkeep picks the run up should the caller die before it starts the flow.
    free = {"lease": None, "heartbeat_at": now(), "rescues": 0, "flow_run_id": None}
    if reopened := _move(session, seen, transition, *conditions, **free, **values):
        # A request for this decision must not arrive after it.
        outbox.drop(session, OutboxPart.run_id == seen.id, ~col(OutboxPart.for_readers))
    return reopened


def _move(
    session: Session, seen: Run, transition: Transition, *conditions: Any, **values: Any
) -> bool:
    if seen.status not in transition.sources:
        return False
    implied = {
        "status": transition.target,
        "ended_at": None if transition.target is Status.RUNNING else now(),
        "paused": transition in (Transition.PAUSE, Transition.SET_ASIDE),
        "owner_told": False,
        "resume_with_serve": False,
    }
    return _change(session, seen, *conditions, **implied | values)


def _change(session: Session, seen: Run, *conditions: Any, **values: Any) -> bool:
    unmoved = (col(Run.id) == seen.id, col(Run.status) == seen.status, col(Run.round) == seen.round)
    return session.exec(update(Run).where(*unmoved, *conditions).values(**values)).rowcount == 1
