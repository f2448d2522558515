import os
import sys
import tempfile
from pathlib import Path

import click

from signoff.cli.commands.run import run_flow
from signoff.cli.output import json_option, print_json, say
from signoff.cli.summary import summarise
from signoff.cli.whoami import whoami
from signoff.core.errors import UserError
from signoff.core.text import read_text
from signoff.delivery import decisions
from signoff.delivery.message import Action
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

run_argument = click.argument("run_id", metavar="RUN")


@click.command()
@run_argument
@json_option
def approve(run_id: str, as_json: bool) -> None:
    """Send RUN's held or escalated report, or allow the tool call that it waits on.

    A report that did not pass tells its readers that it was overruled.
    """
    _decide(run_id, Action.APPROVE, as_json)


@click.command()
@run_argument
@json_option
def reject(run_id: str, as_json: bool) -> None:
    """Drop RUN's report, which has not been sent, or deny the tool call that it waits on."""
    _decide(run_id, Action.REJECT, as_json)


@click.command()
@run_argument
@click.option("--note", default="", help="Guidance for the writer. The grader never sees it.")
@json_option
def retry(run_id: str, note: str, as_json: bool) -> None:
    """Start another round from RUN's best draft, with today's rubric, sources and instructions."""
    _decide(run_id, Action.RETRY, as_json, note)


@click.command()
@run_argument
@click.argument("file", type=Path, required=False)
@json_option
def edit(run_id: str, file: Path | None, as_json: bool) -> None:
    """Put your own version in place of RUN's held or escalated report.

    It is the Markdown in FILE, or with no FILE what you save in $EDITOR. It is graded like any
    other draft, and the writer is not called.
    """
    workspace = Workspace()
    run = workspace.ledger.find(run_id)
    row, draft = decisions.check_editable(run)
    Plan.load(workspace, row.deployment).check_ready(sending=True)
    if file:
        decisions.check_file_name(file.name)
    path = file or _from_editor(row.id, draft.text)
    text = read_text(path)
    try:
        decided = decisions.edit(run, text, whoami(), str(row.round))
    except UserError:
        if not file:
            say(f"What you saved is in {path}.", aside=True)
        raise
    if not file:
        path.unlink()
    say(decided.summary, aside=True)
    run_flow(workspace, row.deployment, as_json, run_id=run.id)


def _from_editor(run_id: str, text: str) -> Path:
    """A file that outlives the editor, so that an edit that is refused is not lost."""
    if not (sys.stdin.isatty() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise UserError("There is no terminal for an editor.", "Give the edited report as FILE.")
    with tempfile.NamedTemporaryFile(prefix=f"{run_id}-", suffix=".md", delete=False) as file:
        file.write(f"{text}\n".encode())
    click.edit(filename=file.name)
    return Path(file.name)


def _decide(run_id: str, action: Action, as_json: bool, note: str = "") -> None:
    workspace = Workspace()
    run = workspace.ledger.find(run_id)
    name = run.row.deployment
    if action is not Action.REJECT:
        # A decision that could not be carried out would use up the run's turn.
        Plan.load(workspace, name).check_ready(sending=True)
    decided = decisions.decide(run, action, whoami(), note)
    say(decided.summary, aside=as_json or decided.resume)
    if decided.resume:
        run_flow(workspace, name, as_json, run_id=run.id)
    elif as_json:
        print_json(summarise(run.row))
