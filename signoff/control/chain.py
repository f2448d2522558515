"""Deployments that build on one another."""

from contextlib import suppress
from typing import Any

from signoff.control.schedules import paused_by_hand
from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.core.text import digest
from signoff.ledger import lifecycle
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import Run
from signoff.workspace import chains
from signoff.workspace.plan import Plan


def followers(plan: Plan, leader: RunRecord) -> list[RunRecord]:
    """Enter a run for each deployment that follows this delivery, and return those still to do."""
    workspace, row = plan.workspace, leader.row
    if row.mode is not Mode.LIVE or row.status is not Status.DELIVERED:
        return []
    due = []
    for name in chains.followers(workspace, plan.name):
        # The id comes from this run's, so one delivery starts one run, even after a crash.
        run_id = digest([row.id, name])[:12]
        run = Run(
            id=run_id,
            deployment=name,
            follows=row.id,
            heartbeat_at=now(),
            **_dated(plan, row, name),
        )
        if paused_by_hand(workspace, name):
            run = lifecycle.skipped(run, "It was paused.")
        workspace.ledger.add_once(run)
        if (record := workspace.ledger.find(run_id)).row.status is Status.RUNNING:
            due.append(record)
    return due


def _dated(plan: Plan, row: Run, follower: str) -> dict[str, Any]:
    """A follower's period is counted from the same day as that of the report that it follows."""
    # It may have no period, or a broken file, which its own run will report.
    with suppress(UserError):
        if row.period:
            day = plan.day_at(row.tick) if row.tick else row.as_of
            return Plan.load(plan.workspace, follower).dated(day)
    return {}
