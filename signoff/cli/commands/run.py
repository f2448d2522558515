import sys
from datetime import date, datetime

import click

from signoff.cli.foreground import foreground
from signoff.cli.output import json_option, print_json, say, show_progress, working
from signoff.cli.summary import summarise
from signoff.control.begin import can_resume
from signoff.core.outcome import Mode, Status
from signoff.core.text import dollars, plural
from signoff.delivery import wording
from signoff.ledger.record import RunRecord
from signoff.ledger.review import next_step
from signoff.ledger.tables import Run
from signoff.serving.run_now import leave_in_time, run_now
from signoff.workspace.deployment import Deployment
from signoff.workspace.folder import Workspace


@click.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Send nothing, and change no memory.")
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="The day from which `period` is counted. Default: today.",
)
@json_option
def run(name: str, dry_run: bool, as_of: datetime | None, as_json: bool) -> None:
    """Produce the report NAME now, by the same path as a scheduled run."""
    run_flow(Workspace(), name, as_json, dry_run=dry_run, as_of=as_of.date() if as_of else None)


@click.command()
@click.argument("run_id", metavar="RUN")
@json_option
def resume(run_id: str, as_json: bool) -> None:
    """Go on from the last step that RUN saved. No finished model call is paid for again."""
    workspace = Workspace()
    row = workspace.ledger.find(run_id).row
    run_flow(workspace, row.deployment, as_json, run_id=row.id)


def run_flow(
    workspace: Workspace,
    name: str,
    as_json: bool,
    run_id: str | None = None,
    dry_run: bool = False,
    as_of: date | None = None,
) -> None:
    """Call the flow, report how the run ended, and exit with its code."""
    record = workspace.ledger.find(run_id) if run_id else None
    if record and not can_resume(workspace, record.row):
        say(f"Run {record.id} has already ended. Nothing was sent.", aside=True)
    else:
        dry_run = record.row.mode is Mode.DRY if record else dry_run
        show_progress()
        with foreground(), working(f"Running {name}. Ctrl-C stops it."):
            record, plan = run_now(workspace, name, record, dry_run=dry_run, as_of=as_of)
        if _nobody_was_sent_it(record.row, plan.deployment) and (text := wording.printed(record)):
            say(f"{text}\n", aside=as_json)
    _report(record, as_json)
    leave_in_time(record.row)
    sys.exit(0 if record.row.status.ok else 1)


def _nobody_was_sent_it(row: Run, deployment: Deployment) -> bool:
    for_readers = row.status in (Status.DELIVERED, Status.UNDELIVERED, Status.SKIPPED)
    return row.mode is Mode.DRY or not (deployment.deliver if for_readers else deployment.escalate)


def _report(record: RunRecord, as_json: bool) -> None:
    row = record.row
    if as_json:
        print_json(summarise(row))
    result = f" ({row.result})" if row.result and str(row.result) != row.status else ""
    totals = f"{plural(row.iterations, 'draft')}, {dollars(row.cost_usd)}"
    say(f"Run {row.id}: {row.status}{result}. {totals}. {row.reason}".strip(), aside=as_json)
    say(f"Next: {next_step(record, with_reason=False)[1]}", aside=as_json)
