import json
from collections import Counter

import click
from sqlmodel import col, select

from signoff.core.outcome import Result
from signoff.core.text import plural
from signoff.ledger.evals import IS_HELD_BACK
from signoff.ledger.tables import Run, ToolCall
from signoff.workspace.folder import Workspace
from signoff.writing.guardrails import KINDS, Subject, as_rules, subjects
from signoff_cli.output import json_option, print_json, say


@click.command()
@click.argument("name")
@json_option
def guardrails(name: str, as_json: bool) -> None:
    """List the tools, commands and hosts that passing runs of NAME used, as rules to paste."""
    workspace = Workspace()
    workspace.deployment_file(name)
    passing = (Run.deployment == name, Run.result == Result.SATISFIED, ~IS_HELD_BACK)
    worked = select(ToolCall.name, ToolCall.input).join(Run).where(*passing, ~col(ToolCall.failed))
    with workspace.ledger.read() as session:
        runs = len(session.exec(select(Run.id).where(*passing)).all())
        uses = Counter(subject for call in session.exec(worked) for subject in subjects(*call))
    rules = as_rules(uses)
    if as_json:
        seen = {f"{kind}s": sorted(s.name for s in uses if s.kind == kind) for kind in KINDS}
        print_json({"runs": runs, **seen, "guardrails": {"allow": rules}})
    elif not runs:
        say(f"{name} has no passing run yet. Try `signoff run {name} --dry-run`.")
    elif not rules:
        say(f"{plural(runs, 'passing run')} of {name} used no tool, so there is nothing to allow.")
    else:
        say(f"# From {plural(runs, 'passing run')}. Paste into {workspace.deployment_file(name)}.")
        say("guardrails:\n  allow:")
        for rule in rules:
            say(f"    - {json.dumps(rule)}  # {plural(uses[Subject.of_rule(rule)], 'call')}")
