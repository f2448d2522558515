import json
from collections import Counter

import click
from sqlmodel import col, select

from signoff.cli.output import json_option, print_json, say
from signoff.core.text import plural
from signoff.evals.counting import SUCCEEDED
from signoff.ledger.database import Database
from signoff.ledger.evals import IS_HELD_BACK
from signoff.ledger.tables import Run, ToolCall
from signoff.ledger.work import ReachedHost
from signoff.workspace.folder import Workspace
from signoff.writing.guardrails import KINDS, Subject, subjects


@click.command()
@click.argument("name")
@json_option
def guardrails(name: str, as_json: bool) -> None:
    """List the tools, commands and hosts that passing runs of NAME used, as rules to paste."""
    workspace = Workspace()
    file = workspace.deployment_file(name)
    runs, uses = _used(workspace.ledger, name)
    ordered = sorted(uses, key=lambda subject: (KINDS.index(subject.kind), subject))
    if as_json:
        seen = {f"{kind}s": [s.name for s in ordered if s.kind == kind] for kind in KINDS}
        print_json({"runs": runs, **seen, "guardrails": {"allow": list(map(str, ordered))}})
    elif not runs:
        say(f"{name} has no passing run yet. Try `signoff run {name} --dry-run`.")
    elif not uses:
        say(f"{plural(runs, 'passing run')} of {name} used no tool, so there is nothing to allow.")
    else:
        say(f"# From {plural(runs, 'passing run')}. Paste into {file}.")
        say("guardrails:\n  allow:")
        for subject in ordered:
            say(f"    - {json.dumps(str(subject))}  # {plural(uses[subject], 'run')}")


def _used(ledger: Database, name: str) -> tuple[int, Counter[Subject]]:
    """The number of passing runs, and in how many of them each subject was used."""
    passing = select(Run.id).where(Run.deployment == name, SUCCEEDED, ~IS_HELD_BACK)
    calls = select(ToolCall.run_id, ToolCall.name, ToolCall.input).where(
        col(ToolCall.run_id).in_(passing), ~col(ToolCall.failed)
    )
    # Redirects and cited links reach hosts that no call names, and need rules too.
    reached = select(ReachedHost.run_id, ReachedHost.host).where(
        col(ReachedHost.run_id).in_(passing)
    )
    with ledger.read() as session:
        runs = len(session.exec(passing).all())
        used = {(run, s) for run, tool, given in session.exec(calls) for s in subjects(tool, given)}
        for run, host in session.exec(reached):
            used.add((run, Subject("host", host)))
    return runs, Counter(subject for _, subject in used)
