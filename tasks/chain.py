"""Deployments that build on one another."""

from signoff.core.snapshot import Snapshot
from signoff.ledger.store import Ledger
from signoff.sources.reports import report_address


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
