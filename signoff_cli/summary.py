"""A run as the commands report it."""

from typing import Any

from signoff.ledger.tables import Run


def summarise(run: Run) -> dict[str, Any]:
    return {
        "run_id": run.id,
        **run.model_dump(
            mode="json",
            include={
                *("deployment", "mode", "status", "result", "reason", "iterations", "score"),
                *("max_score", "category", "tick", "started_at", "ended_at", "decided_by"),
            },
        ),
        "cost_usd": round(run.cost_usd, 6),
    }
