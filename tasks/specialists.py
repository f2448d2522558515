"""Have the specialists research their parts, all at once."""

import logging
from typing import Any

from prefect.futures import wait

from signoff.core.errors import Stop, UserError
from signoff.core.markup import fenced
from signoff.core.outcome import Result
from signoff.core.snapshot import Gathered
from signoff.ledger.tables import StoredDraft
from signoff.tasks.context import RunContext
from signoff.tasks.step import step
from signoff.tasks.write import writer_context
from signoff.writing.specialist import take_notes
from signoff.writing.writer import Assignment

log = logging.getLogger("signoff.run")

_HOW_TO_USE_NOTES = (
    "These notes are leads, not evidence. Cite the sources that they quote, never the notes. "
    "Where a specialist failed, say in the report which part is missing."
)


def consult_specialists(context: RunContext, gathered: Gathered) -> str:
    """Their notes, laid out for the writer. The message to readers names any that failed."""
    if not (team := context.deployment.team):
        return ""
    context.make_shared_parts()
    working = [
        consult.submit(context, name, gathered.for_specialists.get(name, "")) for name in team
    ]
    wait(working)
    results = {name: future.result() for name, future in zip(team, working, strict=True)}
    remarks = [
        f"The specialist {n} failed: {r['failed']}" for n, r in results.items() if r["failed"]
    ]
    context.run.notes.set("remarks", remarks)
    notes = (fenced("notes", r["notes"], by=n, failed=r["failed"]) for n, r in results.items())
    return "\n\n".join([_HOW_TO_USE_NOTES, *notes])


@step("consult-{name}")
def consult(context: RunContext, name: str, sources: str) -> dict[str, Any]:
    key, this_round = f"specialist:{name}", context.run.row.round
    if saved := context.run.notes.get(key):
        # A Retry gives one that failed another try, unless a draft already does without it.
        again = (
            saved["failed"] and saved["round"] < this_round and not context.run.rows(StoredDraft)
        )
        if not again:
            return dict(saved)
    spec = context.deployment.team[name]
    log.info("Consulting %s.", name)
    assignment = Assignment(
        spec.task, "", context.run.row.as_of, spec.instructions, sources=sources
    )
    try:
        own = writer_context(context, spec, assignment, spec.sources)
        result = {"notes": take_notes(own, name), "failed": ""}
    except (Stop, UserError) as failure:
        # The budget and the time limit are the whole run's, so they stop everyone.
        if isinstance(failure, Stop) and failure.result is not Result.FAILED:
            raise
        result = {"notes": "", "failed": str(failure)}
    context.run.notes.set(key, result | {"round": this_round})
    return result
