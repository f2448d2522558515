"""The ledger's format."""

from datetime import date, datetime
from secrets import token_hex
from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlmodel import Field, SQLModel

from signoff.core.clock import now
from signoff.core.outcome import Mode, Result, Status
from signoff.ledger.columns import document, prose, word


class RubricVersion(SQLModel, table=True):
    __tablename__ = "rubric_version"

    hash: str = Field(primary_key=True)
    path: str = prose()
    text: str = prose()


class Run(SQLModel, table=True):
    __table_args__ = (
        UniqueConstraint("deployment", "tick", name="one_run_per_tick"),
        Index("ix_run_deployment_started_at", "deployment", "started_at"),
    )

    id: str = Field(default_factory=lambda: token_hex(6), primary_key=True)
    deployment: str
    mode: Mode = word(Mode, default=Mode.LIVE)
    # The time that a scheduled run claimed. None for run-now.
    tick: datetime | None = None
    # The run whose delivery started it, by `after`.
    follows: str | None = None
    status: Status = word(Status, default=Status.RUNNING, index=True)
    result: Result | None = word(Result, default=None)
    # Why it ended as it did, in a sentence.
    reason: str = prose(default="")
    # It ended because a service was down, not because of the work.
    outage: bool = False
    # What was down, if time may mend it and the run is still wanted: a `Down`.
    down: str | None = None
    # Times that upkeep has tried this round again after an outage.
    later_tries: int = 0

    task: str = prose(default="")
    as_of: date = Field(default_factory=lambda: now().date())
    # What it reports on, as a `Period`. Fixed when the run begins.
    period: dict[str, Any] | None = document(default=None)
    category: str | None = None
    # Why it has that category.
    routing: str = prose(default="")
    rubric_hash: str | None = Field(default=None, foreign_key="rubric_version.hash")
    eval_id: str | None = Field(default=None, index=True)
    case_id: str | None = None

    # A person's Retry or edit opens the next round.
    round: int = 1
    # The number of the draft that it delivers or escalates.
    chosen_draft: int | None = None
    # Who approved or rejected it. Delivered without `satisfied` means overruled.
    decided_by: str | None = prose(default=None)

    # Totals, kept here so that a list of runs needs no join.
    iterations: int = 0
    score: float | None = None
    max_score: float | None = None
    cost_usd: float = 0

    started_at: datetime = Field(default_factory=now, index=True)
    ended_at: datetime | None = None
    flow_run_id: str | None = None
    # The process that is working on it, and when that process last showed signs of life.
    lease: str | None = None
    heartbeat_at: datetime | None = None
    # Times that upkeep has picked it up after its process died, and when it last started it.
    rescues: int = 0
    relaunched_at: datetime | None = None

    # These three hold for its present status only. It waits because it was paused in Prefect's UI:
    paused: bool = False
    # The owner has heard that it was interrupted:
    owner_told: bool = False
    # It was interrupted by `serve` stopping:
    resume_with_serve: bool = False

    # What it read has become the baseline.
    remembered: bool = False
    pruned: bool = False


class OfRun(SQLModel):
    """What the rows that belong to one run have in common."""

    id: int | None = Field(default=None, primary_key=True)
    run_id: str = Field(foreign_key="run.id", index=True)
    at: datetime = Field(default_factory=now)


class StoredSnapshot(OfRun, table=True):
    __tablename__ = "snapshot"

    address: str = prose()
    content: dict[str, Any] = document()
    # A Retry set it aside, since it had failed or its source has left the file.
    withdrawn: bool = False


class StoredDraft(OfRun, table=True):
    __tablename__ = "draft"
    __table_args__ = (UniqueConstraint("run_id", "number", name="one_draft_per_number"),)

    number: int
    round: int
    text: str = prose()
    # As the writer wrote it, if it cited by id and code wrote its marks and Sources.
    written: str = prose(default="")


class StoredVerdict(OfRun, table=True):
    """One grading of one draft. A regrade adds a row, which supersedes the earlier ones."""

    __tablename__ = "verdict"

    draft_number: int
    # The round that graded it, which may be later than the one that wrote it.
    round: int = 1
    rubric_hash: str = Field(foreign_key="rubric_version.hash")
    regrade: bool = False
    result: str
    score: float
    pass_score: float
    contradiction: str | None = prose(default=None)
    citations: list[dict[str, Any]] = document()
    sentences: list[dict[str, Any]] = document(default_factory=list)


class StoredFinding(SQLModel, table=True):
    __tablename__ = "finding"

    verdict_id: int = Field(foreign_key="verdict.id", primary_key=True)
    position: int = Field(primary_key=True)
    criterion: str = prose()
    status: str
    reason: str = prose()
    weight: float | None
    score: int | None
    process: bool
    gaps: list[str] = document()
    evidence: list[str] = document()


class ModelCall(OfRun, table=True):
    """A request to a model: a reservation while it is in flight, a cost once it has settled."""

    __tablename__ = "model_call"
    __table_args__ = (Index("ix_model_call_at", "at"),)

    round: int
    # Such as `write-2` or `grade-2`.
    step: str = prose()
    # A hash of the request, by which a resumed run finds the reply that it already paid for.
    key: str
    model: str = prose()
    reserved_usd: float = 0
    cost_usd: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    searches: int = 0
    seconds: float = 0
    # The whole reply. None if the call failed.
    reply: dict[str, Any] | None = document(default=None)
    error: str | None = prose(default=None)


class ToolCall(OfRun, table=True):
    __tablename__ = "tool_call"

    step: str = prose()
    # Names the call, so that a resumed run does not make it again.
    key: str = prose()
    name: str = prose()
    input: dict[str, Any] = document()
    output: str = prose()
    failed: bool = False
    seconds: float = 0


class FlowRun(SQLModel, table=True):
    """A Prefect flow run that worked on a run. If Prefect runs it again, it finds the same one."""

    __tablename__ = "flow_run"

    id: str = Field(primary_key=True)
    run_id: str = Field(foreign_key="run.id")
