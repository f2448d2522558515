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
from tasks.job import Job
from tasks.step import step
from tasks.survey import sum_up, survey

log = logging.getLogger("signoff.run")


@step("gather")
def gather(job: Job) -> Gathered:
    gathered = job.run.gathered()
    # A Retry after an outage reads again: there is no draft yet that rests on the failures.
    if not gathered or (job.live and _nothing_to_go_on(job, gathered)):
        gathered = _read(job)
    if _nothing_to_go_on(job, gathered):
        raise Outage("No source could be read, so no model was called.")
    return gathered


def _read(job: Job) -> Gathered:
    row = job.run.row
    readings = survey(job.plan, job.fetcher, row.as_of, remembering=row.mode is not Mode.EVAL)
    for reading in readings:
        for snapshot in filter(None, (reading.snapshot, reading.earlier_copy)):
            job.library.add(snapshot)
    own = [reading for reading in readings if reading.snapshot.watched]
    if job.live:
        _tell_of_lasting_failures(job, own)
    gathered = sum_up(job.plan, readings, job.earlier_reports)
    job.run.set_gathered(gathered)
    read, changed = len(own) - len(gathered.failed), len(gathered.changed)
    log.info("Read %d of %s; %d changed.", read, plural(len(own), "source"), changed)
    for address, problem in gathered.failed.items():
        log.warning("Could not read %s: %s", address, problem)
    return gathered


def _nothing_to_go_on(job: Job, gathered: Gathered) -> bool:
    deployment = job.deployment
    listed = {key(source.address) for source in deployment.all_sources}
    searches = any(worker.web_search for worker in (deployment.writer, *deployment.specialists))
    return bool(listed) and listed <= set(map(key, gathered.failed)) and not searches


def _tell_of_lasting_failures(job: Job, readings: Sequence[Reading]) -> None:
    memory = Memory(job.ledger, job.plan.name)
    problems = {reading.snapshot.address: reading.snapshot.problem for reading in readings}
    due = memory.count_failures(job.run.id, {a: bool(why) for a, why in problems.items()})
    if not due:
        return
    name = job.plan.name
    lines = [
        f"{literal(name)}: {plural(len(due), 'source')} failed "
        f"{FAILURES_BEFORE_ALERT} runs in a row.\n",
        *(f"- {literal(address)}: {literal(problems[address])}" for address in due),
        f"\nCheck with `signoff sources {name}`. You will not be told of this outage again.",
    ]
    job.outbox.post(f"failing:{digest(due)}", Message("\n".join(lines)), job.deployment.escalate)
    memory.mark_told(due)
