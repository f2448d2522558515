"""Read the sources and store what was read."""

import logging

from signoff.core.errors import Outage
from signoff.core.markup import fenced
from signoff.core.snapshot import Gathered
from signoff.sources.gather import read_sources
from signoff.sources.source import Surroundings
from tasks.chain import last_report
from tasks.job import Job
from tasks.step import step

log = logging.getLogger("signoff.run")


@step("gather")
def gather(job: Job) -> Gathered:
    gathered = job.run.gathered() or _read(job)
    sources = job.deployment.sources
    if sources and len(gathered.failed) >= len(sources) and not job.deployment.writer.web_search:
        raise Outage("No source could be read, so no model was called.")
    return gathered


def _read(job: Job) -> Gathered:
    around = Surroundings(
        job.workspace.root,
        job.fetcher,
        job.run.row.as_of,
        baseline=lambda address: None,
        last_report=lambda name: last_report(job.ledger, name),
    )
    snapshots = read_sources(job.deployment.sources, around)
    for snapshot in snapshots:
        job.library.add(snapshot)
    text = "\n\n".join(
        fenced("source", s.text, address=s.address, title=s.title, unavailable=s.problem)
        for s in snapshots
    )
    gathered = Gathered(text=text, failed={s.address: s.problem for s in snapshots if s.problem})
    job.run.set_gathered(gathered)
    log.info("Read %d of %d sources.", len(snapshots) - len(gathered.failed), len(snapshots))
    return gathered
