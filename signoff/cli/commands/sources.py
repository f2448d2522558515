import sys
from contextlib import closing
from typing import Any

import click

from signoff.cli.output import json_option, print_json, print_table, say, working
from signoff.core.text import estimate_tokens, plural
from signoff.sources.fetcher import Fetcher
from signoff.sources.gather import own_hosts
from signoff.sources.memory import Reading
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan
from signoff.workspace.survey import sum_up, survey
from signoff.writing.selection import select


@click.command()
@click.argument("name")
@click.option("--brief", is_flag=True, help="Print only the table of what changed and what broke.")
@json_option
def sources(name: str, brief: bool, as_json: bool) -> None:
    """Show what the writer of NAME would get, what changed and what broke.

    Calls no model and moves no baseline. Exits 1 if a source could not be read.
    """
    plan = Plan.load(Workspace(), name, sending=False)
    hosts = plan.workspace.settings.allowed_hosts | own_hosts(plan.deployment.all_sources)
    with closing(Fetcher(hosts)) as fetcher, working("Reading the sources"):
        readings = survey(plan, fetcher, plan.today, plan.period_before(plan.today))
    own = [reading for reading in readings if reading.snapshot.watched]
    if as_json:
        print_json([_described(reading) | _linked(reading, readings) for reading in own])
    else:
        if not brief:
            _print_prompts(plan, readings)
        print_table(["source", "state", "tokens", "detail"], map(_row, readings))
    sys.exit(0 if all(reading.snapshot.live for reading in own) else 1)


def _described(reading: Reading) -> dict[str, Any]:
    snapshot = reading.snapshot
    described = {
        "source": snapshot.address,
        "ok": snapshot.live,
        "text": snapshot.text,
        "problem": snapshot.cause,
        "state": reading.state,
        "not_read": snapshot.why_not_read or None,
        "rendered": bool(snapshot.facts.get("rendered")),
        "kind": snapshot.kind if snapshot.live else None,
        "title": snapshot.title,
        "published": snapshot.published,
        "changes": [{line.mark: line.text} for line in reading.lines if line.mark],
        "noise": [{"subject": d.subject, "was": d.was, "now": d.now} for d in reading.noise],
    }
    return described | {k: snapshot.facts[k] for k in ("profile", "entries") if k in snapshot.facts}


def _linked(feed: Reading, readings: list[Reading]) -> dict[str, Any]:
    if feed.snapshot.kind != "feed":
        return {}
    pages = (r for r in readings if r.snapshot.facts.get("source") == feed.snapshot.address)
    return {"linked": [_described(page) for page in pages]}


def _print_prompts(plan: Plan, readings: list[Reading]) -> None:
    gathered = sum_up(plan, readings, plan.workspace.ledger.reports(plan.name), plan.today)
    most = plan.deployment.source_tokens
    for name, material in gathered.material.items():
        is_read = plan.deployment.reader and material.tokens > most
        text = material.shown() if is_read else select(material, most)
        whom = f"the reader, who picks from it for {name or 'the writer'}" if is_read else name
        say(f"For {whom or 'the writer'}, about {estimate_tokens(text):,} tokens:\n", "bold")
        say(f"{text or 'No sources are listed.'}\n")


def _row(reading: Reading) -> list[object]:
    snapshot = reading.snapshot
    detail = snapshot.cause or snapshot.title
    if reading.state == "changed" and reading.baseline:
        detail = f"{plural(len(reading.news), 'change')} since {reading.baseline.as_of}"
    if reading.noise:
        detail = f"{detail} ({plural(len(reading.noise), 'difference')} left out as noise)".lstrip()
    if snapshot.why_not_read:
        detail = f"{detail} (not read: {snapshot.why_not_read})".lstrip()
    return [snapshot.address, reading.state, f"{estimate_tokens(snapshot.text):,}", detail]
