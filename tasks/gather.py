"""Read the sources and store what was read."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from sqlmodel import col

from signoff.core.baseline import Baseline
from signoff.core.change import HISTORY_ADDRESS, LIST_ADDRESS
from signoff.core.errors import Outage
from signoff.core.markup import literal
from signoff.core.outcome import Mode
from signoff.core.snapshot import Gathered, Snapshot
from signoff.core.text import digest, plural
from signoff.delivery.message import Message
from signoff.grading.checks.covers_findings import CoversFindings
from signoff.ledger import rounds
from signoff.ledger.changes import StoredChange, record, recorded
from signoff.ledger.memory import FAILURES_BEFORE_ALERT, Memory
from signoff.sources.addresses import key
from signoff.sources.change_list import change_list, history
from signoff.sources.gate import check_data
from signoff.sources.memory import Reading
from signoff.sources.passages import Numbering
from signoff.tasks.context import RunContext
from signoff.tasks.step import step
from signoff.workspace.survey import sum_up, survey

# The writer can look up this many changes of price, and as many of other kinds.
MOST_RECALLED = 500

log = logging.getLogger("signoff.run")


@step("gather")
def gather(context: RunContext) -> Gathered:
    gathered = context.run.gathered() or _read(context)
    check_data(
        context.deployment.all_sources,
        context.library.snapshots,
        context.run.period,
        _reports_on_broken_rules(context),
    )
    if _nothing_to_go_on(context, gathered):
        raise Outage("No source could be read, so no model was called.", down="sources")
    return gathered


def _read(context: RunContext) -> Gathered:
    row = context.run.row
    # What the round before had read, if this is a Retry.
    numbering = Numbering(before := context.run.snapshots())
    earlier = [snapshot for snapshot in before if snapshot.watched]
    remembering = row.mode is not Mode.EVAL
    readings = survey(
        context.plan,
        context.fetcher,
        row.as_of,
        context.run.period,
        remembering=remembering,
        earlier=earlier,
        run_id=context.run.id,
    )
    own = [reading for reading in readings if reading.snapshot.watched]
    gathered = sum_up(context.plan, readings, context.earlier_reports, row.as_of, numbering)
    if context.live:
        _tell_of_lasting_failures(context, own)
        _remember(context, own, gathered)
    copies = [s for reading in readings for s in (reading.snapshot, reading.earlier_copy) if s]
    gone = {s.address for s in earlier} - {reading.snapshot.address for reading in own}
    rounds.save_gathering(
        context.run,
        gathered,
        [numbering.give(source) for source in (*copies, *_lists(context, own, gathered))],
        withdrawn={*gone, LIST_ADDRESS, HISTORY_ADDRESS},
        differs=row.round > 1 and (bool(gone) or _say_more(own, earlier, row.as_of)),
    )
    read, changed = len(own) - len(gathered.failed), len(gathered.changed)
    news = f"; {changed} changed" if any(reading.baseline for reading in own) else ""
    log.info("Read %d of %s%s.", read, plural(len(own), "source"), news)
    for failed in (reading.snapshot for reading in own if reading.snapshot.problem):
        log.warning("Could not read %s: %s", failed.address, failed.cause)
    for partly in (reading.snapshot for reading in own if reading.snapshot.not_read):
        log.warning("Only partly read %s. Not read: %s", partly.address, partly.why_not_read)
    return gathered


def _remember(context: RunContext, own: Sequence[Reading], gathered: Gathered) -> None:
    """None of this moves what the next run compares with."""
    memory = Memory(context.ledger, context.plan.name, context.run)
    memory.restate([reading.snapshot for reading in own if reading.restates])
    read = (reading for reading in own if reading.snapshot.live)
    memory.keep_streaks(context.run.id, {r.snapshot.address: r.streaks for r in read})
    baselines = {r.snapshot.address: r.baseline.snapshot.fetched_at for r in own if r.baseline}
    record(context.run, gathered.changes, baselines)


def _lists(context: RunContext, own: Sequence[Reading], gathered: Gathered) -> list[Snapshot]:
    """The change list and the history, for the report to cite."""
    as_of = context.run.row.as_of
    if not (latest := change_list(own, gathered.changes, as_of)):
        return []
    sources = {r.snapshot.address: r.snapshot for r in own if _has_history(r.snapshot)}
    theirs, price = col(StoredChange.source).in_(sources), col(StoredChange.price)
    past = [
        row.change
        for kind in (price, ~price)
        for row in recorded(context.ledger, context.plan.name, theirs, kind, limit=MOST_RECALLED)
    ]
    past += [] if context.live else [c for c in gathered.changes if c.source in sources]
    return [latest, history(past, list(sources.values()), as_of)]


def _has_history(source: Snapshot) -> bool:
    """What a table showed once it may hide by now, and a source that failed may be a table."""
    return source.live and source.kind != "table"


def _say_more(readings: Sequence[Reading], earlier: Sequence[Snapshot], as_of: date) -> bool:
    before = {snapshot.address: Baseline(snapshot, as_of) for snapshot in earlier}
    compared = (replace(r, baseline=before.get(r.snapshot.address)) for r in readings)
    return any(reading.state in ("changed", "first read") for reading in compared)


def _reports_on_broken_rules(context: RunContext) -> bool:
    return any(isinstance(criterion, CoversFindings) for criterion in context.rubric.criteria)


def _nothing_to_go_on(context: RunContext, gathered: Gathered) -> bool:
    deployment = context.deployment
    listed = {key(source.address) for source in deployment.all_sources}
    searches = any(worker.web_search for worker in (deployment.writer, *deployment.specialists))
    return bool(listed) and listed <= set(map(key, gathered.failed)) and not searches


def _tell_of_lasting_failures(context: RunContext, readings: Sequence[Reading]) -> None:
    memory = Memory(context.ledger, context.plan.name, context.run)
    problems = {reading.snapshot.address: reading.snapshot.cause for reading in readings}
    due = memory.count_failures(context.run.id, {a: bool(why) for a, why in problems.items()})
    if not due:
        return
    name = context.plan.name
    lines = [
        f"{literal(name)}: {plural(len(due), 'source')} failed "
        f"{FAILURES_BEFORE_ALERT} runs in a row.\n",
        *(f"- {literal(address)}: {literal(problems[address])}" for address in due),
        f"\nCheck with `signoff sources {name}`. You will not be told of this outage again.",
    ]
    context.outbox.post(
        f"failing:{digest(due)}", Message("\n".join(lines)), context.deployment.escalate
    )
    memory.mark_told(due)
