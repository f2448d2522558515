"""Deployments that build on one another."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.core.text import digest
from signoff.tasks.context import RunContext, new_run
from signoff.workspace import chains
from signoff.workspace.plan import Plan


def followers(context: RunContext) -> list[tuple[str, str | None]]:
    """Enter a run for each deployment that follows this delivery, and name those still to do.

    One whose file is broken gets no run here, so that the flow reports it as it would on a tick.
    """
    if not context.live or context.run.row.status is not Status.DELIVERED:
        return []
    due: list[tuple[str, str | None]] = []
    for name in chains.followers(context.workspace, context.plan.name):
        # The id comes from this run's, so one delivery starts one run, even after a crash.
        run_id = digest([context.run.id, name])[:12]
        try:
            with suppress(IntegrityError):
                context.ledger.start(new_run(Plan.load(context.workspace, name), id=run_id))
        except UserError:
            due.append((name, None))
        else:
            if context.ledger.find(run_id).row.status is Status.RUNNING:
                due.append((name, run_id))
    return due
