"""One draft, one rubric, one verdict."""

from concurrent.futures import ThreadPoolExecutor

from signoff.core.draft import Draft
from signoff.core.secrets import describe
from signoff.core.verdict import Finding, Verdict
from signoff.grading.checks.citations import proofs
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge, Judged
from signoff.grading.rubric import Rubric


def grade(text: str, rubric: Rubric, evidence: Evidence, judge: Judge | None = None) -> Verdict:
    """Code checks and the judge run side by side: one full list of gaps saves rounds."""
    draft = Draft.parse(text)
    judged = [criterion for criterion in rubric.criteria if isinstance(criterion, Judged)]
    with ThreadPoolExecutor() as pool:
        opinion = pool.submit(judge.grade, judged, draft, evidence) if judge and judged else None
        found = [_run(c, draft, evidence) for c in rubric.criteria if isinstance(c, Check)]
        by_id = {finding.id: finding for finding in found + (opinion.result() if opinion else [])}
    return Verdict(
        findings=tuple(
            by_id.get(c.id) or c.finding("ungraded", "No judge was available.")
            for c in rubric.criteria
        ),
        pass_score=rubric.needed_score,
        citations=proofs(draft, evidence),
    )


def _run(check: Check, draft: Draft, evidence: Evidence) -> Finding:
    try:
        return check.run(draft, evidence)
    except Exception as error:  # A check that could not run is neither a pass nor a fail.
        return check.finding("ungraded", f"The check broke: {describe(error)}")
