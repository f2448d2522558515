"""Have the writer produce the next draft."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from signoff.core.errors import Stop, Waiting
from signoff.core.loop import best
from signoff.core.outcome import Mode
from signoff.core.snapshot import Gathered
from signoff.ledger.tables import StoredDraft
from signoff.sources.source import Source
from signoff.writing.backends import writer_for
from signoff.writing.reading import reading_tools
from signoff.writing.spec import Worker
from signoff.writing.toolbox import Toolbox
from signoff.writing.tools.kinds import working_tools
from signoff.writing.writer import Assignment, Desk, Revision, Writer
from tasks.job import Job
from tasks.step import step

log = logging.getLogger("signoff.run")


@contextmanager
def hired_writer(job: Job, gathered: Gathered, notes: str) -> Iterator[Writer]:
    """It is let go when the loop ends in any way. A run that will be resumed keeps it."""
    writer = _hire(job, gathered, notes)
    try:
        yield writer
    except Exception as error:
        if not isinstance(error, Waiting) or job.run.row.mode is Mode.EVAL:
            writer.close()
        raise
    writer.close()


def _hire(job: Job, gathered: Gathered, notes: str) -> Writer:
    row, spec = job.run.row, job.deployment.writer
    assignment = Assignment(
        task=row.task,
        rubric=job.rubric.as_markdown(),
        today=row.as_of,
        instructions=f"{spec.instructions}\n\n{row.guidance}".strip(),
        runbook=job.plan.runbook,
        sources=gathered.text,
        notes=notes,
    )
    return writer_for(set_up_desk(job, spec, assignment, job.deployment.all_sources))


def set_up_desk(job: Job, spec: Worker, assignment: Assignment, sources: Sequence[Source]) -> Desk:
    tools = [
        *reading_tools(job.library),
        *working_tools(spec.tools, sources, job.workspace.root, job.library, job),
    ]
    if job.offline:
        spec = spec.model_copy(update={"web_search": 0})
    toolbox = Toolbox(tools, job.library, job.run, job.guard.check_call)
    return Desk(spec, assignment, job.claude, job.account, toolbox, job.guard, job.library, job.run)


@step("write-draft-{number}")
def write(job: Job, writer: Writer, number: int) -> None:
    if job.run.rows(StoredDraft, StoredDraft.number == number):
        return
    log.info("Writing draft %d.", number)
    try:
        _keep(job, number, writer.write(number, _revision(job)))
    except Stop as stop:
        if stop.unfinished_draft:
            _keep(job, number, stop.unfinished_draft)
        raise


def _keep(job: Job, number: int, text: str) -> None:
    # The ledger strikes secrets from it, and what is graded and sent is read back from there.
    job.run.add(StoredDraft(run_id=job.run.id, number=number, round=job.run.row.round, text=text))


def _revision(job: Job) -> Revision | None:
    if not (attempts := job.run.attempts()):
        return None
    row, base = job.run.row, best(attempts)
    this_round = sum(attempt.round == row.round for attempt in attempts)
    return Revision(
        base,
        reverted=base.text != attempts[-1].text,
        last_chance=this_round + 1 >= job.deployment.max_iterations,
        guidance="" if this_round else row.guidance,
    )
