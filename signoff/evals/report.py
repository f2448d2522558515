"""An eval's results, worked out from its trials in the ledger."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from sqlmodel import col, select

from signoff.core.text import plural
from signoff.evals import estimators
from signoff.evals.estimators import Count, Estimate
from signoff.ledger.database import Database
from signoff.ledger.evals import Eval, Outcome, Trial
from signoff.ledger.tables import Run


@dataclass(frozen=True)
class Setback:
    """A trial that did not pass."""

    run_id: str
    outcome: Outcome
    why: str


@dataclass(frozen=True)
class CaseResult:
    id: str
    held_back: bool
    # Those that passed or failed. Outages and unfinished trials are counted apart.
    trials: int
    passes: int
    outages: int
    unfinished: int
    # Empty for a held-back case, which gives no feedback.
    setbacks: list[Setback] = field(default_factory=list)


@dataclass(frozen=True)
class EvalReport:
    eval: Eval
    cases: list[CaseResult]
    # From each criterion to its count of trials in which every draft passed it, by open case.
    criteria: dict[str, dict[str, Count]]
    cost_usd: float

    @property
    def pass_at_k(self) -> dict[int, Estimate]:
        return _curve(estimators.pass_at_k, self.cases)

    @property
    def pass_hat_k(self) -> dict[int, Estimate]:
        return _curve(estimators.pass_hat_k, self.cases)

    @property
    def cost_per_pass(self) -> float | None:
        passes = sum(case.passes for case in self.cases)
        return self.cost_usd / passes if passes else None

    @property
    def objections(self) -> list[str]:
        """Why it should not ship. Open and held-back cases must each reach the threshold."""
        if not self.cases:
            return ["No case has run."]
        found = list(self._missing_trials())
        for kind, held_back in (("open", False), ("held-back", True)):
            cases = [case for case in self.cases if case.held_back == held_back and case.trials]
            reached = _curve(estimators.pass_hat_k, cases).get(k := self.eval.k)
            if reached and round(reached.value, 9) < self.eval.threshold:
                found.append(
                    f"pass^{k} is {reached.value:.1%} on the {kind} cases, "
                    f"below {self.eval.threshold:.1%}."
                )
        # A mean over many cases could hide one that cannot pass.
        hopeless = [case.id for case in self.cases if case.trials and not case.passes]
        return found + ([f"No trial passed of: {', '.join(hopeless)}."] if hopeless else [])

    @property
    def ship(self) -> bool:
        return not self.objections

    def _missing_trials(self) -> Iterator[str]:
        if outages := sum(case.outages for case in self.cases):
            yield f"{plural(outages, 'trial')} met an outage, which is no failure. Run it again."
        if unfinished := sum(case.unfinished for case in self.cases):
            yield (
                f"{plural(unfinished, 'trial')} did not finish: the eval was stopped, or reached "
                f"its cost cap (--max-usd {self.eval.max_usd:g})."
            )


def reports(ledger: Database, deployment: str | None = None, limit: int = 20) -> list[EvalReport]:
    """The latest evals of deployments as they stood, newest first."""
    query = (
        select(Eval)
        .where(col(Eval.version).is_(None))
        .order_by(col(Eval.started_at).desc())
        .limit(limit)
    )
    with ledger.read() as session:
        found = session.exec(query.where(Eval.deployment == deployment) if deployment else query)
        return [report_on(ledger, row.id) for row in found.all()]


def report_on(ledger: Database, eval_id: str) -> EvalReport:
    query = select(Trial, Run.cost_usd).join(Run).where(Trial.eval_id == eval_id)
    with ledger.read() as session:
        row = session.get_one(Eval, eval_id)
        found = session.exec(query.order_by(col(Run.started_at))).all()
    trials_of = defaultdict(list)
    for trial, _ in found:
        trials_of[trial.case_id].append(trial)
    return EvalReport(
        row,
        cases=[_result(name, held, trials_of[name], row.trials) for name, held in row.cases],
        criteria={name: _criteria(trials_of[name]) for name, held in row.cases if not held},
        cost_usd=sum(cost for _, cost in found),
    )


def _result(name: str, held_back: bool, trials: Sequence[Trial], planned: int) -> CaseResult:
    counts = Counter(trial.outcome for trial in trials)
    decided = counts[Outcome.PASS] + counts[Outcome.FAIL]
    shown = [] if held_back else [trial for trial in trials if trial.outcome is not Outcome.PASS]
    return CaseResult(
        name,
        held_back,
        trials=decided,
        passes=counts[Outcome.PASS],
        outages=counts[Outcome.OUTAGE],
        unfinished=planned - decided - counts[Outcome.OUTAGE],
        setbacks=[Setback(trial.run_id, trial.outcome, trial.why) for trial in shown],
    )


def _criteria(trials: Sequence[Trial]) -> dict[str, Count]:
    graded = Counter(name for trial in trials for name in trial.criteria)
    passed = Counter(name for trial in trials for name, ok in trial.criteria.items() if ok)
    return {name: (passed[name], count) for name, count in graded.items()}


def _curve(
    estimator: Callable[[Sequence[Count], int], Estimate], cases: Sequence[CaseResult]
) -> dict[int, Estimate]:
    """For every k that each case has enough trials for."""
    counts = [(case.passes, case.trials) for case in cases if case.trials]
    fewest = min((trials for _, trials in counts), default=0)
    return {k: estimator(counts, k) for k in range(1, fewest + 1)}
