"""Have the writer produce the next draft."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from signoff.core.errors import Stop, Waiting
from signoff.core.loop import to_revise
from signoff.core.outcome import Mode, Result
from signoff.core.snapshot import Gathered
from signoff.grading.pointers import marks_of, pointers_in, resolve
from signoff.grading.verify import in_words
from signoff.ledger import rounds
from signoff.ledger.record import LeaseLost
from signoff.ledger.tables import StoredDraft
from signoff.sources.source import Source
from signoff.tasks.context import RunContext
from signoff.tasks.select import reader_for, researcher_for
from signoff.tasks.step import step
from signoff.writing.backends import writer_for
from signoff.writing.reading import reading_tools
from signoff.writing.spec import Worker
from signoff.writing.toolbox import Toolbox
from signoff.writing.tools.kinds import working_tools
from signoff.writing.writer import Assignment, Revision, Writer, WriterContext

log = logging.getLogger("signoff.run")


@contextmanager
def open_writer(context: RunContext, gathered: Gathered, notes: str) -> Iterator[Writer]:
    """It is let go when the loop ends in any way. A run that will be resumed keeps it."""
    writer = _new_writer(context, gathered, notes)
    try:
        yield writer
    except Exception as error:
        goes_on = isinstance(error, Waiting) and context.run.row.mode is not Mode.EVAL
        if not goes_on and not isinstance(error, LeaseLost):
            writer.close()
        raise
    writer.close()


def _new_writer(context: RunContext, gathered: Gathered, notes: str) -> Writer:
    row, spec = context.run.row, context.deployment.writer
    assignment = Assignment(
        task=row.task,
        rubric=in_words(context.rubric, context.deployment.verify),
        today=row.as_of,
        instructions=f"{spec.instructions}\n\n{context.guidance}".strip(),
        runbook=context.plan.runbook,
        sources=gathered.text,
        notes=notes,
        period=context.run.period,
        cites_by_id=gathered.has_ids,
    )
    return writer_for(writer_context(context, spec, assignment, context.deployment.all_sources))


def writer_context(
    context: RunContext, spec: Worker, assignment: Assignment, sources: Sequence[Source]
) -> WriterContext:
    tools = [
        *reading_tools(context.library, reader_for(context)),
        *working_tools(
            spec.tools, sources, context.workspace.root, context.library, context, context.recorded
        ),
    ]
    own = [tool.name for tool in tools if not tool.built_in]
    if mistake := context.guard.rules.near_miss([tool.name for tool in tools], own):
        raise Stop(Result.FAILED, mistake)
    by_reader = context.deployment.reader and getattr(spec, "backend", "") != "managed"
    if by_reader and spec.web_search and not context.offline and context.guard.may_search():
        # A tool of the user's own that has the same name comes later, and takes its place.
        tools.insert(0, researcher_for(context, spec).tool(spec.web_search))
    if by_reader or context.offline or not context.may_choose_queries:
        spec = spec.model_copy(update={"web_search": 0})
    toolbox = Toolbox(tools, context.library, context.run, context.guard.check_call)
    return WriterContext(
        spec,
        assignment,
        context.claude,
        context.account,
        toolbox,
        context.guard,
        context.library,
        context.run,
        context.workspace.root,
    )


@step("write-draft-{number}")
def write(context: RunContext, writer: Writer, number: int) -> None:
    if context.run.rows(StoredDraft, StoredDraft.number == number):
        return
    log.info("Writing draft %d.", number)
    try:
        _keep(context, number, writer.write(number, _revision(context)))
    except Stop as stop:
        if stop.unfinished_draft:
            _keep(context, number, stop.unfinished_draft)
        raise


def _keep(context: RunContext, number: int, written: str) -> None:
    run, text = context.run, resolve(written, context.library.snapshots).text
    written = written if any(pointers_in(written)) else ""
    # The ledger strikes secrets from it, and what is graded and sent is read back from there.
    run.add(
        StoredDraft(run_id=run.id, number=number, round=run.row.round, text=text, written=written)
    )


def _revision(context: RunContext) -> Revision | None:
    if not (attempts := rounds.in_play(context.run)):
        return None
    this, notes = rounds.current(context.run), rounds.open_notes(context.run)
    base, last = (
        to_revise(attempts, this.number, guided=bool(notes)),
        context.run.attempts()[-1],
    )
    written = sum(attempt.round == this.number for attempt in attempts)
    [stored] = context.run.rows(StoredDraft, StoredDraft.number == base.number)
    marks = marks_of(stored.text, stored.written, context.library.snapshots) or {}
    return Revision(
        base,
        reverted=last if last.text != base.text else None,
        last_chance=written + 1 >= context.deployment.max_iterations,
        guidance=notes,
        edited=base.number in rounds.editors(context.run),
        written=stored.written if marks else "",
        ids={mark: passage.number for mark, passage in marks.items()},
        renumbered=not marks and stored.written not in ("", stored.text),
    )
