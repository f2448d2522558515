"""Finding what there is to learn from in runs that have ended: notes, edits and recurring gaps."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from difflib import unified_diff

from sqlmodel import col

from signoff.core.clock import now
from signoff.core.loop import best
from signoff.core.outcome import Mode, Status
from signoff.core.text import digest
from signoff.evals.counting import FINISHED, GRADED
from signoff.ledger import lessons, rounds
from signoff.ledger.gradings import gradings_of
from signoff.ledger.lessons import Lesson, Origin, State
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run

LOOK_BACK = timedelta(days=45)
# A gap recurs if a criterion fails in so many of so many runs.
RECURS_IN, OF_THE_LAST = 3, 5
_GAPS_OF_A_RUN = 4


def notice(ledger: Ledger, ended_since: datetime | None = None) -> None:
    """Save each occasion once. It calls no model."""
    oldest = now() - LOOK_BACK
    recent = (col(Run.started_at) > oldest, col(Run.ended_at) > (ended_since or oldest))
    ended = ledger.runs(*recent, Run.mode == Mode.LIVE, FINISHED)
    for row in ended:
        for lesson in _from_owner(RunRecord(ledger, row.id), row) if row.round > 1 else ():
            ledger.add_once(lesson)
    for name in {row.deployment for row in ended}:
        for lesson in _from_gaps(ledger, name):
            ledger.add_once(lesson)


def _from_owner(run: RunRecord, row: Run) -> Iterator[Lesson]:
    for each in rounds.all_of(run):
        if each.note:
            yield _lesson(row, each.carried_draft or 0, Origin.NOTE, digest(each.note), each.note)
    edits, attempts = rounds.editors(run), run.attempts()
    # An edit shows what its owner wants only once they have stood by it.
    if not edits or row.status is not Status.DELIVERED:
        return
    before = [attempt for attempt in attempts if attempt.number < min(edits)]
    after = [attempt for attempt in attempts if attempt.number in edits]
    if before and after:
        old, new = best(before), after[-1]
        diff = unified_diff(old.text.splitlines(), new.text.splitlines(), n=0, lineterm="")
        changed = "\n".join(line for line in list(diff)[2:] if not line.startswith("@@"))
        yield _lesson(row, old.number, Origin.EDIT, "edit", changed)


def _from_gaps(ledger: Ledger, name: str) -> Iterator[Lesson]:
    runs = ledger.runs(Run.deployment == name, Run.mode == Mode.LIVE, GRADED, limit=OF_THE_LAST)
    if len(runs) < RECURS_IN:
        return
    gradings = gradings_of(ledger, [run.id for run in runs])
    # For each criterion, the first draft that failed it in each run, and that draft's gaps.
    failures: dict[str, dict[str, tuple[Run, int, tuple[str, ...]]]] = {}
    for run in runs:
        for attempt in gradings[run.id].attempts():
            for finding in attempt.verdict.marked("fail"):
                first = (run, attempt.number, finding.to_mend[:_GAPS_OF_A_RUN])
                failures.setdefault(finding.id, {}).setdefault(run.id, first)
    earlier = lessons.listed(ledger, Lesson.deployment == name, Lesson.origin == Origin.GAP)
    latest = {lesson.key: lesson for lesson in earlier}
    for criterion, by_run in failures.items():
        last = latest.get(criterion)
        if last and last.state not in (State.ACCEPTED, State.DROPPED):
            continue
        since = [f for f in by_run.values() if not last or f[0].started_at > last.at]
        if len(since) >= RECURS_IN:
            lines = [f"{criterion} failed in {len(since)} of the last {len(runs)} runs."]
            lines += [f"{run.as_of}: {gap}" for run, _, gaps in since for gap in gaps]
            yield _lesson(since[0][0], since[0][1], Origin.GAP, criterion, "\n".join(lines))


def _lesson(run: Run, draft: int, origin: Origin, key: str, feedback: str) -> Lesson:
    return Lesson(
        deployment=run.deployment,
        run_id=run.id,
        draft_number=draft,
        origin=origin,
        key=key,
        feedback=feedback,
    )
