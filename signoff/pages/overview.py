"""The overview: what needs attention, then how it is all going."""

from collections.abc import Mapping
from datetime import timedelta

from markupsafe import Markup
from sqlmodel import col

from signoff.core.clock import now
from signoff.core.outcome import Mode
from signoff.delivery.decisions import UNSETTLED
from signoff.evals.report import reports
from signoff.evals.scorecard import scorecard
from signoff.evals.spec import Terms
from signoff.ledger.feedback import WRONG, marks
from signoff.ledger.lessons import Lesson, State, listed
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.pages import charts
from signoff.pages.render import render
from signoff.pages.source_changes import timeline

MAX_RUNS_LISTED = 5000
MAX_RUN_PAGES = 50
MAX_UNSETTLED_PAGES = 200
MAX_CHARTS = 12


class Overview:
    def __init__(self, ledger: Ledger, terms: Mapping[str, Terms], days: int) -> None:
        self._ledger, self._terms, self._days = ledger, terms, days
        # No trial is listed or linked, so a held-back case gives nothing away.
        self._runs = ledger.runs(Run.mode != Mode.EVAL, limit=MAX_RUNS_LISTED)
        self._unsettled = ledger.runs(Run.mode == Mode.LIVE, col(Run.status).in_(UNSETTLED))
        self._cards = scorecard(ledger, days, terms).deployments

    @property
    def linked(self) -> set[str]:
        """The runs whose pages must be written beside it."""
        shown = self._unsettled[:MAX_UNSETTLED_PAGES] + self._runs[:MAX_RUN_PAGES]
        return {run.id for run in shown}.union(*(card.missed_runs for card in self._cards))

    def html(self) -> str:
        return render(
            "overview.html",
            days=self._days,
            attention=self._unsettled,
            broken={name: terms.problem for name, terms in self._terms.items() if terms.problem},
            cards=self._cards,
            trends=self._trends(),
            timelines={c.name: t for c in self._cards if (t := timeline(self._ledger, c.name))},
            price_chart=charts.price_over_time,
            evals=[
                (report, charts.pass_curves(report.pass_at_k, report.pass_hat_k))
                for report in reports(self._ledger)
                if report.pass_at_k
            ],
            runs=self._runs,
            wrong={mark.run_id for mark in marks(self._ledger, WRONG)},
            offers=listed(self._ledger, Lesson.state == State.OFFERED),
            all_listed=len(self._runs) < MAX_RUNS_LISTED,
            linked=self.linked,
        )

    def _trends(self) -> dict[str, list[Markup]]:
        since = now() - timedelta(days=self._days)
        graded: dict[str, list[Run]] = {}
        for run in reversed(self._runs):
            if run.mode is Mode.LIVE and run.result and run.iterations and run.started_at >= since:
                graded.setdefault(run.deployment, []).append(run)
        busiest = sorted(graded, key=lambda name: -len(graded[name]))[:MAX_CHARTS]
        drawn = (charts.score_over_time, charts.cost_over_time)
        return {name: [chart(graded[name]) for chart in drawn] for name in busiest}
