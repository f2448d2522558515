"""Questions that a guardrail puts to the owner. The run holds no process while it waits."""

from sqlmodel import Field, col, select, update

from signoff.core.errors import Waiting
from signoff.ledger.columns import prose
from signoff.ledger.record import RunRecord
from signoff.ledger.work import RunState


class Question(RunState, table=True):
    # Tells it from earlier ones, which may have the same words.
    key: str = Field(primary_key=True)
    text: str = prose()
    # None while it is open.
    allowed: bool | None = None
    answered_by: str | None = prose(default=None)


_OPEN = col(Question.allowed).is_(None)


def ask(run: RunRecord, key: str, text: str) -> bool:
    """The owner's answer. Raises `Waiting` until there is one."""
    if (known := run.get(Question, key=key)) and known.allowed is not None:
        return known.allowed
    # Calls made side by side may each ask. The first is put; the others ask again on resuming.
    with run.write(lock=f"questions:{run.id}") as session:
        asked = session.exec(select(Question).where(Question.run_id == run.id, _OPEN)).first()
        session.add(asked := asked or Question(run_id=run.id, key=key, text=text))
    raise Waiting(asked.text)


def open_question(run: RunRecord) -> Question | None:
    return next(iter(run.all(Question, _OPEN)), None)


def pending(run: RunRecord) -> str | None:
    """The open question's words."""
    question = open_question(run)
    return question.text if question else None


def answer(run: RunRecord, question: Question, allow: bool, by: str) -> bool:
    """True for only one caller, however many race."""
    its = (col(Question.run_id) == run.id, col(Question.key) == question.key, _OPEN)
    with run.write() as session:
        given = update(Question).where(*its).values(allowed=allow, answered_by=by)
        return session.exec(given).rowcount == 1
