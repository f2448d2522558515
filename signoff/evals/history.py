"""The ledger's recent past as data frames. Drafts, pages and replies are never read."""

from typing import Any

import pandas as pd
from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import aliased
from sqlmodel import col

from signoff.core.outcome import Mode
from signoff.evals.counting import EDITED, FINISHED, GRADED, SATISFIED, SUCCEEDED, of_verdicts
from signoff.ledger.database import Database
from signoff.ledger.feedback import WRONG, Feedback
from signoff.ledger.tables import ModelCall, Run, StoredFinding, StoredVerdict, ToolCall

_FLAGS = [
    "outage",
    "finished",
    "graded",
    "satisfied",
    "succeeded",
    "edited",
    "decided",
    "tool_failed",
]


def load_runs(ledger: Database, *conditions: Any) -> pd.DataFrame:
    """One row for each run, indexed by its id."""
    own = ~col(StoredVerdict.regrade)
    marks = select(func.count()).where(col(Feedback.run_id) == Run.id)
    runs = _frame(
        ledger,
        _select(
            id=Run.id,
            deployment=Run.deployment,
            category=func.coalesce(Run.category, ""),
            mode=Run.mode,
            status=Run.status,
            spend_usd=Run.cost_usd,
            rubric=of_verdicts(StoredVerdict.rubric_hash),
            outage=Run.outage,
            finished=FINISHED,
            graded=GRADED,
            satisfied=SATISFIED,
            succeeded=SUCCEEDED,
            edited=EDITED,
            decided=col(Run.decided_by).is_not(None),
            first_result=of_verdicts(StoredVerdict.result, StoredVerdict.draft_number == 1),
            last_result=of_verdicts(StoredVerdict.result),
            started_at=Run.started_at,
            # Not `ended_at`, which includes the wait for a person's approval.
            graded_at=of_verdicts(StoredVerdict.at, own),
            tool_failed=exists().where(col(ToolCall.run_id) == Run.id, col(ToolCall.failed)),
            useful=marks.where(col(Feedback.useful)).scalar_subquery(),
            wrong=marks.where(WRONG).scalar_subquery(),
        ).where(*conditions),
    ).set_index("id")
    started, graded = (pd.to_datetime(runs[at], utc=True) for at in ("started_at", "graded_at"))
    usage = _usage(ledger, *conditions).reindex(runs.index, fill_value=0)
    runs = runs.astype(dict.fromkeys(_FLAGS, bool)).join(usage)
    return runs.assign(minutes=(graded - started).dt.total_seconds().fillna(0) / 60)


def load_faults(ledger: Database, *conditions: Any) -> pd.DataFrame:
    """One row for each finding that was no pass, in the verdicts that stand on live runs."""
    later = aliased(StoredVerdict)
    superseded = exists().where(
        col(later.run_id) == StoredVerdict.run_id,
        col(later.draft_number) == StoredVerdict.draft_number,
        col(later.id) > StoredVerdict.id,
    )
    query = _select(
        run_id=StoredVerdict.run_id,
        criterion=StoredFinding.criterion,
        status=StoredFinding.status,
        rubric=StoredVerdict.rubric_hash,
        last=col(StoredVerdict.regrade) | (col(StoredVerdict.draft_number) == Run.iterations),
    ).select_from(Run)
    query = query.join(StoredVerdict).join(StoredFinding)
    wanted = (col(Run.mode) == Mode.LIVE, col(StoredFinding.status) != "pass", ~superseded)
    faults = _frame(ledger, query.where(*wanted, *conditions))
    return faults.astype({"last": bool})


def load_rubrics(ledger: Database) -> pd.DataFrame:
    """One row for each criterion of each version of a rubric, taken from one of its verdicts."""
    samples = select(func.max(StoredVerdict.id)).group_by(StoredVerdict.rubric_hash)
    query = _select(
        rubric=StoredVerdict.rubric_hash,
        criterion=StoredFinding.criterion,
        process=StoredFinding.process,
    ).join_from(StoredVerdict, StoredFinding)
    return _frame(ledger, query.where(col(StoredVerdict.id).in_(samples)))


def _usage(ledger: Database, *conditions: Any) -> pd.DataFrame:
    read = col(ModelCall.input_tokens) + ModelCall.cache_read_tokens + ModelCall.cache_write_tokens
    query = _select(
        id=ModelCall.run_id,
        # A request that was refused produced nothing, and is no turn.
        turns=func.count().filter(col(ModelCall.output_tokens) > 0),
        tokens=func.sum(read + ModelCall.output_tokens),
    ).select_from(Run)
    query = query.join(ModelCall).where(*conditions).group_by(ModelCall.run_id)
    return _frame(ledger, query).set_index("id").astype(int)


def _select(**columns: Any) -> Select[Any]:
    return select(*(column.label(name) for name, column in columns.items()))


def _frame(ledger: Database, query: Select[Any]) -> pd.DataFrame:
    with ledger.engine.connect() as connection:
        return pd.read_sql(query, connection)
