"""What an owner can decide about a run. The bot and the commands both come here."""

import time
from dataclasses import dataclass
from typing import Any

from sqlmodel import col

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.delivery.message import Action
from signoff.delivery.wording import question_turn
from signoff.ledger import outbox, questions
from signoff.ledger.outbox import OutboxPart
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run

MAX_NOTE = 20_000
# A message reaches its owner a moment before its run's status is saved.
SETTLE_SECONDS = 5.0

_OPEN = (Status.ESCALATED, Status.HELD)
# A run in one of these stays there until someone acts.
UNSETTLED = (*_OPEN, Status.WAITING, Status.UNDELIVERED, Status.INTERRUPTED)
# With no owner, upkeep picks the run up should the caller die before it starts the flow.
_REOPENED = {"status": Status.RUNNING, "owner": None, "ended_at": None, "rescues": 0}


@dataclass(frozen=True)
class Decided:
    # What was decided, in a sentence.
    summary: str
    # The caller is to start the flow on the run.
    resume: bool = True


def decide(
    run: RunRecord, action: Action, by: str, note: str = "", turn: str | None = None
) -> Decided:
    """Act once, however many race; the others get a `UserError` that says what happened.

    `turn` is the round or question that the owner was looking at, if that is known.
    """
    row = _settled(run, turn)
    if turn is not None and turn != _turn(run, row):
        raise UserError(f"That message is out of date. {_standing(run.row)}")
    if row.status is Status.WAITING and questions.pending(run):
        return _answer(run, action, by)
    if row.mode is not Mode.LIVE:
        fix = f"`signoff run {row.deployment}` makes a live one."
        raise UserError(f"Run {row.id} is a trial ({row.mode}), which sends nothing.", fix)
    if action is Action.APPROVE:
        return _approve(run, row, by)
    if action is Action.RETRY:
        return _retry(run, row, by, note.strip())
    return _reject(run, row, by)


def _approve(run: RunRecord, row: Run, by: str) -> Decided:
    attempt = run.best()
    if not attempt and row.status in _OPEN:
        fix = f"`signoff retry {row.id}` tries again."
        raise UserError(f"Run {row.id} has no draft to send.", fix)
    _move(run, row, _OPEN, **_REOPENED, decided_by=by)
    if attempt and attempt.verdict.result == "satisfied":
        return Decided(f"{by} approved {_named(row)}. It is being sent.")
    return Decided(f"{by} overruled the verdict on {_named(row)}. It is being sent, and says so.")


def _retry(run: RunRecord, row: Run, by: str, note: str) -> Decided:
    if len(note) > MAX_NOTE:
        raise UserError(f"The note is over {MAX_NOTE:,} characters.", "Shorten it.")
    if run.notes.get("pruned"):
        fix = f"`signoff run {row.deployment}` starts a new one."
        raise UserError(f"What run {row.id} read has been pruned.", fix)
    fresh = {"result": None, "reason": "", "outage": False, "decided_by": None}
    _move(run, row, _OPEN, **_REOPENED, **fresh, round=row.round + 1, guidance=note)
    if _lacked_sources(run):
        run.notes.drop("gathered")
    guided = ", with the note as guidance" if note else ""
    return Decided(f"{by} started round {row.round + 1} of {_named(row)}{guided}.")


def _reject(run: RunRecord, row: Run, by: str) -> Decided:
    # Rejecting is also how to give up on readers who will never be reached.
    allowed = (*_OPEN, Status.UNDELIVERED)
    _move(run, row, allowed, status=Status.REJECTED, decided_by=by, ended_at=now())
    outbox.drop(run.database, OutboxPart.run_id == run.id)
    return Decided(f"{by} rejected {_named(row)}. It will not be sent.", resume=False)


def _answer(run: RunRecord, action: Action, by: str) -> Decided:
    if action is Action.RETRY:
        fix = f"Answer with `signoff approve {run.id}` or `signoff reject {run.id}`."
        raise UserError(f"Run {run.id} is waiting for an answer: {questions.pending(run)}", fix)
    allow = action is Action.APPROVE
    if not questions.answer(run, allow, by):
        raise UserError("That question has already been answered.")
    _drop_unsent(run)
    run.update(Run.status == Status.WAITING, **_REOPENED, reason="")
    return Decided(f"{by} {'allowed' if allow else 'denied'} it. {_named(run.row)} goes on.")


def _move(run: RunRecord, seen: Run, allowed: tuple[Status, ...], **values: Any) -> None:
    unchanged = (col(Run.status).in_(allowed), Run.round == seen.round)
    if seen.status not in allowed or not run.update(*unchanged, **values):
        raise UserError(f"There is nothing to decide. {_standing(run.row)}")
    _drop_unsent(run)


def _drop_unsent(run: RunRecord) -> None:
    """A request for this decision must not arrive after it."""
    outbox.drop(run.database, OutboxPart.run_id == run.id, ~col(OutboxPart.for_readers))


def _lacked_sources(run: RunRecord) -> bool:
    """Some failed, and reading them again cannot pull a page from under an existing quote."""
    gathered = run.gathered()
    if not gathered or not gathered.failed:
        return False
    return not run.best() or not any(s.watched and s.live for s in run.snapshots())


def _settled(run: RunRecord, turn: str | None) -> Run:
    give_up = time.monotonic() + SETTLE_SECONDS
    while time.monotonic() < give_up:
        row = run.row
        is_asking = (row.result and not row.decided_by) or questions.pending(run)
        if row.status is not Status.RUNNING or not is_asking or turn not in (None, _turn(run, row)):
            break
        time.sleep(0.05)
    return run.row


def _turn(run: RunRecord, row: Run) -> str:
    return question_turn(run) if questions.pending(run) else str(row.round)


def _standing(row: Run) -> str:
    in_round = f" in round {row.round}" if row.round > 1 else ""
    decided = f", as {row.decided_by} decided" if row.decided_by else ""
    return f"Run {row.id} is {row.status}{in_round}{decided}."


def _named(row: Run) -> str:
    return f"{row.deployment} (run {row.id})"
