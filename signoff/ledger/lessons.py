"""Each occasion to learn something, and what came of it."""

from datetime import datetime
from enum import StrEnum
from secrets import token_hex
from typing import Any

from sqlalchemy import UniqueConstraint
from sqlmodel import Field, SQLModel, col, select, update

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.ledger.columns import document, prose, word
from signoff.ledger.database import Database


class Origin(StrEnum):
    REASON = "reason"
    NOTE = "note"
    EDIT = "edit"
    GAP = "gap"


class State(StrEnum):
    # Nothing has been proposed yet.
    WAITING = "waiting"
    OFFERED = "offered"
    ACCEPTED = "accepted"
    DECLINED = "declined"
    # There was nothing new and lasting in it.
    DROPPED = "dropped"


class Lesson(SQLModel, table=True):
    """A record only: what runs follow is the lessons file."""

    __table_args__ = (UniqueConstraint("run_id", "key", name="one_lesson_per_occasion"),)

    id: str = Field(default_factory=lambda: token_hex(4), primary_key=True)
    deployment: str
    # The run that it comes from, which pays for it, and the draft that fell short.
    run_id: str = Field(foreign_key="run.id")
    draft_number: int
    origin: Origin = word(Origin)
    # Names the occasion within its run. For a gap, the criterion's id.
    key: str = prose()
    # The reason, the note, what the edit changed, or the gaps.
    feedback: str = prose()
    state: State = word(State, default=State.WAITING)

    # The instruction, or the criterion's sentence, exactly as it would be written.
    text: str = prose(default="")
    # None for an instruction.
    criterion_id: str | None = prose(default=None)
    # Why it is proposed, still waits, or was dropped.
    why: str = prose(default="")
    # What trying a criterion on stored runs showed, a sentence to each.
    trial: list[str] = document(default_factory=list)

    tries: int = 0
    # A process that takes it up sets this, so that no other does meanwhile.
    not_before: datetime | None = None
    decided_by: str | None = prose(default=None)
    at: datetime = Field(default_factory=now)

    @property
    def kind(self) -> str:
        return "criterion" if self.criterion_id else "instruction"


def listed(database: Database, *conditions: Any) -> list[Lesson]:
    """Oldest first."""
    with database.read() as session:
        return list(session.exec(select(Lesson).where(*conditions).order_by(col(Lesson.at))))


def find(database: Database, lesson_id: str) -> Lesson:
    if not (found := listed(database, Lesson.id == lesson_id)):
        raise UserError(f'No lesson has the id "{lesson_id}".', "`signoff lessons` lists them.")
    return found[0]


def change(database: Database, seen: Lesson, **values: Any) -> bool:
    """False, and nothing changes, if another process has taken it up or decided it since."""
    as_seen = update(Lesson).filter_by(id=seen.id, state=seen.state, tries=seen.tries)
    with database.write() as session:
        changed = session.exec(as_seen.values(**values)).rowcount > 0
    if changed:
        seen.sqlmodel_update(values)
    return changed
