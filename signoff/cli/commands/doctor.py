import sys
from dataclasses import asdict

import click

from signoff.cli.doctor import examine
from signoff.cli.output import json_option, print_json, print_table, say
from signoff.core.text import plural
from signoff.workspace.folder import Workspace


@click.command()
@click.argument("name", required=False)
@json_option
def doctor(name: str | None, as_json: bool) -> None:
    """Find out why a report did not come, for NAME or for every deployment.

    It calls no model and sends no message. Exits 1 if a check fails.
    """
    workspace = Workspace()
    if name:
        workspace.deployment_file(name)
    answers = list(examine(workspace, [name] if name else list(workspace.deployment_files())))
    failed = [answer for answer in answers if answer.status == "fail"]
    if as_json:
        print_json({"ok": not failed, "checks": [asdict(answer) for answer in answers]})
    else:
        rows = ((a.status, a.check, a.subject, a.detail) for a in answers)
        print_table(["", "check", "of", "finding"], rows)
        if failed:
            say(f"\n{plural(len(failed), 'check')} failed. Start with: {failed[0].detail}", "red")
        elif doubts := [answer for answer in answers if answer.status == "warn"]:
            say(f"\nNo check failed, but see {plural(len(doubts), 'warning')} above.", "yellow")
        else:
            say("\nNo check failed.", "green")
    sys.exit(1 if failed else 0)
