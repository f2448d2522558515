"""Whether each deployment is worth its cost, worked out afresh at each read."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import pandas as pd

from signoff.core.clock import now
from signoff.core.outcome import Mode, Status
from signoff.evals import history
from signoff.evals.advice import advise
from signoff.evals.card import Apart, CriterionRecord, DeploymentCard, NoGrades, Scorecard, Totals
from signoff.evals.spec import Terms
from signoff.ledger.account import Cap
from signoff.ledger.database import Database
from signoff.ledger.tables import Run

MAX_MISSED_RUNS_NAMED = 10
_CRITERION = ["deployment", "criterion"]
_GONE = Terms(problem="Its file is gone, so its value and budget are unknown.")


def scorecard(
    ledger: Database, days: int, terms: Mapping[str, Terms], only: str | None = None
) -> Scorecard:
    """A card for each deployment that has a file or has run in the last `days`."""
    window: list[Any] = [Run.started_at >= now() - timedelta(days=days)]
    if only:
        window.append(Run.deployment == only)
    runs = history.load_runs(ledger, *window)
    criteria = _criteria(runs, history.load_faults(ledger, *window), history.load_rubrics(ledger))
    runs_of = {str(name): group for name, group in runs.groupby("deployment")}
    cards = [
        _card(
            name,
            runs_of.get(name, runs.iloc[:0]),
            criteria.get(name, []),
            terms.get(name, _GONE),
            month_spent=Cap.on_month(name, 0).spent(ledger),
        )
        for name in ([only] if only else sorted({*terms, *runs_of}))
    ]
    return Scorecard(days, cards)


def _card(
    name: str, runs: pd.DataFrame, criteria: list[CriterionRecord], terms: Terms, month_spent: float
) -> DeploymentCard:
    live = _valued(runs[runs["mode"] == Mode.LIVE], terms)
    totals = _totals(live)
    categories = dict.fromkeys([*terms.categories, *sorted(set(live["category"]) - {""})])
    missed = live[_missed(live)].sort_values("started_at", ascending=False)
    return DeploymentCard(
        name=name,
        totals=totals,
        categories={kind: _totals(live[live["category"] == kind]) for kind in categories},
        tags=dict(terms.tags),
        evals=_apart(runs[runs["mode"] == Mode.EVAL]),
        dry_runs=_apart(runs[runs["mode"] == Mode.DRY]),
        month_usd=terms.month_usd,
        month_spent_usd=round(month_spent, 6),
        why_ungraded=None if totals.graded else _why_ungraded(live, terms),
        failing=[record for record in criteria if record.failed],
        never_failing=[r.id for r in criteria if not r.failed and r.ungraded < r.runs],
        missed_runs=list(missed.index[:MAX_MISSED_RUNS_NAMED]),
        advice=advise(totals, criteria),
        problem=terms.problem,
    )


def _valued(runs: pd.DataFrame, terms: Terms) -> pd.DataFrame:
    """Value is applied at each read, so that editing it re-values history."""
    values = {kind: value for kind in set(runs["category"]) if (value := terms.value_of(kind))}
    usd = runs["category"].map({kind: v.human_usd for kind, v in values.items()})
    minutes = runs["category"].map({kind: v.human_minutes for kind, v in values.items()})
    saved = (minutes.astype(float) - runs["minutes"]).clip(lower=0)
    success = runs["succeeded"]
    return runs.assign(value_usd=usd.astype(float) * success, minutes_returned=saved * success)


def _totals(runs: pd.DataFrame) -> Totals:
    graded, delivered = runs["graded"], runs["status"] == Status.DELIVERED
    spend, successes = float(runs["spend_usd"].sum()), int(runs["succeeded"].sum())
    first_time = runs["succeeded"] & (runs["first_result"] == "satisfied")
    return Totals(
        runs=len(runs),
        turns=int(runs["turns"].sum()),
        tokens=int(runs["tokens"].sum()),
        spend_usd=round(spend, 6),
        graded=int(graded.sum()),
        successes=successes,
        hit_rate=_ratio(successes, graded.sum()),
        first_draft_rate=_ratio(first_time.sum(), graded.sum()),
        deliveries=int(delivered.sum()),
        cost_per_delivery=_ratio(spend, delivered.sum()),
        value_usd=_known_sum(runs["value_usd"]),
        minutes_returned=_known_sum(runs["minutes_returned"]),
        outages=int((runs["finished"] & runs["outage"] & ~graded).sum()),
        overruled=int((delivered & runs["decided"] & ~runs["satisfied"]).sum()),
        edited=int((graded & runs["edited"]).sum()),
        useful=int((runs["useful"] > 0).sum()),
        misses=int(_missed(runs).sum()),
    )


def _missed(runs: pd.DataFrame) -> "pd.Series[bool]":
    return runs["satisfied"] & ((runs["wrong"] > 0) | (runs["status"] == Status.REJECTED))


def _why_ungraded(runs: pd.DataFrame, terms: Terms) -> NoGrades:
    if (runs["finished"] & (runs["last_result"] == "failed")).any():
        return "grader unavailable"
    return "no finished run" if terms.has_criteria else "no criteria"


def _criteria(
    runs: pd.DataFrame, faults: pd.DataFrame, rubrics: pd.DataFrame
) -> dict[str, list[CriterionRecord]]:
    """Each deployment's criteria, the most frequent failure first."""
    graded = runs.loc[runs["graded"] & (runs["mode"] == Mode.LIVE)]
    graded = graded[["deployment", "rubric", "tool_failed"]].reset_index(names="run_id")
    versions = graded.groupby(["deployment", "rubric"]).size().reset_index(name="runs")
    held_to = versions.merge(rubrics).groupby(_CRITERION).agg({"runs": "sum", "process": "any"})
    # Joining on the rubric too leaves out what a regraded run's old rubric found.
    table = held_to.join(_troubles(faults.merge(graded))).fillna(0).astype(int)
    table = table.astype({"process": bool}).sort_values("failed", ascending=False, kind="stable")
    records: dict[str, list[CriterionRecord]] = {}
    for row in table.reset_index().to_dict("records"):
        record = CriterionRecord(row["criterion"], **{name: row[name] for name in table.columns})
        records.setdefault(row["deployment"], []).append(record)
    return records


def _troubles(faults: pd.DataFrame) -> pd.DataFrame:
    """For each criterion, the number of runs in which each kind of trouble arose."""
    failed = faults["status"] == "fail"
    flags = faults[[*_CRITERION, "run_id"]].assign(
        failed=failed,
        unmended=failed & faults["last"],
        with_tool_errors=failed & faults["tool_failed"],
        ungraded=~failed,
    )
    return flags.groupby([*_CRITERION, "run_id"]).any().groupby(_CRITERION).sum()


def _apart(runs: pd.DataFrame) -> Apart:
    return Apart(len(runs), round(float(runs["spend_usd"].sum()), 6))


def _ratio(part: float, whole: float) -> float | None:
    return round(float(part / whole), 6) if whole else None


def _known_sum(values: "pd.Series[float]") -> float | None:
    return round(float(values.sum()), 2) if values.notna().any() else None
