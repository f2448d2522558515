from dataclasses import asdict
from datetime import timedelta

import click

from signoff.cli.output import json_option, print_json, say
from signoff.core.clock import now
from signoff.core.text import plural
from signoff.ledger import pruning
from signoff.workspace.folder import Workspace


@click.command()
@click.option(
    "--days",
    type=click.IntRange(0, 36_500),
    default=90,
    show_default=True,
    help="Prune the runs that ended more than this many days ago.",
)
@click.option("--dry-run", is_flag=True, help="Count what would go, and drop nothing.")
@json_option
def prune(days: int, dry_run: bool, as_json: bool) -> None:
    """Drop old snapshots and transcripts. Reports, verdicts, costs, baselines and out/ stay."""
    workspace, before = Workspace(), now() - timedelta(days=days)
    pruned = pruning.prune(workspace.ledger, before, dry_run=dry_run)
    if as_json:
        print_json(asdict(pruned) | {"dry_run": dry_run})
    elif pruned.runs:
        say(
            f"{'Would drop' if dry_run else 'Dropped'} {plural(pruned.snapshots, 'snapshot')} "
            f"and the transcripts of {plural(pruned.runs, 'run')}."
        )
    else:
        say(f"There is nothing to prune that is older than {plural(days, 'day')}.")
    # They may be the only copy of an agent's work, so only their owner deletes them.
    for folder in sorted(workspace.root.glob("out/*/ungraded/*")):
        if folder.stat().st_mtime < before.timestamp():
            kept = folder.relative_to(workspace.root)
            say(f"Kept {kept}, which an agent left. It may hold sources' text.", aside=True)
