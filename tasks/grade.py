"""Grade a draft without sight of the writer's prompt or reasoning."""

import logging
from dataclasses import dataclass

from signoff.core.verdict import Verdict
from signoff.grading import grader
from signoff.grading.judge import Judge
from signoff.ledger import rounds
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import StoredDraft
from signoff.ledger.work import JudgeAnswer
from signoff.tasks.context import RunContext
from signoff.tasks.evidence import evidence
from signoff.tasks.step import step

log = logging.getLogger("signoff.run")


@step("grade-draft-{number}")
def grade(context: RunContext, number: int) -> Verdict:
    [draft] = context.run.rows(StoredDraft, StoredDraft.number == number)
    memory = _EarlierAnswers(context.run, number)
    judge = Judge(context.claude, context.deployment.grader, f"grade-{number}", memory)
    try:
        verdict = grader.grade(
            draft.text,
            context.rubric,
            evidence(context, draft),
            judge,
            verify=context.deployment.verify,
        )
    except grader.Unfinished as stop:
        # The escalation still carries this draft, and what was found before the stop.
        _record(context, number, stop.verdict, judge)
        raise
    _record(context, number, verdict, judge)
    return verdict


@dataclass(frozen=True)
class _EarlierAnswers:
    """The judge's memory, without what it said of this very draft.

    A grading that is resumed must make the same requests as before, since only those have saved
    replies. Leaving out the questions that it had got through would regroup the rest.
    """

    run: RunRecord
    draft: int

    def get(self, key: str) -> object:
        kept = self.run.get(JudgeAnswer, key=key)
        return kept.answer if kept and kept.draft < self.draft else None

    def set(self, key: str, value: object) -> None:
        self.run.put(JudgeAnswer(run_id=self.run.id, key=key, draft=self.draft, answer=value))


def _record(context: RunContext, number: int, verdict: Verdict, judge: Judge) -> None:
    outage = judge.outage if verdict.result == "failed" else None
    context.run.note(outage=bool(outage), down=outage.down if outage else None)
    context.run.add_verdict(number, verdict, context.rubric_hash, rounds.in_play(context.run))
    log.info("Draft %d: %s %s", number, verdict.summary, verdict.result.replace("_", " "))
    for finding in verdict.shortfalls + verdict.marked("ungraded"):
        for gap in finding.to_mend[:3]:
            log.info("  %s: %s", finding.id, gap)
