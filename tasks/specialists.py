"""Have the specialists research their parts, all at once."""

import logging

from prefect.futures import wait

from signoff.core.errors import Stop, UserError
from signoff.core.markup import fenced
from signoff.core.outcome import Result
from signoff.core.snapshot import Gathered
from signoff.ledger.work import SpecialistNotes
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
    results = (future.result() for future in working)
    notes = (fenced("notes", r.notes, by=r.name, failed=bool(r.failure)) for r in results)
    return "\n\n".join([_HOW_TO_USE_NOTES, *notes])


@step("consult-{name}")
def consult(context: RunContext, name: str, sources: str) -> SpecialistNotes:
    if saved := context.run.get(SpecialistNotes, name=name):
        return saved
    result = SpecialistNotes(run_id=context.run.id, name=name)
    spec = context.deployment.team[name]
    log.info("Consulting %s.", name)
    assignment = Assignment(
        spec.task,
        "",
        context.run.row.as_of,
        spec.instructions,
        sources=sources,
        period=context.run.period,
    )
    try:
        own = writer_context(context, spec, assignment, spec.sources)
        result.notes = take_notes(own, name)
    except (Stop, UserError) as failure:
        # The budget and the time limit are the whole run's, so they stop everyone.
        if isinstance(failure, Stop) and failure.result is not Result.FAILED:
            raise
        result.failure = str(failure)
        log.warning("The specialist %s failed: %s", name, failure)
    context.run.put(result)
    return result
