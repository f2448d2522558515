import json
from collections import Counter

import click
from sqlmodel import col, select

from signoff.cli.output import json_option, print_json, say
from signoff.core.text import plural
from signoff.evals.counting import SUCCEEDED
from signoff.ledger.evals import IS_HELD_BACK
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, ToolCall
from signoff.ledger.work import ReachedHost
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.writing.guardrails import ANY_SEARCH, KINDS, SAFE_SEARCH, Subject, subjects
from signoff.writing.privacy import LinkRule

_ABOUT_HOSTS = (
    "These runs read private data. A writer could give it away by its choice of links on:"
)


@click.command()
@click.argument("name")
@json_option
def guardrails(name: str, as_json: bool) -> None:
    """List the tools, commands and hosts that passing runs of NAME used, as rules to paste."""
    workspace = Workspace()
    file = workspace.deployment_file(name)
    rules = Plan.load(workspace, name, sending=False).deployment.guardrails
    runs, uses = _used(workspace.ledger, name)
    used = sorted(uses, key=_in_order)
    # Pasted rules must allow no more than the runs had.
    if ANY_SEARCH in uses and ANY_SEARCH not in rules.listed("allow", "tool"):
        uses[SAFE_SEARCH] = uses.pop(ANY_SEARCH)
    links = LinkRule(rules, workspace.settings.allowed_hosts, "")
    read = workspace.ledger.find(runs[-1]).snapshots() if runs else []
    hosts = [subject for subject in used if subject.kind == "host"]
    # All or none, since listing one host denies the rest.
    withheld = [] if all(links.is_open(host, read) for host in hosts) else hosts
    ordered = sorted(uses.keys() - withheld, key=_in_order)
    passed = plural(len(runs), "passing run")
    if as_json:
        seen = {f"{kind}s": [s.name for s in used if s.kind == kind] for kind in KINDS}
        print_json({"runs": len(runs), **seen, "guardrails": {"allow": list(map(str, ordered))}})
    elif not runs:
        say(f"{name} has no passing run yet. Try `signoff run {name} --dry-run`.")
    elif not uses:
        say(f"{passed} of {name} used no tool, so there is nothing to allow.")
    else:
        say(f"# From {passed}. Paste into {file}.")
        say("guardrails:\n  allow:" + " []" * (not ordered))
        for subject in ordered:
            say(f"    - {json.dumps(str(subject))}  # {plural(uses[subject], 'run')}")
        if withheld:
            say(f"    # {_ABOUT_HOSTS}")
        for subject in withheld:
            say(f"    # - {json.dumps(str(subject))}  # {plural(uses[subject], 'run')}")


def _in_order(subject: Subject) -> tuple[int, Subject]:
    return KINDS.index(subject.kind), subject


def _used(ledger: Ledger, name: str) -> tuple[list[str], Counter[Subject]]:
    """The passing runs, oldest first, and in how many of them each subject was used."""
    passing = select(Run.id).where(Run.deployment == name, SUCCEEDED, ~IS_HELD_BACK)
    calls = select(ToolCall.run_id, ToolCall.name, ToolCall.input).where(
        col(ToolCall.run_id).in_(passing), ~col(ToolCall.failed)
    )
    # Redirects and cited links reach hosts that no call names, and need rules too.
    reached = select(ReachedHost.run_id, ReachedHost.host).where(
        col(ReachedHost.run_id).in_(passing)
    )
    with ledger.read() as session:
        runs = list(session.exec(passing.order_by(col(Run.started_at))))
        used = {(run, s) for run, tool, given in session.exec(calls) for s in subjects(tool, given)}
        for run, host in session.exec(reached):
            used.add((run, Subject("host", host)))
    return runs, Counter(subject for _, subject in used)
