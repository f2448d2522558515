"""The overview: what needs attention, then how it is all going."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

from sqlmodel import col

from signoff.core.clock import now
from signoff.core.outcome import Mode, Status
from signoff.evals.report import reports
from signoff.evals.scorecard import scorecard
from signoff.evals.spec import Terms
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.pages import charts
from signoff.pages.render import render

MAX_RUNS_LISTED = 5000
MAX_RUN_PAGES = 50
MAX_ATTENTION = 6
MAX_CHARTS = 12

_UNSETTLED = (Status.ESCALATED, Status.HELD, Status.WAITING, Status.UNDELIVERED, Status.INTERRUPTED)


class Overview:
    def __init__(self, ledger: Ledger, terms: Mapping[str, Terms], days: int) -> None:
        self._ledger, self._terms, self._days = ledger, terms, days
        self._runs = ledger.runs(Run.mode != Mode.EVAL, limit=MAX_RUNS_LISTED)
        self._unsettled = ledger.runs(Run.mode == Mode.LIVE, col(Run.status).in_(_UNSETTLED))

    @property
    def linked(self) -> set[str]:
        """The runs whose pages must be written beside it."""
        return {run.id for run in self._unsettled[:MAX_ATTENTION] + self._runs[:MAX_RUN_PAGES]}

    def html(self) -> str:
        card = scorecard(self._ledger, self._days, self._terms)
        return render(
            "overview.html",
            days=self._days,
            attention=self._unsettled[:MAX_ATTENTION],
            unsettled=len(self._unsettled),
            broken={name: terms.problem for name, terms in self._terms.items() if terms.problem},
            cards=card.deployments,
            trends=self._trends(),
            evals=[
                (report, charts.pass_curves(report.pass_at_k, report.pass_hat_k))
                for report in reports(self._ledger)
                if report.pass_at_k
            ],
            runs=self._runs,
            all_listed=len(self._runs) < MAX_RUNS_LISTED,
            linked=self.linked,
        )

    def _trends(self) -> dict[str, Any]:
        since = now() - timedelta(days=self._days)
        graded: dict[str, list[Run]] = {}
        for run in reversed(self._runs):
            if run.mode is Mode.LIVE and run.iterations and run.started_at >= since:
                graded.setdefault(run.deployment, []).append(run)
        busiest = sorted(graded, key=lambda name: -len(graded[name]))[:MAX_CHARTS]
        return {name: charts.over_time(graded[name]) for name in busiest}
