"""The beginning and the end of each trial of an eval."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from signoff.core.clock import now
from signoff.core.outcome import Mode, Result, Status
from signoff.evals.case import Case
from signoff.evals.held_back import held_back_warnings
from signoff.ledger.account import Cap
from signoff.ledger.evals import Eval, Outcome, Trial, close_abandoned
from signoff.ledger.ownership import Owner
from signoff.ledger.tables import Run
from signoff.workspace.cases_file import ReadyCase
from signoff.workspace.plan import Plan
from tasks.expectations import unmet
from tasks.job import Job, new_run
from tasks.route import keep_category_rubric

log = logging.getLogger("signoff.eval")


class Trials:
    """What one eval's trials share: its record and its cost cap, and nothing that they wrote."""

    def __init__(self, plan: Plan, row: Eval, cases: Sequence[ReadyCase]) -> None:
        self.id = row.id
        self.per_case = row.trials
        # No further trial should start.
        self.closed = False
        self._ledger, self._row = plan.workspace.ledger, row
        self._state = plan.workspace.state
        close_abandoned(self._ledger, self._state)
        self._cap = Cap("The eval's --max-usd", row.max_usd, (Run.eval_id == row.id,))
        self._working: dict[str, Job] = {}
        self._stopped = False
        self._ended = count(1)
        held = {ready.case.id: ready.hash for ready in cases if ready.case.held_back}
        self.warn(*held_back_warnings(self._ledger, plan.name, held))

    def warn(self, *warnings: str) -> None:
        self._row.warnings = [*self._row.warnings, *warnings]
        self._save(self._row)

    def enter(self, cases: Sequence[ReadyCase]) -> None:
        """From here on, the eval is unfinished until these have had all their trials."""
        entered = dict(self._row.cases) | {ready.case.id: ready.case.held_back for ready in cases}
        self._row.cases = list(entered.items())
        self._save(self._row)

    @contextmanager
    def trial(self, ready: ReadyCase) -> Iterator[Job]:
        """It has an owner as any run does, so that it can be told from one whose eval died."""
        with Owner(self._ledger, self._state) as owner:
            job = self._begin(ready, owner)
            yield job
            self._end(job, ready.case)

    def stop(self) -> None:
        """Start no more trials, and end those at work at their next step."""
        log.info("Stopping, once the model calls in flight have ended.")
        self.closed = self._stopped = True
        for job in list(self._working.values()):
            job.deadline.end()

    def _begin(self, ready: ReadyCase, owner: Owner) -> Job:
        case, frozen = ready.case, ready.frozen
        run = self._ledger.start(_new_trial_run(ready, self.id, owner))
        owner.keep(run)
        self._save(
            Trial(
                run_id=run.id,
                eval_id=self.id,
                case_id=case.id,
                case_hash=ready.hash,
                held_back=case.held_back,
            )
        )
        job = self._working[run.id] = Job(ready.plan, run, [self._cap], offline=bool(frozen))
        if frozen:
            frozen.restore_into(run)
            job.earlier_reports = list(frozen.earlier_reports)
        if self._stopped:
            job.deadline.end()
        return job

    def _end(self, job: Job, case: Case) -> None:
        del self._working[job.run.id]
        outcome, why = self._assess(job, case)
        # As in a dry run, a report that passed and is not sent counts as skipped.
        status = Status.SKIPPED if job.run.row.result is Result.SATISFIED else Status.ESCALATED
        if outcome is Outcome.UNFINISHED:
            self.closed, status = True, Status.INTERRUPTED
            job.run.update(result=Result.INTERRUPTED, reason=why)
        job.run.update(status=status, ended_at=now())
        criteria = _criteria(job) if outcome in (Outcome.PASS, Outcome.FAIL) else {}
        with self._ledger.write() as session:
            trial = session.get_one(Trial, job.run.id)
            trial.outcome, trial.why, trial.criteria = outcome, why, criteria
        planned = self.per_case * len(self._row.cases)
        log.info("Trial %d of %d, %s: %s", next(self._ended), planned, case.id, outcome)

    def _assess(self, job: Job, case: Case) -> tuple[Outcome, str]:
        row = job.run.row
        if self._stopped and row.result in (None, Result.TIMED_OUT):
            return Outcome.UNFINISHED, "The eval was stopped."
        if row.result is Result.BUDGET_REACHED and self._cap.name in row.reason:
            return Outcome.UNFINISHED, row.reason
        if row.outage:
            return Outcome.OUTAGE, row.reason or "The judge could not be reached."
        if not row.result:
            return Outcome.FAIL, f"It stopped to ask, and nobody answers in an eval. {row.reason}"
        gaps = unmet(case.expect, row, job.run.best())
        return Outcome.FAIL if gaps else Outcome.PASS, " ".join(gaps)

    def _save(self, row: Eval | Trial) -> None:
        with self._ledger.write() as session:
            session.merge(row)


def _new_trial_run(ready: ReadyCase, eval_id: str, owner: Owner) -> Run:
    plan, frozen = ready.plan, ready.frozen
    run = new_run(plan, mode=Mode.EVAL, eval_id=eval_id, case_id=ready.case.id, **owner.claim)
    if frozen:
        run.as_of = frozen.as_of
    if frozen and frozen.category in plan.deployment.categories:
        run.category = frozen.category
        own_rubric = keep_category_rubric(plan, run.category, plan.rubric_file.rubric)
        run.rubric_hash = own_rubric or run.rubric_hash
    return run


def _criteria(job: Job) -> dict[str, bool]:
    passed: dict[str, bool] = {}
    for attempt in job.run.attempts():
        for finding in attempt.verdict.findings:
            if finding.status != "ungraded":
                passed[finding.id] = passed.get(finding.id, True) and finding.status == "pass"
    return passed
