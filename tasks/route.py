"""Route a run to one kind of work."""

import logging

from signoff.core.outcome import Mode
from signoff.core.snapshot import Gathered
from signoff.ledger.memory import Memory
from signoff.sources.addresses import is_earlier_copy
from signoff.sources.memory import recall
from signoff.tasks.context import RunContext
from signoff.workspace.category import choose
from signoff.workspace.rubric_versions import keep_category_rubric

log = logging.getLogger("signoff.run")


def route(context: RunContext, gathered: Gathered) -> None:
    """Record the category, and hold the run to a rubric that has the category's criteria."""
    categories, row = context.deployment.categories, context.run.row
    if not categories or row.category or row.iterations:
        return
    name, matches = choose(categories, row.task, "" if gathered.quiet else _news(context, gathered))
    why = f"matched {', '.join(dict.fromkeys(matches))}" if matches else "nothing matched"
    rubric_hash = keep_category_rubric(context.plan, name, context.rubric) or row.rubric_hash
    context.run.note(category=name, routing=why, rubric_hash=rubric_hash)
    log.info("Category %s: %s.", name, why)


def _news(context: RunContext, gathered: Gathered) -> str:
    """The lines that changed since the last report, and all of a source that it did not have."""
    read = (snapshot for snapshot in context.library.snapshots if snapshot.kind != "changes")
    today = [snapshot for snapshot in read if not is_earlier_copy(snapshot.address)]
    remembered = (
        [] if context.run.row.mode is Mode.EVAL else [s.address for s in today if s.watched]
    )
    readings = recall(today, Memory(context.ledger, context.plan.name).baselines(remembered))
    return "\n".join(
        line.text
        for reading in readings
        for line in reading.lines
        if not reading.baseline or (line.mark and reading.snapshot.address in gathered.changed)
    )
