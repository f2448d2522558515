"""The loop that production and evals share."""

from signoff.core.errors import Outage, Stop
from signoff.core.loop import next_move
from signoff.core.outcome import Result
from tasks.gather import gather
from tasks.grade import grade
from tasks.job import Job
from tasks.route import route
from tasks.specialists import consult_specialists
from tasks.write import hired_writer, write


def revise_until_done(job: Job) -> Result | None:
    """Write and grade until a draft passes or a bound is met. None if there was no need to."""
    row, limit = job.run.row, job.deployment.max_iterations
    if row.result:
        return row.result
    try:
        gathered = gather(job)
        if gathered.quiet and job.deployment.when_unchanged == "skip":
            return None
        route(job, gathered)
        with hired_writer(job, gathered, consult_specialists(job, gathered)) as writer:
            while not (result := next_move(attempts := job.run.attempts(), limit, row.round)):
                write(job, writer, len(attempts) + 1)
                grade(job, len(attempts) + 1)
    except Stop as stop:
        job.run.update(result=stop.result, reason=str(stop), outage=isinstance(stop, Outage))
        return stop.result
    job.run.update(result=result)
    return result
