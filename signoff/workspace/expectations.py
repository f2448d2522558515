"""Whether a run did what its case expects."""

import re
from collections.abc import Iterator

from signoff.core.draft import Draft
from signoff.core.loop import Attempt
from signoff.core.outcome import Result
from signoff.evals.case import Expect
from signoff.grading.facts.figure import Figure
from signoff.grading.facts.numerals import may_be_continental
from signoff.grading.facts.reader import read_figures
from signoff.grading.facts.words import fold
from signoff.ledger.tables import Run

_CUT_SHORT = (Result.BUDGET_REACHED, Result.TIMED_OUT)


def unmet(expect: Expect, run: Run, best: Attempt | None) -> list[str]:
    """Each way in which the run differs from what was expected."""
    return [*_of_ending(expect, run, best), *of_report(expect, best.text if best else "")]


def _of_ending(expect: Expect, run: Run, best: Attempt | None) -> Iterator[str]:
    satisfied = run.result is Result.SATISFIED
    failed = [finding.id for finding in best.verdict.marked("fail")] if best else []
    if expect.result == "satisfied" and not satisfied:
        on = f" on {', '.join(failed)}" if failed else ""
        yield f"It ended as {run.result}{on}. {run.reason}".strip()
    elif expect.result != "satisfied" and satisfied:
        yield "It passed the rubric, and should have escalated."
    elif not satisfied and _untested(expect, run, best):
        yield f"It escalated only because nothing could be graded. {run.reason}".strip()


def _untested(expect: Expect, run: Run, best: Attempt | None) -> bool:
    """A run that escalates for want of money, time or a verdict shows nothing about the gate."""
    if run.result in _CUT_SHORT and run.result == expect.result:
        return False
    if not best:
        return run.result in _CUT_SHORT
    return best.verdict.result == "failed" and not best.verdict.contradiction


def of_report(expect: Expect, report: str) -> Iterator[str]:
    """Quoting a thing under Sources is not stating it, but it does show it to the readers."""
    draft = Draft.parse(report)
    body = "\n".join(claim.text for claim in draft.visible)
    entries = "\n".join(f"{entry.quote or ''}\n{entry.title}" for entry in draft.citations)
    addresses = "\n".join(entry.address for entry in draft.citations)
    for wanted in expect.contains:
        if not _holds(wanted, body, addresses):
            yield f'The report lacks "{wanted}".'
    for unwanted in expect.not_contains:
        if _holds(unwanted, f"{body}\n{entries}", addresses):
            yield f'The report holds "{unwanted}".'


def _holds(wanted: str, prose: str, addresses: str) -> bool:
    wanted, prose = fold(wanted), fold(prose)
    figures = read_figures(wanted) if re.search(r"\d", wanted) else []
    if len(figures) == 1 and wanted.lstrip("+-") == figures[0].text:
        found = read_figures(prose, continental=may_be_continental(prose))
        return any(_is_same(figures[0], figure) for figure in found)
    pattern = r"\s+".join(map(re.escape, wanted.casefold().split()))
    # Numbers within a phrase match whole too: "plan 49" is not in "plan 49.50".
    before = r"(?<!\d)(?<!\d[.,])" if wanted[:1].isdigit() else ""
    after = r"(?![.,]?\d)" if wanted[-1:].isdigit() else ""
    return bool(re.search(before + pattern + after, f"{prose}\n{addresses}".casefold()))


def _is_same(wanted: Figure, found: Figure) -> bool:
    """A bare number may stand in any unit. One that names a unit needs that unit."""
    same_unit = not wanted.kinds or (bool(wanted.kinds & found.kinds) and wanted.size == found.size)
    same_period = wanted.period in ("", found.period)
    same_sign = wanted.negative == found.negative
    return wanted.same_number(found) and same_unit and same_period and same_sign
