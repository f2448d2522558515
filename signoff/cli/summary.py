"""Runs and verdicts as the commands report them in JSON."""

from typing import TYPE_CHECKING, Any

from signoff.core.period import Period
from signoff.core.verdict import Verdict

if TYPE_CHECKING:  # `signoff grade` has no ledger, and should not wait for its import.
    from signoff.ledger.tables import Run


def summarise(run: "Run") -> dict[str, Any]:
    return {
        "run_id": run.id,
        **run.model_dump(
            mode="json",
            include={
                *("deployment", "mode", "status", "result", "reason", "iterations", "score"),
                *("max_score", "category", "tick", "started_at", "ended_at", "decided_by"),
            },
        ),
        "period": _period(run),
        "cost_usd": round(run.cost_usd, 6),
    }


def _period(run: "Run") -> dict[str, str] | None:
    if not run.period:
        return None
    period = Period.model_validate(run.period)
    return {"label": period.label, "start": str(period.start), "end": str(period.end)}


def summarise_verdict(verdict: Verdict) -> dict[str, Any]:
    fields = verdict.model_dump(mode="json", exclude={"sentences"})
    return {
        "result": verdict.result,
        "score": verdict.score,
        "max_score": verdict.max_score,
        "outcome": verdict.outcome,
        "process": verdict.process,
        "disagreement": verdict.disagreement,
        "criteria": fields.pop("findings"),
        **fields,
        "sentences": [
            {**sentence.model_dump(mode="json"), "evidence": sentence.evidence}
            for sentence in verdict.sentences
        ],
    }
