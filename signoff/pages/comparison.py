"""Two evals on one page, with the drafts of each case side by side."""

from dataclasses import dataclass
from itertools import zip_longest

from markupsafe import Markup
from sqlmodel import col, select

from signoff.core.draft import Draft
from signoff.evals.compare import Comparison
from signoff.evals.report import EvalReport
from signoff.ledger.evals import Trial
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.pages.changes import Passage, changed_passages
from signoff.pages.render import render
from signoff.pages.report_html import report_html

MAX_PAIRS_SHOWN = 5


@dataclass(frozen=True)
class _Side:
    trial: Trial
    run: Run
    text: str

    @property
    def html(self) -> Markup:
        return report_html(self.text, {}).html


def comparison_page(
    ledger: Ledger, first: EvalReport, second: EvalReport, comparison: Comparison
) -> str:
    """A held-back case shows its counts and no draft."""
    cases = []
    for ours in second.cases:
        theirs = next((case for case in first.cases if case.id == ours.id), None)
        hidden = ours.held_back or (theirs and theirs.held_back)
        sides = ([] if hidden else _sides(ledger, r, ours.id) for r in (first, second))
        pairs = [(pair, _changes(*pair)) for pair in zip_longest(*sides)]
        cases.append((ours, (theirs, ours), pairs))
    return render("comparison.html", reports=(first, second), comparison=comparison, cases=cases)


def _sides(ledger: Ledger, report: EvalReport, case_id: str) -> list[_Side]:
    query = select(Trial, Run).join(Run).where(Trial.eval_id == report.eval.id)
    query = query.where(Trial.case_id == case_id).order_by(col(Run.started_at))
    with ledger.read() as session:
        found = session.exec(query.limit(MAX_PAIRS_SHOWN)).all()
    return [
        _Side(trial, run, best.text if (best := RunRecord(ledger, run.id).best()) else "")
        for trial, run in found
    ]


def _changes(first: _Side | None, second: _Side | None) -> list[Passage]:
    if not (first and second):
        return []
    old, new = ("\n".join(c.text for c in Draft.parse(s.text).visible) for s in (first, second))
    return changed_passages(f"{old}\n", f"{new}\n")
