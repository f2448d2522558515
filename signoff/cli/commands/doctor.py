import sys
from dataclasses import asdict

import click

from signoff.cli.doctor import examine
from signoff.cli.output import json_option, print_json, print_table, say
from signoff.cli.start.asking import offer_key
from signoff.core.meter import Tally
from signoff.core.text import dollars, plural
from signoff.workspace.folder import Workspace


@click.command()
@click.argument("name", required=False)
@click.option("--live", is_flag=True, help="Try each step of a run for real, for a cent or two.")
@json_option
def doctor(name: str | None, live: bool, as_json: bool) -> None:
    """Find out why a report did not come, for NAME or for every deployment.

    It calls no model and sends no message. With --live it reads every source, makes one small
    request of each kind that a run makes, and sends the owner a test message. Exits 1 if a check
    fails.
    """
    workspace = Workspace()
    if name:
        workspace.deployment_file(name)
    if live and not as_json:
        workspace.settings = offer_key(workspace.root, workspace.settings)
    names, tally = [name] if name else list(workspace.deployment_files()), Tally()
    answers = list(examine(workspace, names, tally if live else None))
    failed = [answer for answer in answers if answer.status == "fail"]
    if as_json:
        cost = {"cost_usd": tally.cost_usd} if live else {}
        print_json({"ok": not failed, "checks": [asdict(answer) for answer in answers]} | cost)
    else:
        rows = ((a.status, a.check, a.subject, a.detail) for a in answers)
        print_table(["", "check", "of", "finding"], rows)
        if live:
            say(f"\nThis cost {dollars(tally.cost_usd)}.", "dim")
        if failed:
            say(f"\n{plural(len(failed), 'check')} failed. Start with: {failed[0].detail}", "red")
        elif doubts := [answer for answer in answers if answer.status == "warn"]:
            say(f"\nNo check failed, but see {plural(len(doubts), 'warning')} above.", "yellow")
        else:
            say("\nNo check failed.", "green")
    sys.exit(1 if failed else 0)
