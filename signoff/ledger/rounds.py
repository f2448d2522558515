"""A run's rounds: its first, and one more for each Retry or edit."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import Update
from sqlmodel import Field, Session, SQLModel, col, delete, select, update

from signoff.core.clock import now
from signoff.core.loop import Attempt
from signoff.core.outcome import Result
from signoff.core.snapshot import Gathered, Snapshot
from signoff.ledger.columns import document, prose
from signoff.ledger.record import RunRecord, stored_snapshot
from signoff.ledger.tables import Run, StoredDraft, StoredSnapshot, StoredVerdict
from signoff.ledger.work import Gathering, SavedConversation, SpecialistNotes

# A change to one of these may leave a draft passing, and still calls for a new one.
_CALLS_FOR_WRITING = {"instructions", "sources"}


class Round(SQLModel, table=True):
    run_id: str = Field(foreign_key="run.id", primary_key=True)
    number: int = Field(primary_key=True)
    at: datetime = Field(default_factory=now)
    # Who asked for it, and their guidance for the writer.
    opened_by: str | None = prose(default=None)
    note: str = prose(default="")
    # A hash each of the rubric, instructions, sources, tools and model. None until work begins.
    setup: dict[str, str] | None = document(default=None)
    # Those of them that differ from the round before.
    took_up: list[str] = document(default_factory=list)
    # The earlier draft that it starts from.
    carried_draft: int | None = None
    # That draft's verdict no longer holds, or it had none.
    grade_first: bool = False
    # Even if that draft passes, the writer is asked.
    must_write: bool = False
    # The draft that its opener edited by hand. It is graded, and the writer is not asked.
    edited_draft: int | None = None


def all_of(run: RunRecord) -> list[Round]:
    query = select(Round).where(Round.run_id == run.id).order_by(col(Round.number))
    with run.database.read() as session:
        return list(session.exec(query))


def current(run: RunRecord) -> Round:
    with run.database.read() as session:
        return _current(session, run)


def editors(run: RunRecord) -> dict[int, str]:
    """Who edited each draft that is a person's, by the draft's number."""
    return {r.edited_draft: r.opened_by or "" for r in all_of(run) if r.edited_draft}


def next_round(run: RunRecord, seen: Run, by: str, note: str) -> Round:
    """It owes whatever grading and writing the round before was stopped short of."""
    last = current(run)
    graded = run.rows(
        StoredVerdict, StoredVerdict.round == last.number, ~col(StoredVerdict.regrade)
    )
    # A writer that stalled has given its answer, even if that was no draft.
    answered = seen.result is Result.STALLED or run.rows(
        StoredDraft, StoredDraft.round == last.number
    )
    return Round(
        run_id=run.id,
        number=seen.round + 1,
        opened_by=by,
        note=note,
        grade_first=last.grade_first and not graded,
        must_write=bool(note) or (last.must_write and not answered),
    )


def open_notes(run: RunRecord) -> str:
    """This round's note, after those of earlier rounds that never came to a draft."""
    number = run.row.round
    earlier = run.rows(StoredDraft, StoredDraft.round < number)
    since = max((draft.round for draft in earlier), default=0)
    return "\n\n".join(each.note for each in all_of(run) if each.note and each.number > since)


def take_up(run: RunRecord, setup: Mapping[str, str], task: str, rubric_hash: str) -> None:
    """Begin the run's round. All that a Retry resets is here and in `save_gathering`.

    It takes today's task, rubric and instructions, and reads its sources and any page that had
    failed again. It has a new allowance of drafts, money and time, and reuses no saved reply.
    It keeps its date, the pages that were read, its drafts, and the owner's answers.
    """
    this = current(run)
    row, attempts, drafts = run.row, run.attempts(), run.rows(StoredDraft)
    before = next((r.setup for r in reversed(all_of(run)) if r.setup is not None), None)
    if this.edited_draft:
        _take_up_edit(run, this, before or {}, setup["rubric"], rubric_hash)
        return
    this.setup = dict(setup)
    if this.number > 1:
        changed = {part for part in setup if before and before.get(part) != setup[part]}
        changed |= {"rubric"} if row.rubric_hash != rubric_hash else set()
        changed |= {"instructions"} if row.task != task else set()
        this.took_up = sorted(changed)
    failed = [snapshot.address for snapshot in run.snapshots() if not snapshot.live]
    if drafts and this.number > 1:
        graded = {a.number: a.verdict.result for a in attempts if a.verdict.result != "failed"}
        last = drafts[-1].number
        this.carried_draft = row.chosen_draft if last in graded else last
        result = graded.get(this.carried_draft or 0)
        this.grade_first |= bool(this.took_up or failed) or not result
        asked = _CALLS_FOR_WRITING.intersection(this.took_up)
        this.must_write |= bool(asked or this.note) or result == "satisfied"
    with run.write() as session:
        session.merge(this)
        session.exec(_its_run(run).values(task=task, rubric_hash=rubric_hash))
        if this.number > 1:
            _gather_again(session, run, failed)
            ask_again = _forget_failed_specialists(session, run)
            if this.took_up or ask_again or not before:
                _brief_again(session, run, this.took_up)


def _take_up_edit(
    run: RunRecord, this: Round, before: dict[str, str], rubric: str, rubric_hash: str
) -> None:
    """An edit is held to today's rubric, and to the sources as its editor saw them.

    Whatever else has changed in the files is left for a Retry to take up.
    """
    this.setup = before and before | {"rubric": rubric}
    this.took_up = ["rubric"] if run.row.rubric_hash != rubric_hash else []
    failed = [page.address for page in run.snapshots() if not page.live and not page.watched]
    with run.write() as session:
        session.merge(this)
        session.exec(_its_run(run).values(rubric_hash=rubric_hash))
        _withdraw(session, run, failed)


def save_gathering(
    run: RunRecord,
    gathered: Gathered,
    snapshots: Sequence[Snapshot],
    *,
    withdrawn: Collection[str] = (),
    differs: bool = False,
) -> None:
    """`differs` says that a Retry's sources no longer say what the round before had read."""
    with run.write() as session:
        _withdraw(session, run, withdrawn)
        session.add_all(stored_snapshot(run.id, snapshot) for snapshot in snapshots)
        session.merge(Gathering(run_id=run.id, content=gathered.model_dump(mode="json")))
        if differs:
            this = _current(session, run)
            this.took_up = sorted({*this.took_up, "sources"})
            this.grade_first = this.must_write = this.carried_draft is not None
            session.merge(this)
            _brief_again(session, run, this.took_up)


def forget_outage(session: Session, run: RunRecord, unread: Collection[str]) -> None:
    """Have the round read its sources again if any were `unread`, and ask who could not answer."""
    if unread:
        _gather_again(session, run, unread)
    # Once there is a draft, readers must still be told that it lacks a specialist's part.
    if not session.exec(select(StoredDraft.id).where(StoredDraft.run_id == run.id)).first():
        _forget_failed_specialists(session, run)


def ungraded_draft(run: RunRecord) -> int | None:
    """The edited or carried draft until this round has a verdict, or one that an outage left."""
    this = current(run)
    if run.row.later_tries and (attempts := in_play(run)):
        last = attempts[-1]
        if last.verdict.result == "failed" and not last.verdict.contradiction:
            return last.number
    number = this.edited_draft or (this.carried_draft if this.grade_first else None)
    of_it = (StoredVerdict.draft_number == number, StoredVerdict.round == this.number)
    done = number and run.rows(StoredVerdict, *of_it, ~col(StoredVerdict.regrade))
    return None if done else number


def in_play(run: RunRecord) -> list[Attempt]:
    """This round's drafts after the one that it carried. Others were held to other terms."""
    this = current(run)
    return [a for a in run.attempts() if a.round == this.number or a.number == this.carried_draft]


def _current(session: Session, run: RunRecord) -> Round:
    number = session.exec(select(Run.round).where(Run.id == run.id)).one()
    return session.get(Round, (run.id, number)) or Round(run_id=run.id, number=number)


def _its_run(run: RunRecord) -> Update:
    return update(Run).where(col(Run.id) == run.id)


def _withdraw(session: Session, run: RunRecord, addresses: Collection[str]) -> None:
    its = (col(StoredSnapshot.run_id) == run.id, col(StoredSnapshot.address).in_(addresses))
    if addresses:
        session.exec(update(StoredSnapshot).where(*its).values(withdrawn=True))


def _gather_again(session: Session, run: RunRecord, failed: Collection[str]) -> None:
    _withdraw(session, run, failed)
    session.exec(delete(Gathering).where(col(Gathering.run_id) == run.id))


def _forget_failed_specialists(session: Session, run: RunRecord) -> bool:
    """So that they are asked again. False if none had failed."""
    no_notes = (col(SpecialistNotes.run_id) == run.id, col(SpecialistNotes.failure) != "")
    return session.exec(delete(SpecialistNotes).where(*no_notes)).rowcount > 0


def _brief_again(session: Session, run: RunRecord, took_up: Collection[str]) -> None:
    """A conversation only grows, so one whose opening is out of date is begun anew."""
    session.exec(delete(SavedConversation).where(col(SavedConversation.run_id) == run.id))
    if set(took_up) - {"rubric"}:
        session.exec(delete(SpecialistNotes).where(col(SpecialistNotes.run_id) == run.id))
