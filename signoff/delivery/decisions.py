"""What an owner can decide about a run. The bot and the commands both come here."""

import time
from dataclasses import dataclass
from pathlib import PurePath

from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.core.text import clean
from signoff.delivery.message import Action
from signoff.delivery.wording import has_passed, question_turn
from signoff.ledger import lifecycle, questions
from signoff.ledger.questions import Question
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run, StoredDraft

MAX_NOTE = 20_000
MAX_EDIT = 200_000
_TEXT_FILES = ("", ".md", ".markdown", ".txt")
# A message reaches its owner a moment before its run's status is saved.
SETTLE_SECONDS = 5.0

# A run in one of these stays there until someone acts.
UNSETTLED = (*lifecycle.UNDECIDED, *lifecycle.PARKED)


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
    row = _at_turn(run, turn)
    if row.status is Status.WAITING and (question := questions.open_question(run)):
        return _answer(run, row, question, action, by)
    _check_live(row)
    if action is Action.APPROVE:
        return _approve(run, row, by)
    if action is Action.RETRY:
        return _retry(run, row, by, note.strip())
    return _reject(run, row, by)


def draft_to_edit(run: RunRecord) -> StoredDraft | None:
    """The chosen draft, which may be an edit that could not be graded."""
    return next(iter(run.rows(StoredDraft, StoredDraft.number == run.row.chosen_draft)), None)


def check_editable(run: RunRecord, turn: str | None = None) -> tuple[Run, StoredDraft]:
    row = _at_turn(run, turn)
    _check_live(row)
    if row.status not in lifecycle.UNDECIDED:
        raise UserError(f"Only a held or escalated report can be edited. {_where_it_is(row)}")
    _check_not_pruned(row)
    if not (draft := draft_to_edit(run)):
        fix = f"`signoff retry {row.id}` tries again."
        raise UserError(f"Run {row.id} has no draft to edit.", fix)
    return row, draft


def check_file_name(name: str) -> None:
    if PurePath(name).suffix.lower() not in _TEXT_FILES:
        raise UserError(f"{name} is not a Markdown file.", "Save the report as .md or .txt.")


def edit(run: RunRecord, text: str, by: str, turn: str | None = None) -> Decided:
    """Put a person's draft in place of the chosen one. It acts once, as `decide` does."""
    row, before = check_editable(run, turn)
    if not (text := clean(text).removeprefix("\ufeff").strip()):
        raise UserError("The edited report is empty.", f"`signoff reject {row.id}` drops a report.")
    if len(text) > MAX_EDIT:
        raise UserError(f"The edited report is over {MAX_EDIT:,} characters.", "Shorten it.")
    if text == before.text.strip():
        raise UserError(f"That is draft {before.number} unchanged.", "Was the edit saved?")
    if not lifecycle.edit(run, row, by, text):
        raise _nothing_to_decide(run)
    return Decided(
        f"{by} edited {_named(row)}. The edit is being graded, as round {row.round + 1}."
    )


def _approve(run: RunRecord, row: Run, by: str) -> Decided:
    attempt = run.best()
    if not attempt and row.status in lifecycle.UNDECIDED:
        fix = f"`signoff retry {row.id}` tries again."
        ungraded = ": its edit has not been graded" if draft_to_edit(run) else ""
        raise UserError(f"Run {row.id} has no draft to send{ungraded}.", fix)
    if not lifecycle.approve(run, row, by):
        raise _nothing_to_decide(run)
    if has_passed(run):
        return Decided(f"{by} approved {_named(row)}. It is being sent.")
    return Decided(f"{by} overruled the verdict on {_named(row)}. It is being sent, and says so.")


def _retry(run: RunRecord, row: Run, by: str, note: str) -> Decided:
    if len(note) > MAX_NOTE:
        raise UserError(f"The note is over {MAX_NOTE:,} characters.", "Shorten it.")
    _check_not_pruned(row)
    if not lifecycle.retry(run, row, by, note):
        raise _nothing_to_decide(run)
    guided = ", with the note as guidance" if note else ""
    return Decided(f"{by} started round {row.round + 1} of {_named(row)}{guided}.")


def _reject(run: RunRecord, row: Run, by: str) -> Decided:
    if not lifecycle.reject(run, row, by):
        raise _nothing_to_decide(run)
    return Decided(f"{by} rejected {_named(row)}. It will not be sent.", resume=False)


def _answer(run: RunRecord, row: Run, question: Question, action: Action, by: str) -> Decided:
    if action is Action.RETRY:
        fix = f"Answer with `signoff approve {run.id}` or `signoff reject {run.id}`."
        raise UserError(f"Run {run.id} is waiting for an answer: {question.text}", fix)
    allow = action is Action.APPROVE
    if not questions.answer(run, question, allow, by):
        raise UserError("That question has already been answered.")
    lifecycle.answered(run, row)
    return Decided(f"{by} {'allowed' if allow else 'denied'} it. {_named(row)} goes on.")


def _check_live(row: Run) -> None:
    if row.mode is not Mode.LIVE:
        fix = f"`signoff run {row.deployment}` makes a live one."
        raise UserError(f"Run {row.id} is a trial ({row.mode}), which sends nothing.", fix)


def _check_not_pruned(row: Run) -> None:
    if row.pruned:
        fix = f"`signoff run {row.deployment}` starts a new one."
        raise UserError(f"What run {row.id} read has been pruned.", fix)


def _at_turn(run: RunRecord, turn: str | None) -> Run:
    row = _settled(run, turn)
    if turn is not None and turn != _turn(run, row):
        raise UserError(f"That message is out of date. {_where_it_is(run.row)}")
    return row


def _nothing_to_decide(run: RunRecord) -> UserError:
    return UserError(f"There is nothing to decide. {_where_it_is(run.row)}")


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


def _where_it_is(row: Run) -> str:
    in_round = f" in round {row.round}" if row.round > 1 else ""
    decided = f", as {row.decided_by} decided" if row.decided_by else ""
    return f"Run {row.id} is {row.status}{in_round}{decided}."


def _named(row: Run) -> str:
    return f"{row.deployment} (run {row.id})"
