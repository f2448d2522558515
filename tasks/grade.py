"""Grade a draft without sight of the writer's prompt or reasoning."""

import logging

from signoff.core.verdict import Verdict
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.ledger.tables import StoredDraft
from tasks.job import Job
from tasks.step import step

log = logging.getLogger("signoff.run")


@step("grade-draft-{number}")
def grade(job: Job, number: int) -> Verdict:
    [draft] = job.run.rows(StoredDraft, StoredDraft.number == number)
    judge = Judge(job.claude, job.deployment.grader, f"grade-{number}", job.run.notes)
    try:
        verdict = grader.grade(draft.text, job.rubric, evidence(job), judge)
    except grader.Unfinished as stop:
        # The escalation still carries this draft, and what was found before the stop.
        _record(job, number, stop.verdict)
        raise
    job.run.update(outage=judge.outage and verdict.result == "failed")
    _record(job, number, verdict)
    return verdict


def evidence(job: Job) -> Evidence:
    row = job.run.row
    return Evidence(
        job.library,
        task=row.task,
        as_of=row.as_of,
        earlier_reports=job.earlier_reports,
        root=job.workspace.root,
        tool_uses=job.run.tool_uses(),
        cost_usd=row.cost_usd,
    )


def _record(job: Job, number: int, verdict: Verdict) -> None:
    job.run.add_verdict(number, verdict, job.rubric_hash)
    log.info("Draft %d: %s %s", number, verdict.summary, verdict.result.replace("_", " "))
    for finding in verdict.shortfalls + verdict.marked("ungraded"):
        for gap in finding.to_mend[:3]:
            log.info("  %s: %s", finding.id, gap)
