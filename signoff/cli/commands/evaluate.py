import logging
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from signoff.cli.commands.report import save_pages
from signoff.cli.eval_output import eval_json, print_eval
from signoff.cli.foreground import foreground
from signoff.cli.output import json_option, print_json, say, show_progress
from signoff.core.errors import UserError
from signoff.core.secrets import describe
from signoff.evals import defaults
from signoff.evals.compare import Comparison, compare
from signoff.evals.report import EvalReport, report_on, reports
from signoff.ledger.evals import Eval
from signoff.pages.comparison import comparison_page
from signoff.serving.environment import use_prefect
from signoff.workspace.cases_file import CasesFile
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.versions import version_of

_LAST = "last"


@click.command("eval", context_settings={"show_default": True})
@click.argument("name", required=False, metavar="NAME")
@click.option(
    "--trials",
    type=click.IntRange(1, defaults.MAX_TRIALS),
    default=defaults.TRIALS,
    help="Runs of each case.",
)
@click.option(
    "--concurrency",
    type=click.IntRange(1, defaults.MAX_CONCURRENCY),
    default=defaults.CONCURRENCY,
    help="Trials at once.",
)
@click.option(
    "--batch",
    is_flag=True,
    help="Use Message Batches: half price, but it may take hours. "
    f"--concurrency is then {defaults.MAX_CONCURRENCY} unless it is given.",
)
@click.option("--held-back", is_flag=True, help="If the open cases pass, run the held-back ones.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=defaults.THRESHOLD,
    help="The pass^k that it takes to ship.",
)
@click.option(
    "--k", type=click.IntRange(1), default=1, help="How many runs in a row the threshold is about."
)
@click.option(
    "--max-usd",
    type=click.FloatRange(0),
    default=defaults.MAX_USD,
    help="The cost cap of the whole eval, which the month's budget does not cover.",
)
@click.option(
    "--compare",
    "against",
    is_flag=False,
    flag_value=_LAST,
    metavar="[EVAL]",
    help="Show what moved since that eval, or since the last one.",
)
@click.option(
    "--versus",
    metavar="FILE|LESSON",
    help="Also run another version: an edited copy of the deployment's file, or NAME with a "
    "proposed lesson. The decision is on that version, and each has half of --max-usd.",
)
@json_option
def evaluate(
    name: str | None, against: str | None, versus: str | None, as_json: bool, **settings: Any
) -> None:
    """Run each case of NAME many times, and say whether to ship. Nothing is sent."""
    if not name and against not in (None, _LAST):
        # In `eval --compare NAME`, the flag has taken the name for its value.
        name, against = against, _LAST
    if not name:
        raise click.UsageError("Missing argument 'NAME'.")
    if versus and against:
        raise click.UsageError("--versus makes its own comparison. Leave out --compare.")
    if settings["batch"] and _is_default("concurrency"):
        settings["concurrency"] = defaults.MAX_CONCURRENCY
    with foreground(), _trial_progress():
        plan = Plan.load(Workspace(), name, sending=False)
        _check(plan, settings)
        earlier = _earlier(plan, against) if against else None
        if versus:
            earlier, report = _both(plan, versus, settings)
        else:
            report = report_on(plan.workspace.ledger, _run_flow(plan, settings))
    comparison = compare(earlier, report) if earlier else None
    page = _side_by_side(plan, earlier, report, comparison) if earlier and comparison else None
    if as_json:
        print_json(eval_json(report, comparison) | {"page": page})
    else:
        print_eval(report, comparison, page)
    sys.exit(0 if report.ship else 1)


def _both(live: Plan, version: str, settings: dict[str, Any]) -> tuple[EvalReport, EvalReport]:
    other, ledger = version_of(live, version), live.workspace.ledger
    _check(other, settings)
    frozen = any(ready.frozen for ready in CasesFile(live).load())
    if frozen and other.deployment.all_sources != live.deployment.all_sources:
        say("Frozen cases keep their own sources, so they do not test these.", "yellow", aside=True)
    each = settings | {"max_usd": settings["max_usd"] / 2}
    first = report_on(ledger, _run_flow(live, each))
    if any(case.unfinished for case in first.cases):
        cause = f"{version} was not run, since the live version's eval did not finish."
        raise UserError(cause, " ".join(first.objections))
    return first, report_on(ledger, _run_flow(live, each | {"version": version}))


def _side_by_side(plan: Plan, first: EvalReport, second: EvalReport, moved: Comparison) -> Path:
    html = comparison_page(plan.workspace.ledger, first, second, moved)
    folder = plan.workspace.root / "out" / "pages"
    [page] = save_pages(folder, {f"eval-{second.eval.id}.html": html})
    return page


def _is_default(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is ParameterSource.DEFAULT


def _run_flow(plan: Plan, settings: dict[str, Any]) -> str:
    use_prefect(plan.workspace)
    from prefect.exceptions import PrefectHTTPStatusError

    from signoff.flows.evaluate import evaluate as flow

    try:
        return str(flow(plan.name, **settings))
    except PrefectHTTPStatusError as error:
        fix = "Check its server, and run the eval again."
        raise UserError(f"Prefect failed: {describe(error)}", fix) from None


def _check(plan: Plan, settings: dict[str, Any]) -> None:
    """Find the user's mistakes before Prefect starts and before any money is spent."""
    if not math.isfinite(settings["threshold"] + settings["max_usd"]):
        raise UserError("--threshold and --max-usd must be finite.", "Give each a number.")
    if settings["k"] > settings["trials"]:
        raise UserError("--k is more than --trials.", "pass^k needs at least k trials of a case.")
    file = CasesFile(plan)
    held = [ready.case.held_back for ready in file.load()]
    if all(held) and not settings["held_back"]:
        raise UserError("every case is held back.", "Add open cases to tune on.", file=file.path)
    plan.check_ready(sending=False)


def _earlier(plan: Plan, eval_id: str) -> EvalReport | None:
    ledger = plan.workspace.ledger
    with ledger.read() as session:
        row = session.get(Eval, eval_id)
    if row and row.deployment == plan.name:
        return report_on(ledger, row.id)
    recent = [report for report in reports(ledger, plan.name) if report.pass_at_k]
    if eval_id != _LAST:
        known = ", ".join(report.eval.id for report in recent) or "none"
        raise UserError(f'{plan.name} has no eval "{eval_id}".', f"Its latest are: {known}.")
    if not recent:
        say("There is no earlier eval to compare with.", "yellow", aside=True)
    return recent[0] if recent else None


@contextmanager
def _trial_progress() -> Iterator[None]:
    """One line for each trial, rather than one for each tool call and retry in all of them."""
    show_progress()
    logging.getLogger("signoff.eval").setLevel(logging.INFO)
    logging.getLogger("signoff").setLevel(logging.ERROR)
    try:
        yield
    finally:
        show_progress()
