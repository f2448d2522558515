"""When a run that an outage ended is tried again. Each try goes on with the same round."""

from datetime import datetime, timedelta

from sqlmodel import col

from signoff.core.clock import now
from signoff.core.outcome import Mode, Status
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run

# Before each try, from the end of the one before.
WAITS = tuple(timedelta(minutes=minutes) for minutes in (10, 30, 90, 240, 480))
# A try that a pause or a stopped `serve` has kept waiting for this long would surprise its readers.
LAPSE = timedelta(days=1)


def next_at(run: Run) -> datetime | None:
    """None if upkeep will not try it again. A run that is being escalated counts as ended."""
    wanted = run.mode is Mode.LIVE and run.status in (Status.RUNNING, Status.ESCALATED)
    if not (run.down and wanted) or run.pruned or run.later_tries == len(WAITS):
        return None
    due = (run.ended_at or now()) + WAITS[run.later_tries]
    return due if now() < due + LAPSE else None


def in_words(run: Run) -> str:
    """What the owner can expect. Empty if it will not be tried again."""
    if not (due := next_at(run)):
        return ""
    later = WAITS[run.later_tries + 1 :]
    last = f", and if need be until about {_clock(due + sum(later, timedelta()))}" if later else ""
    return (
        f"It will be tried again at {_clock(due)}{last}, while Signoff is serving. "
        "A pause, a decision on it or a newer run stops that."
    )


def newer_runs(ledger: Ledger, run: Run) -> list[Run]:
    """Those that have made, or may yet make, a report in its place."""
    same = (Run.deployment == run.deployment, Run.mode == Mode.LIVE, Run.status != Status.SKIPPED)
    return ledger.runs(*same, col(Run.started_at) > run.started_at)


def _clock(instant: datetime) -> str:
    return f"{instant:%H:%M} UTC on {instant.day} {instant:%B}"
