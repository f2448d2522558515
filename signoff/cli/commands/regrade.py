import sys

import click

from signoff.cli.commands.grade import EXIT_CODES
from signoff.cli.foreground import foreground
from signoff.cli.output import json_option, print_json, print_verdict, say, show_progress
from signoff.cli.summary import summarise_verdict
from signoff.ledger.evals import look_into
from signoff.tasks.regrade import regrade as grade_again
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option(
    "--batch", is_flag=True, help="Use Message Batches: half price, but it may take hours."
)
@json_option
def regrade(run_id: str, batch: bool, as_json: bool) -> None:
    """Grade RUN's report on its stored evidence with today's rubric.

    The new verdict supersedes the old one, and both are kept. Nothing is fetched or sent.
    """
    workspace = Workspace()
    run = workspace.ledger.find(run_id)
    if batch:
        show_progress()
    with foreground():
        done = grade_again(
            Plan.load(workspace, run.row.deployment, sending=False), run, batch=batch
        )
    if warning := look_into(run):
        say(warning, "yellow", aside=True)
    if as_json:
        about = {"run_id": run.id, "draft": done.draft, "supersedes": done.stands}
        print_json(
            about | summarise_verdict(done.after) | {"before": summarise_verdict(done.before)}
        )
    else:
        print_verdict(done.after)
        fate = "is superseded" if done.stands else "still stands, since this one is incomplete"
        say(f"The earlier verdict on draft {done.draft}, {done.before.result}, {fate}.")
    sys.exit(EXIT_CODES[done.after.result if done.stands else "failed"])
