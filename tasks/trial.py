"""The beginning and the end of each trial of an eval."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from typing import TYPE_CHECKING

from signoff.core.errors import Outage, Stop, UserError
from signoff.core.outcome import Mode, Result
from signoff.core.text import plural
from signoff.evals.held_back import held_back_warnings
from signoff.grading.judge import Judge
from signoff.learning.trying import repeated_mistakes
from signoff.ledger import lifecycle
from signoff.ledger.account import Cap
from signoff.ledger.evals import Eval, Outcome, Trial, close_abandoned
from signoff.ledger.leases import Lease
from signoff.ledger.lifecycle import Transition
from signoff.ledger.tables import Run
from signoff.tasks.context import RunContext, batches_for
from signoff.workspace.cases_file import ReadyCase
from signoff.workspace.expectations import unmet
from signoff.workspace.plan import Plan
from signoff.workspace.rubric_versions import todays_rubric

if TYPE_CHECKING:
    from signoff.claude.batches import Batches

log = logging.getLogger("signoff.eval")


class Trials(ExitStack):
    """What one eval's trials share: its record and its cost cap, and nothing that they wrote."""

    def __init__(self, plan: Plan, row: Eval, cases: Sequence[ReadyCase], *, batch: bool) -> None:
        super().__init__()
        self._batches = self._open_batches(plan, row.version) if batch else None
        self._met_outage = False
        self.id = row.id
        self.per_case = row.trials
        # No further trial should start.
        self.closed = False
        self._ledger, self._row = plan.workspace.ledger, row
        self._state = plan.workspace.state
        close_abandoned(self._ledger, self._state)
        self._cap = Cap("The eval's --max-usd", row.max_usd, (Run.eval_id == row.id,))
        self._working: dict[str, RunContext] = {}
        self._stopped = False
        self._ended = count(1)
        held = {ready.case.id: ready.hash for ready in cases if ready.case.held_back}
        self.warn(*held_back_warnings(self._ledger, plan.name, held))

    def _open_batches(self, plan: Plan, version: str | None) -> "Batches":
        if plan.deployment.writer.backend == "managed":
            raise UserError("A managed writer cannot work in batches.", "Leave out --batch.")
        batches = self.enter_context(batches_for(plan, "eval", plan.name, version))

        @self.push
        def sum_up(error: type[BaseException] | None, *_: object) -> None:
            if batches.reused:
                calls = plural(batches.reused, "model call")
                self.warn(f"An unfinished eval had paid for {calls}, which this cost leaves out.")
            if not (error or self.closed or self._met_outage):
                batches.forget()

        return batches

    def warn(self, *warnings: str) -> None:
        self._row.warnings = [*self._row.warnings, *warnings]
        self._save(self._row)

    def enter(self, cases: Sequence[ReadyCase]) -> None:
        """From here on, the eval is unfinished until these have had all their trials."""
        entered = dict(self._row.cases) | {ready.case.id: ready.case.held_back for ready in cases}
        self._row.cases = list(entered.items())
        self._save(self._row)

    @contextmanager
    def trial(self, ready: ReadyCase) -> Iterator[RunContext]:
        """It has a lease as any run does, so that it can be told from one whose eval died."""
        with Lease(self._ledger, self._state) as lease:
            context = self._begin(ready, lease)
            yield context
            self._end(context, ready)

    def stop(self) -> None:
        """Start no more trials, and end those at work at their next step."""
        log.info("Stopping, once the model calls in flight have ended.")
        self.closed = self._stopped = True
        for context in list(self._working.values()):
            context.deadline.end()
        if self._batches:
            self._batches.stop()

    def _begin(self, ready: ReadyCase, lease: Lease) -> RunContext:
        case, frozen = ready.case, ready.frozen
        run = lease.hold(self._ledger.start(_new_trial_run(ready, self.id, lease)))
        self._save(
            Trial(
                run_id=run.id,
                eval_id=self.id,
                case_id=case.id,
                case_hash=ready.hash,
                held_back=case.held_back,
            )
        )
        if frozen:
            frozen.restore_into(run)
        context = RunContext.for_trial(ready.plan, run, self._cap, frozen, self._batches)
        self._working[run.id] = context
        if self._stopped:
            context.deadline.end()
        return context

    def _end(self, context: RunContext, ready: ReadyCase) -> None:
        del self._working[context.run.id]
        outcome, why = self._assess(context, ready)
        run, row = context.run, context.run.row
        self._met_outage |= outcome is Outcome.OUTAGE
        if outcome is Outcome.UNFINISHED:
            self.closed = True
            lifecycle.end(run, Transition.INTERRUPT, why, result=Result.INTERRUPTED)
        elif row.result is Result.SATISFIED:
            # As in a dry run, a report that passed and is not sent counts as skipped.
            lifecycle.end(run, Transition.SKIP, row.reason)
        else:
            lifecycle.end(run, Transition.ESCALATE, row.reason)
        criteria = _criteria(context) if outcome in (Outcome.PASS, Outcome.FAIL) else {}
        with self._ledger.write() as session:
            trial = session.get_one(Trial, context.run.id)
            trial.outcome, trial.why, trial.criteria = outcome, why, criteria
        planned = self.per_case * len(self._row.cases)
        log.info("Trial %d of %d, %s: %s", next(self._ended), planned, ready.case.id, outcome)

    def _assess(self, context: RunContext, ready: ReadyCase) -> tuple[Outcome, str]:
        row = context.run.row
        if self._stopped and row.result in (None, Result.TIMED_OUT):
            return Outcome.UNFINISHED, "The eval was stopped."
        if row.result is Result.BUDGET_REACHED and self._cap.name in row.reason:
            return Outcome.UNFINISHED, row.reason
        # In batches, the time goes on waiting in Anthropic's queue.
        if row.outage or (self._batches and row.result is Result.TIMED_OUT):
            return Outcome.OUTAGE, row.reason or "The judge could not be reached."
        if not row.result:
            return Outcome.FAIL, f"It stopped to ask, and nobody answers in an eval. {row.reason}"
        expect, best = ready.case.expect, context.run.best()
        gaps = unmet(expect, row, best)
        wrong = ready.frozen.wrong_report if ready.frozen and expect.result == "satisfied" else ""
        if (expect.avoids or wrong) and best and not gaps:
            judge = Judge(context.claude, context.deployment.grader, "expect")
            try:
                gaps = repeated_mistakes(expect, wrong, (context.run, best), judge)
            except Stop as stop:
                return Outcome.OUTAGE if isinstance(stop, Outage) else Outcome.UNFINISHED, str(stop)
        return Outcome.FAIL if gaps else Outcome.PASS, " ".join(gaps)

    def _save(self, row: Eval | Trial) -> None:
        with self._ledger.write() as session:
            session.merge(row)


def _new_trial_run(ready: ReadyCase, eval_id: str, lease: Lease) -> Run:
    plan, frozen = ready.plan, ready.frozen
    category = frozen.category if frozen and frozen.category in plan.deployment.categories else None
    as_of = frozen.as_of if frozen else plan.today
    period = (frozen and frozen.period) or plan.period_before(as_of)
    return Run(
        deployment=plan.name,
        mode=Mode.EVAL,
        task=plan.deployment.task,
        as_of=as_of,
        period=period.stored() if period else None,
        category=category,
        rubric_hash=todays_rubric(plan, category),
        eval_id=eval_id,
        case_id=ready.case.id,
        **lease.claim,
    )


def _criteria(context: RunContext) -> dict[str, bool]:
    passed: dict[str, bool] = {}
    for attempt in context.run.attempts():
        for finding in attempt.verdict.findings:
            if finding.status != "ungraded":
                passed[finding.id] = passed.get(finding.id, True) and finding.status == "pass"
    return passed
