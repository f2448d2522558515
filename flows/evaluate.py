"""Many independent trials of the production loop, with nothing sent."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Annotated

from prefect import flow
from prefect.exceptions import TerminationSignal
from pydantic import Field

from signoff.core.errors import Outage, UserError, Waiting
from signoff.core.outcome import Result
from signoff.core.secrets import describe
from signoff.evals import defaults
from signoff.evals.report import report_on
from signoff.flows.loop import revise_until_done
from signoff.ledger import lifecycle
from signoff.ledger.evals import Eval
from signoff.tasks.step import redacting_errors
from signoff.tasks.trial import Trials
from signoff.workspace.cases_file import CasesFile, ReadyCase
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.setup import setup_of
from signoff.workspace.versions import version_of

# A run's log names its gaps, which a held-back case must not show, at a terminal or in Prefect.
_in_trial = ContextVar("in_trial", default=False)
logging.getLogger("signoff.run").addFilter(lambda record: not _in_trial.get())


@flow(name="evaluate", flow_run_name="eval-{name}", persist_result=False)
@redacting_errors
def evaluate(
    name: str,
    trials: Annotated[int, Field(ge=1, le=defaults.MAX_TRIALS)] = defaults.TRIALS,
    concurrency: Annotated[int, Field(ge=1, le=defaults.MAX_CONCURRENCY)] = defaults.CONCURRENCY,
    held_back: bool = False,
    threshold: float = defaults.THRESHOLD,
    k: int = 1,
    max_usd: float = defaults.MAX_USD,
    version: str | None = None,
    batch: bool = False,
) -> str:
    """Try each case `trials` times, the held-back ones last. Returns the eval's id.

    `batch` sends model calls in Message Batches, which cost half and may take hours.
    """
    plan = Plan.load(Workspace(), name, sending=False)
    plan = version_of(plan, version) if version else plan
    plan.check_ready(sending=False)
    cases = CasesFile(plan).load()
    row = Eval(
        deployment=name,
        version=version,
        trials=trials,
        k=min(k, trials),
        threshold=threshold,
        max_usd=max_usd,
        cases=[],
        setup=setup_of(plan),
    )
    open_cases = [ready for ready in cases if not ready.case.held_back]
    held_cases = [ready for ready in cases if ready.case.held_back and held_back]
    with Trials(plan, row, cases, batch=batch) as tried:
        try:
            _try_all(tried, open_cases, concurrency)
            if held_cases and open_cases and not report_on(plan.workspace.ledger, row.id).ship:
                tried.warn("The held-back cases did not run: the open cases must pass first.")
            else:
                _try_all(tried, held_cases, concurrency)
        except (KeyboardInterrupt, TerminationSignal):
            # It still reports what it has paid for, and cannot ship on the open cases alone.
            tried.enter(held_cases)
    return row.id


def _try_all(trials: Trials, cases: Sequence[ReadyCase], concurrency: int) -> None:
    trials.enter(cases)
    # Round by round, so that an eval that is cut short has tried its cases evenly.
    queue = [ready for _ in range(trials.per_case) for ready in cases]
    with ThreadPoolExecutor(concurrency) as pool:
        try:
            # The copied context makes each trial's steps tasks of this flow run.
            working = [pool.submit(copy_context().run, _try, trials, ready) for ready in queue]
            for trial in working:
                trial.result()
        except BaseException:
            trials.stop()
            raise


def _try(trials: Trials, ready: ReadyCase) -> None:
    if trials.closed:
        return
    _in_trial.set(True)
    with trials.trial(ready) as context:
        try:
            with context:
                revise_until_done(context)
        except Waiting as question:
            lifecycle.conclude(context.run, None, str(question))
        except Exception as error:  # Such as a tool server that will not start: no verdict.
            reason = str(error) if isinstance(error, UserError) else describe(error)
            lifecycle.conclude(context.run, Result.FAILED, reason, outage=Outage(reason))
