"""Evals and their trials. Each trial is also a run, with mode `eval`."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path
from secrets import token_hex

from sqlalchemy import exists
from sqlmodel import Field, SQLModel, col

from signoff.core.clock import now
from signoff.core.outcome import Mode, Status
from signoff.ledger import leases, lifecycle
from signoff.ledger.columns import document, prose, word
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run


class Outcome(StrEnum):
    """Only a pass or a failure says anything about the deployment."""

    PASS = "pass"
    FAIL = "fail"
    OUTAGE = "outage"
    UNFINISHED = "unfinished"


class Eval(SQLModel, table=True):
    id: str = Field(default_factory=lambda: token_hex(4), primary_key=True)
    deployment: str = Field(index=True)
    # The file or lesson that was tried in place of the deployment as it stands.
    version: str | None = prose(default=None)
    # Trials planned for each case.
    trials: int
    # It ships if pass^k reaches the threshold.
    k: int
    threshold: float
    max_usd: float
    # Each case's id and whether it is held back, in the order of the file.
    cases: list[tuple[str, bool]] = document()
    # A hash each of the rubric, instructions, tools and model.
    setup: dict[str, str] = document()
    warnings: list[str] = document(default_factory=list)
    started_at: datetime = Field(default_factory=now)


class Trial(SQLModel, table=True):
    run_id: str = Field(foreign_key="run.id", primary_key=True)
    eval_id: str = Field(foreign_key="eval.id", index=True)
    case_id: str = Field(index=True)
    # A hash of the case's task and sources: a rewritten case is a new one.
    case_hash: str
    held_back: bool
    outcome: Outcome = word(Outcome, default=Outcome.UNFINISHED)
    why: str = prose(default="")
    # From each graded criterion to whether every draft passed it.
    criteria: dict[str, bool] = document(default_factory=dict)
    # When someone opened this trial although its case was held back.
    looked_at: datetime | None = None


# A condition on `Run`, for whatever lists the details of many runs.
IS_HELD_BACK = exists().where(col(Trial.run_id) == Run.id, col(Trial.held_back))


def look_into(run: RunRecord) -> str | None:
    """Call before showing a run's details. For a held-back trial, returns a warning to print."""
    with run.database.read() as session:
        trial = session.get(Trial, run.id)
    if not trial or not trial.held_back:
        return None
    trial.looked_at = trial.looked_at or now()
    with run.database.write() as session:
        session.merge(trial)
    return f'The case "{trial.case_id}" has now been looked into, so it is no longer held back.'


def close_abandoned(ledger: Ledger, state: Path) -> None:
    """End the trials of evals that were killed. Nothing resumes a trial."""
    for run in ledger.runs(Run.status == Status.RUNNING, Run.mode == Mode.EVAL):
        if not leases.is_alive(run, state):
            lifecycle.give_up(RunRecord(ledger, run.id), run, "Its eval's process died.")
            leases.forget(run.lease, state)
