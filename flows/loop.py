"""The loop that production and evals share."""

from signoff.core.errors import Outage, Stop
from signoff.core.loop import next_move
from signoff.core.outcome import Result
from signoff.tasks.context import RunContext
from signoff.tasks.gather import gather
from signoff.tasks.grade import grade
from signoff.tasks.route import route
from signoff.tasks.specialists import consult_specialists
from signoff.tasks.write import open_writer, write


def revise_until_done(context: RunContext) -> Result | None:
    """Write and grade until a draft passes or a bound is met. None if there was no need to."""
    row, limit = context.run.row, context.deployment.max_iterations
    if row.result:
        return row.result
    try:
        gathered = gather(context)
        if gathered.quiet and context.deployment.when_unchanged == "skip":
            return None
        route(context, gathered)
        with open_writer(context, gathered, consult_specialists(context, gathered)) as writer:
            while not (result := next_move(attempts := context.run.attempts(), limit, row.round)):
                write(context, writer, len(attempts) + 1)
                grade(context, len(attempts) + 1)
    except Stop as stop:
        context.run.update(result=stop.result, reason=str(stop), outage=isinstance(stop, Outage))
        return stop.result
    context.run.update(result=result)
    return result
