"""The loop that production and evals share."""

from signoff.core.errors import Outage, Stop
from signoff.core.loop import next_move
from signoff.core.outcome import Result
from tasks.gather import gather
from tasks.grade import grade
from tasks.job import Job
from tasks.specialists import consult_specialists
from tasks.write import hire_writer, write


def revise_until_done(job: Job) -> Result | None:
    """Write and grade until a draft passes or a bound is met. None if there was no need to."""
    row, limit = job.run.row, job.deployment.max_iterations
    if row.result:
        return row.result
    writer = None
    try:
        gathered = gather(job)
        if gathered.quiet and job.deployment.when_unchanged == "skip":
            return None
        writer = hire_writer(job, gathered, consult_specialists(job, gathered))
        while not (result := next_move(attempts := job.run.attempts(), limit, row.round)):
            write(job, writer, len(attempts) + 1)
            grade(job, len(attempts) + 1)
    except Stop as stop:
        result = stop.result
        job.run.update(reason=str(stop), outage=isinstance(stop, Outage))
    if writer:
        writer.close()
    job.run.update(result=result)
    return result
