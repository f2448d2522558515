"""Deployments that build on one another."""

from signoff.core.clock import now
from signoff.core.outcome import Status
from signoff.core.text import digest
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext
from signoff.workspace import chains


def followers(context: RunContext) -> list[tuple[str, str]]:
    """Enter a run for each deployment that follows this delivery, and name those still to do."""
    if not context.live or context.run.row.status is not Status.DELIVERED:
        return []
    due: list[tuple[str, str]] = []
    for name in chains.followers(context.workspace, context.plan.name):
        # The id comes from this run's, so one delivery starts one run, even after a crash.
        run_id = digest([context.run.id, name])[:12]
        context.ledger.add_once(Run(id=run_id, deployment=name, heartbeat_at=now()))
        if context.ledger.find(run_id).row.status is Status.RUNNING:
            due.append((name, run_id))
    return due
