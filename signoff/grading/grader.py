"""One draft, one rubric, one verdict."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from signoff.core.draft import Draft
from signoff.core.errors import Stop, Waiting
from signoff.core.secrets import describe
from signoff.core.verdict import Finding, Verdict
from signoff.grading.checks.citations import proofs
from signoff.grading.criterion import Check, Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge, JudgeResult
from signoff.grading.judged import AsksJudge
from signoff.grading.rubric import Rubric

# What each criterion may see.
_Sight = Callable[[Criterion], Evidence]


class Unfinished(Stop):
    """The budget or the time ran out mid-grading. What was not reached is ungraded."""

    def __init__(self, stop: Stop, verdict: Verdict) -> None:
        super().__init__(stop.result, str(stop))
        self.verdict = verdict


def grade(text: str, rubric: Rubric, evidence: Evidence, judge: Judge | None = None) -> Verdict:
    """Code checks and the judge run side by side: one full list of gaps saves rounds."""
    draft = Draft.parse(text)
    without_process = replace(evidence, tool_uses=None, cost_usd=0)

    def sight(criterion: Criterion) -> Evidence:
        return evidence if criterion.process else without_process

    pool = ThreadPoolExecutor(1)
    opinion = pool.submit(_judge, draft, rubric, sight, judge)
    # Not a `with` block, which would make Ctrl-C wait for the judge.
    pool.shutdown(wait=False)
    checked = [_run(c, draft, sight(c)) for c in rubric.all_criteria if isinstance(c, Check)]
    citations = proofs(draft, without_process, rubric.criteria)
    judged, result = opinion.result()
    by_id = {finding.id: finding for finding in checked + judged}
    verdict = Verdict(
        findings=tuple(by_id[criterion.id] for criterion in rubric.all_criteria),
        pass_score=rubric.needed_score,
        citations=citations,
        contradiction=result.contradiction,
    )
    if result.stop:
        raise Unfinished(result.stop, verdict)
    return verdict


def _run(check: Check, draft: Draft, evidence: Evidence) -> Finding:
    try:
        return check.run(draft, evidence)
    except Waiting:
        raise
    except Exception as error:  # A check that could not run is neither a pass nor a fail.
        return check.finding("ungraded", f"The check broke: {describe(error)}")


def _judge(
    draft: Draft, rubric: Rubric, sight: _Sight, judge: Judge | None
) -> tuple[list[Finding], JudgeResult]:
    criteria = [c for c in rubric.all_criteria if isinstance(c, AsksJudge)]
    if not judge:
        return [c.finding("ungraded", "No judge was available.") for c in criteria], JudgeResult()
    asked = [(c, c.questions(draft, sight(c), rubric.guidance)) for c in criteria]
    result = judge.ask([question for _, questions in asked for question in questions])
    findings = [
        c.rule(draft, sight(c), {question: result.answers[question] for question in questions})
        for c, questions in asked
    ]
    return findings, result
