"""The loop that production and evals share."""

from collections.abc import Callable
from typing import cast

from prefect.utilities.annotations import quote

from signoff.core.clock import Deadline
from signoff.core.errors import Outage, Stop
from signoff.core.loop import next_move
from signoff.core.outcome import Result
from signoff.core.snapshot import Gathered
from signoff.ledger import lifecycle, rounds
from signoff.tasks.context import RunContext
from signoff.tasks.gather import gather
from signoff.tasks.grade import grade
from signoff.tasks.route import route
from signoff.tasks.select import select_passages
from signoff.tasks.specialists import consult_specialists
from signoff.tasks.write import open_writer, write

_MUCH_OF_THE_TIME = 0.1


def revise_until_done(
    context: RunContext, heed: Callable[[], None] = lambda: None
) -> Result | None:
    """Write and grade until a draft passes or a bound is met. None if there was no need to.

    `heed` is called before each revision, and raises if the run is no longer wanted.
    """
    run = context.run
    if result := run.row.result:
        return result
    try:
        gathered = gather(context)
        # A Retry asks for a report, whatever has changed.
        if run.row.round == 1 and _has_nothing_to_say(context, gathered):
            return None
        route(context, gathered)
        if waiting := rounds.ungraded_draft(run):
            grade(context, waiting)
        result = _revise(context, gathered, heed)
    except Stop as stop:
        outage = _outage_behind(stop, context.deadline)
        lifecycle.conclude(run, stop.result, str(outage or stop), outage=outage)
        return stop.result
    lifecycle.conclude(run, result)
    return result


def _outage_behind(stop: Stop, deadline: Deadline) -> Outage | None:
    """A service that came back too late has failed the run as much as one that stayed away."""
    if stop.result is Result.TIMED_OUT and deadline.lost > _MUCH_OF_THE_TIME * deadline.seconds:
        share = f"{min(deadline.lost / deadline.seconds, 1):.0%}"
        return Outage(f"{stop} An outage at Anthropic took {share} of it.", down="service")
    return stop if isinstance(stop, Outage) else None


def _has_nothing_to_say(context: RunContext, gathered: Gathered) -> bool:
    way = context.deployment.when_unchanged
    if not gathered.quiet or way == "write":
        return False
    # The line that `skip` sends tells of broken rules. Silence would hide them.
    return way == "skip" or not any(s.facts.get("broken_rules") for s in context.library.snapshots)


def _revise(context: RunContext, gathered: Gathered, heed: Callable[[], None]) -> Result:
    run, this = context.run, rounds.current(context.run)

    def ending() -> Result | None:
        # A person's edit is its round's only draft, so it ends the round however it is graded.
        limit = 1 if this.edited_draft else context.deployment.max_iterations
        return next_move(rounds.in_play(run), limit, this.number, must_write=this.must_write)

    if (this.carried_draft or this.edited_draft) and (result := ending()):
        return result
    # Unless it is quoted, Prefect looks for futures in every passage and every change.
    gathered = select_passages(context, cast("Gathered", quote(gathered)))
    with open_writer(context, gathered, consult_specialists(context, gathered)) as writer:
        while not (result := ending()):
            if (number := 1 + max((attempt.number for attempt in run.attempts()), default=0)) > 1:
                heed()
            write(context, writer, number)
            grade(context, number)
    return result
