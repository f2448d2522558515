"""Deployments that build on one another."""

from contextlib import suppress

from sqlalchemy.exc import IntegrityError

from signoff.core.errors import UserError
from signoff.core.outcome import Status
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.ledger.store import Ledger
from signoff.sources.reports import report_address
from signoff.workspace import chains
from signoff.workspace.plan import Plan
from tasks.job import Job, new_run


def followers(job: Job) -> list[tuple[str, str | None]]:
    """Enter a run for each deployment that follows this delivery, and name those still to do.

    One whose file is broken gets no run here, so that the flow reports it as it would on a tick.
    """
    if not job.live or job.run.row.status is not Status.DELIVERED:
        return []
    due: list[tuple[str, str | None]] = []
    for name in chains.followers(job.workspace, job.plan.name):
        # The id comes from this run's, so one delivery starts one run, even after a crash.
        run_id = digest([job.run.id, name])[:12]
        try:
            with suppress(IntegrityError):
                job.ledger.start(new_run(Plan.load(job.workspace, name), id=run_id))
        except UserError:
            due.append((name, None))
        else:
            if job.ledger.find(run_id).row.status is Status.RUNNING:
                due.append((name, run_id))
    return due


def last_report(ledger: Ledger, deployment: str) -> Snapshot | None:
    for run in ledger.delivered(deployment, 1):
        if draft := run.best():
            return Snapshot(
                address=report_address(deployment),
                kind="report",
                title=f"The latest {deployment} report",
                text=draft.text,
                published=run.row.as_of,
                private=True,
            )
    return None
