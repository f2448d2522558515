"""One draft, one rubric, one verdict."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain

from signoff.core.draft import Draft
from signoff.core.errors import Stop, Waiting
from signoff.core.secrets import describe
from signoff.core.verdict import Finding, SentenceProof, Verdict
from signoff.grading.checks.citations import proofs
from signoff.grading.checks.support import Support
from signoff.grading.criterion import Check, Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.examination import Examination
from signoff.grading.fact_check import FactCheck
from signoff.grading.judge import Judge, JudgeResult
from signoff.grading.judged import AsksJudge
from signoff.grading.questions import NO_JUDGE
from signoff.grading.rubric import Rubric
from signoff.grading.verify import for_run, with_standing_checks

# What each criterion may see.
_Sight = Callable[[Criterion], Evidence]


class Unfinished(Stop):
    """The budget or the time ran out mid-grading. What was not reached is ungraded."""

    def __init__(self, stop: Stop, verdict: Verdict) -> None:
        super().__init__(stop.result, str(stop))
        self.verdict = verdict


def grade(
    text: str,
    rubric: Rubric,
    evidence: Evidence,
    judge: Judge | None = None,
    *,
    verify: bool = False,
) -> Verdict:
    """Code checks and the judge run side by side: one full list of gaps saves rounds.

    `verify` adds the fact checks that a deployment's key of that name stands for.
    """
    draft = Draft.parse(text)
    rubric = for_run(rubric, draft, evidence) if verify else rubric
    rubric = with_standing_checks(rubric, draft, evidence)
    without_process = replace(evidence, tool_uses=None, cost_usd=0)

    def sight(criterion: Criterion) -> Evidence:
        return evidence if criterion.process else without_process

    pool = ThreadPoolExecutor(1)
    opinion = pool.submit(_judge, draft, rubric, sight, judge)
    # Not a `with` block, which would make Ctrl-C wait for the judge.
    pool.shutdown(wait=False)
    checks = (c for c in rubric.all_criteria if isinstance(c, Check))
    checked = [_run(c, draft, sight(c)) for c in checks if not isinstance(c, FactCheck)]
    citations = proofs(draft, without_process, rubric.criteria)
    judged, sentences, result = opinion.result()
    by_id = {finding.id: finding for finding in checked + judged}
    verdict = Verdict(
        findings=tuple(by_id[criterion.id] for criterion in rubric.all_criteria),
        pass_score=rubric.needed_score,
        citations=citations,
        sentences=sentences,
        contradiction=result.contradiction,
    )
    if result.stop:
        raise Unfinished(result.stop, verdict)
    return verdict


def _run(check: Check, draft: Draft, evidence: Evidence) -> Finding:
    findings: list[Finding] = []
    with _ungraded_if_broken([check], findings):
        if not isinstance(finding := check.run(draft, evidence), Finding):
            raise TypeError(f"`run` must return self.conclude(...), not {finding!r:.60}")
        findings.append(finding)
    return findings[0]


def _judge(
    draft: Draft, rubric: Rubric, sight: _Sight, judge: Judge | None
) -> tuple[list[Finding], tuple[SentenceProof, ...], JudgeResult]:
    """All that may need the judge. Its questions are asked together, so that none waits."""
    findings: list[Finding] = []
    criteria = [c for c in rubric.all_criteria if isinstance(c, AsksJudge)]
    asked = {c.id: c.questions(draft, sight(c), rubric.guidance) for c in criteria if judge}
    on_sentences = [c for c in rubric.criteria if isinstance(c, Support | FactCheck)]
    examination, statements = None, {}
    if on_sentences:
        with _ungraded_if_broken(on_sentences, findings):
            examination = Examination(draft, sight(on_sentences[0]), on_sentences)
            statements = examination.questions() if judge else {}
    result = judge.ask([*chain(*asked.values()), *statements.values()]) if judge else JudgeResult()
    sentences: tuple[SentenceProof, ...] = ()
    if examination and not findings:
        answers = {statement: result.answers[q] for statement, q in statements.items()}
        with _ungraded_if_broken(on_sentences, findings):
            findings, sentences = examination.conclude(answers if judge else None)
    findings += [
        c.rule(draft, sight(c), {question: result.answers[question] for question in asked[c.id]})
        if judge
        else c.finding("ungraded", NO_JUDGE.reason)
        for c in criteria
    ]
    return findings, sentences, result


@contextmanager
def _ungraded_if_broken(criteria: Sequence[Criterion], findings: list[Finding]) -> Iterator[None]:
    """A check that could not run is neither a pass nor a fail."""
    try:
        yield
    except Waiting:
        raise
    except Exception as error:
        findings += [c.finding("ungraded", f"The check broke: {describe(error)}") for c in criteria]
