"""Read the sources and store what was read."""

import logging
from collections.abc import Sequence

from signoff.core.errors import Outage
from signoff.core.markup import literal
from signoff.core.outcome import Mode
from signoff.core.snapshot import Gathered
from signoff.core.text import digest, plural
from signoff.delivery.message import Message
from signoff.ledger.memory import FAILURES_BEFORE_ALERT, Memory
from signoff.sources.addresses import key
from signoff.sources.memory import Reading
from signoff.tasks.context import RunContext
from signoff.tasks.step import step
from signoff.workspace.survey import sum_up, survey

log = logging.getLogger("signoff.run")


@step("gather")
def gather(context: RunContext) -> Gathered:
    gathered = context.run.gathered()
    # A Retry after an outage reads again: there is no draft yet that rests on the failures.
    if not gathered or (context.live and _nothing_to_go_on(context, gathered)):
        gathered = _read(context)
    if _nothing_to_go_on(context, gathered):
        raise Outage("No source could be read, so no model was called.")
    return gathered


def _read(context: RunContext) -> Gathered:
    row = context.run.row
    readings = survey(
        context.plan, context.fetcher, row.as_of, remembering=row.mode is not Mode.EVAL
    )
    for reading in readings:
        for snapshot in filter(None, (reading.snapshot, reading.earlier_copy)):
            context.library.add(snapshot)
    own = [reading for reading in readings if reading.snapshot.watched]
    if context.live:
        _tell_of_lasting_failures(context, own)
    gathered = sum_up(context.plan, readings, context.earlier_reports)
    context.run.set_gathered(gathered)
    read, changed = len(own) - len(gathered.failed), len(gathered.changed)
    log.info("Read %d of %s; %d changed.", read, plural(len(own), "source"), changed)
    for address, problem in gathered.failed.items():
        log.warning("Could not read %s: %s", address, problem)
    return gathered


def _nothing_to_go_on(context: RunContext, gathered: Gathered) -> bool:
    deployment = context.deployment
    listed = {key(source.address) for source in deployment.all_sources}
    searches = any(worker.web_search for worker in (deployment.writer, *deployment.specialists))
    return bool(listed) and listed <= set(map(key, gathered.failed)) and not searches


def _tell_of_lasting_failures(context: RunContext, readings: Sequence[Reading]) -> None:
    memory = Memory(context.ledger, context.plan.name)
    problems = {reading.snapshot.address: reading.snapshot.problem for reading in readings}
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
