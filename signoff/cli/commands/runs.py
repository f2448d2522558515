from typing import Any

import click

from signoff.cli.output import json_option, print_json, print_table, say
from signoff.cli.run_filter import conditions, filter_options
from signoff.cli.summary import summarise
from signoff.core.outcome import Mode
from signoff.ledger.evals import IS_HELD_BACK, close_abandoned
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace

SCREENFUL = 30


@click.command()
@filter_options
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    help=f"The most to list. Default: {SCREENFUL}, or all with --json.",
)
@json_option
def runs(limit: int | None, as_json: bool, **filters: Any) -> None:
    """List runs, newest first. Eval trials are left out unless asked for."""
    workspace = Workspace()
    close_abandoned(workspace.ledger, workspace.state)
    wanted = conditions(workspace, **filters)
    if as_json:
        print_json([summarise(run) for run in _listed(workspace.ledger, wanted, limit)])
        return
    limit = limit or SCREENFUL
    found = _listed(workspace.ledger, wanted, limit + 1)
    if not found:
        say("No run matches. `signoff run NAME` starts one.")
        return
    headers = ["run", "started (UTC)", "deployment", "status", "result", "drafts", "score", "cost"]
    print_table(headers, map(_row, found[:limit]))
    if len(found) > limit:
        say(f"These are the newest {limit}. --limit shows more.", "dim", aside=True)


def _listed(ledger: Ledger, wanted: list[Any], limit: int | None) -> list[Run]:
    """A held-back trial is listed without its feedback, so that listing is no looking into it."""
    found = ledger.runs(*wanted, limit=limit)
    held = {run.id for run in ledger.runs(*wanted, IS_HELD_BACK)}
    for run in found:
        if run.id in held:
            run.reason, run.score, run.max_score = "Held back.", None, None
    return found


def _row(run: Run) -> list[object]:
    mode = "" if run.mode is Mode.LIVE else run.mode
    details = " ".join(filter(None, (run.category, mode, run.case_id)))
    return [
        run.id,
        f"{run.started_at:%Y-%m-%d %H:%M}",
        f"{run.deployment} ({details})" if details else run.deployment,
        run.status,
        run.result,
        run.iterations,
        f"{run.score:g}/{run.max_score:g}" if run.max_score else None,
        f"${run.cost_usd:.3f}",
    ]
