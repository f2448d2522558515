"""What a run saves of its work in progress, so that a new process can go on from it."""

from typing import Any

from sqlmodel import Field, SQLModel

from signoff.ledger.columns import document, prose


class RunState(SQLModel):
    """One row for each run and key. `RunRecord.get` and `put` read and write them."""

    run_id: str = Field(foreign_key="run.id", primary_key=True)


class Gathering(RunState, table=True):
    """What gathering found, as a `Gathered`."""

    content: dict[str, Any] = document()


class SavedConversation(RunState, table=True):
    """The writer's, as it stood when a draft was done."""

    __tablename__ = "conversation"

    after_draft: int = Field(primary_key=True)
    # The system prompt and the tools.
    setup: dict[str, Any] = document()
    messages: list[dict[str, Any]] = document()


class SpecialistNotes(RunState, table=True):
    __tablename__ = "specialist_notes"

    name: str = Field(primary_key=True)
    notes: str = prose(default="")
    # Why there are no notes. Empty if the specialist finished.
    failure: str = prose(default="")


class JudgeAnswer(RunState, table=True):
    """An answer that stands for later drafts, while its question stays the same."""

    __tablename__ = "judge_answer"

    key: str = Field(primary_key=True)
    draft: int
    answer: Any = document()


class ReachedHost(RunState, table=True):
    """A host that the writer caused a request to, by a call, a redirect or a citation."""

    __tablename__ = "reached_host"

    host: str = Field(primary_key=True)
