"""Putting one question about a stored report to the judge."""

from collections.abc import Sequence

from signoff.core.draft import Draft
from signoff.core.errors import Outage
from signoff.core.loop import Attempt
from signoff.core.verdict import Finding
from signoff.evals.case import Expect
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.judged import Judged
from signoff.grading.rubric import Rubric
from signoff.ledger.record import RunRecord
from signoff.sources.library import Library

Report = tuple[RunRecord, Attempt]


def try_criterion(
    criterion: Judged, wrong: Report, good: Sequence[Report], judge: Judge
) -> tuple[bool, list[str]]:
    """Whether it fails the wrong report and passes every good one, and what was seen."""
    [found] = _findings([criterion], wrong, judge)
    if found.status != "fail":
        return False, [f"It does not fail {_named(wrong)}, which fell short."]
    for report in good:
        if _findings([criterion], report, judge)[0].status != "pass":
            return False, [f"It does not pass {_named(report)}, which nobody objected to."]
    passes = [f"It passes {_named(report)}." for report in good]
    return True, [f"It fails {_named(wrong)}: {found.reason}", *passes]


def repeated_mistakes(expect: Expect, wrong: str, report: Report, judge: Judge) -> list[str]:
    """Each of a case's mistakes that a trial makes. Raises `Stop` if that cannot be told."""
    if wrong and _words(wrong) == _words(report[1].text):
        return ["It repeats the report that was marked wrong."]
    if not expect.avoids:
        return []
    criteria = [
        Judged(id=f"avoids-{n}", judge=f"Does not make this mistake, in any wording: {mistake}")
        for n, mistake in enumerate(expect.avoids, 1)
    ]
    findings = _findings(criteria, report, judge)
    if ungraded := [found for found in findings if found.status == "ungraded"]:
        raise Outage(ungraded[0].reason)
    return [f"It repeats a mistake: {found.reason}" for found in findings if found.status == "fail"]


def _findings(criteria: Sequence[Judged], report: Report, judge: Judge) -> Sequence[Finding]:
    """Raises `Stop` for an outage or a budget, which says nothing about the report."""
    run, attempt = report
    row, library = run.row, Library(None, run.snapshots())
    evidence = Evidence(library.view(), task=row.task, as_of=row.as_of, period=run.period)
    verdict = grader.grade(attempt.text, Rubric(criteria=tuple(criteria)), evidence, judge)
    if judge.outage and (ungraded := verdict.marked("ungraded")):
        raise Outage(ungraded[0].reason)
    return verdict.findings[: len(criteria)]


def _words(report: str) -> list[str]:
    return [claim.text for claim in Draft.parse(report).visible]


def _named(report: Report) -> str:
    run, attempt = report
    return f"draft {attempt.number} of run {run.id} ({run.row.as_of})"
