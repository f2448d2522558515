import sys

import click

from flows.environment import use_prefect
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff_cli.output import json_option, print_json, say, show_progress
from signoff_cli.summary import summarise


@click.command()
@click.argument("name")
@click.option("--dry-run", is_flag=True, help="Send nothing, and change no memory.")
@json_option
def run(name: str, dry_run: bool, as_json: bool) -> None:
    """Produce the report NAME now, by the same path as a scheduled run."""
    run_flow(Workspace(), name, as_json, dry_run=dry_run)


@click.command()
@click.argument("run_id", metavar="RUN")
@json_option
def resume(run_id: str, as_json: bool) -> None:
    """Go on from the last step that RUN saved. No finished model call is paid for again."""
    workspace = Workspace()
    row = workspace.ledger.find(run_id).row
    run_flow(workspace, row.deployment, as_json, run_id=row.id)


def run_flow(
    workspace: Workspace, name: str, as_json: bool, run_id: str | None = None, dry_run: bool = False
) -> None:
    """Call the flow, report how the run ended, and exit with its code."""
    Plan.load(workspace, name).check_ready(sending=not dry_run)
    use_prefect(workspace)
    from flows.produce import produce

    show_progress()
    state = produce(name, run_id, dry_run, return_state=True)
    row = workspace.ledger.find(str(state.result())).row
    if as_json:
        print_json(summarise(row))
    else:
        say(f"Run {row.id}: {row.status}.")
    sys.exit(0 if row.status.ok else 1)
