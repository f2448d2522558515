import sys
from datetime import datetime
from typing import Any

import click
from sqlmodel import col

from signoff.cli.output import json_option, print_json, print_table, say
from signoff.core.errors import UserError
from signoff.core.spreadsheet import write_csv
from signoff.ledger.changes import StoredChange, recorded
from signoff.ledger.renaming import known_names
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

_DAY = click.DateTime(["%Y-%m-%d"])
_FIELDS = ("when", "source", "subject", "kind", "was", "now", "since", "price", "run_id")


@click.command()
@click.argument("name")
@click.option("--source", default="", help="Only sources whose address holds this text.")
@click.option("--subject", default="", help="Only subjects that hold this text.")
@click.option("--since", type=_DAY, metavar="DATE", help="From this day on, as 2026-03-01.")
@click.option("--until", type=_DAY, metavar="DATE", help="Up to and including this day.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, for a spreadsheet.")
@json_option
def history(
    name: str,
    source: str,
    subject: str,
    since: datetime | None,
    until: datetime | None,
    as_csv: bool,
    as_json: bool,
) -> None:
    """List each change that NAME's runs have seen in its sources, oldest first."""
    if as_csv and as_json:
        raise UserError("--csv and --json are two formats.", "Choose one.")
    if since and until and since > until:
        raise UserError("--since is after --until.", "Swap them.")
    workspace = Workspace()
    if name not in known_names(workspace.ledger):
        name = Plan.load(workspace, name, sending=False).name
    days = [col(StoredChange.seen_on) >= since.date()] if since else []
    days += [col(StoredChange.seen_on) <= until.date()] if until else []
    rows = [
        _described(row)
        for row in recorded(workspace.ledger, name, *days)
        if source.casefold() in row.source.casefold()
        and subject.casefold() in row.subject.casefold()
    ]
    if as_json:
        print_json(rows)
    elif as_csv:
        write_csv(sys.stdout, _FIELDS, rows)
    elif rows:
        shown = _FIELDS[:6]
        print_table(list(shown), ([row[field] for field in shown] for row in rows))
    else:
        filtered = " that matches" if source or subject or days else ""
        say(f"{name} has no recorded change{filtered}.")


def _described(row: StoredChange) -> dict[str, Any]:
    return {field: getattr(row, "seen_on" if field == "when" else field) for field in _FIELDS}
