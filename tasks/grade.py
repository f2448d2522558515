"""Grade a draft without sight of the writer's prompt or reasoning."""

import logging
from dataclasses import dataclass

from signoff.core.verdict import Verdict
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.ledger.notes import Notes
from signoff.ledger.tables import StoredDraft
from signoff.tasks.context import RunContext
from signoff.tasks.step import step

log = logging.getLogger("signoff.run")


@step("grade-draft-{number}")
def grade(context: RunContext, number: int) -> Verdict:
    [draft] = context.run.rows(StoredDraft, StoredDraft.number == number)
    memory = _EarlierAnswers(context.run.notes, number)
    judge = Judge(context.claude, context.deployment.grader, f"grade-{number}", memory)
    try:
        verdict = grader.grade(draft.text, context.rubric, evidence(context), judge)
    except grader.Unfinished as stop:
        # The escalation still carries this draft, and what was found before the stop.
        _record(context, number, stop.verdict)
        raise
    context.run.update(outage=judge.outage and verdict.result == "failed")
    _record(context, number, verdict)
    return verdict


def evidence(context: RunContext) -> Evidence:
    row = context.run.row
    return Evidence(
        context.library.view(),
        task=row.task,
        as_of=row.as_of,
        earlier_reports=context.earlier_reports,
        root=context.workspace.root,
        tool_uses=context.run.tool_uses(),
        cost_usd=row.cost_usd,
    )


@dataclass(frozen=True)
class _EarlierAnswers:
    """The judge's memory, without what it said of this very draft.

    A grading that is resumed must make the same requests as before, since only those have saved
    replies. Leaving out the questions that it had got through would regroup the rest.
    """

    notes: Notes
    draft: int

    def get(self, key: str) -> object:
        kept = self.notes.get(key)
        return kept["answer"] if kept and kept["draft"] < self.draft else None

    def set(self, key: str, value: object) -> None:
        self.notes.set(key, {"draft": self.draft, "answer": value})


def _record(context: RunContext, number: int, verdict: Verdict) -> None:
    context.run.add_verdict(number, verdict, context.rubric_hash)
    log.info("Draft %d: %s %s", number, verdict.summary, verdict.result.replace("_", " "))
    for finding in verdict.shortfalls + verdict.marked("ungraded"):
        for gap in finding.to_mend[:3]:
            log.info("  %s: %s", finding.id, gap)
