from collections.abc import Callable
from dataclasses import asdict

import click

from signoff.cli.card_remarks import remarks_on
from signoff.cli.output import json_option, print_json, print_table, say
from signoff.cli.run_filter import known_deployment
from signoff.core.text import plural
from signoff.evals.card import Totals
from signoff.evals.scorecard import scorecard as compute_scorecard
from signoff.workspace.folder import Workspace
from signoff.workspace.terms import collect_terms

# From each heading to its field of `Totals` and that field's format.
_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "runs": ("runs", "{:,}".format),
    "turns": ("turns", "{:,}".format),
    "tokens": ("tokens", "{:,}".format),
    "spend": ("spend_usd", "${:,.2f}".format),
    "graded": ("graded", "{:,}".format),
    "successes": ("successes", "{:,}".format),
    "hit\nrate": ("hit_rate", "{:.0%}".format),
    "first\ndraft": ("first_draft_rate", "{:.0%}".format),
    "per\ndelivery": ("cost_per_delivery", "${:,.3f}".format),
    "value": ("value_usd", "${:,.2f}".format),
    "minutes\nreturned": ("minutes_returned", "{:,.0f}".format),
}


@click.command()
@click.argument("name", required=False)
@click.option(
    "--days", type=click.IntRange(1, 36_500), default=7, show_default=True, help="How far back."
)
@json_option
def scorecard(name: str | None, days: int, as_json: bool) -> None:
    """Show each deployment's hit rate, cost and value, and what to change next."""
    workspace = Workspace()
    only = known_deployment(workspace, name) if name else None
    card = compute_scorecard(workspace.ledger, days, collect_terms(workspace), only)
    if as_json:
        print_json(asdict(card))
        return
    say(f"Live runs of the last {plural(days, 'day')}", "bold")
    rows = []
    for deployment in card.deployments:
        rows.append(_row(deployment.name, deployment.totals))
        rows += [_row(f"  {kind}", totals) for kind, totals in deployment.categories.items()]
    print_table(["deployment", *_COLUMNS], rows)
    for deployment in card.deployments:
        say(f"\n{deployment.name}", "bold")
        for line in remarks_on(deployment):
            say(f"  {line}")


def _row(name: str, totals: Totals) -> list[str]:
    cells = ((getattr(totals, field), show) for field, show in _COLUMNS.values())
    return [name, *("-" if value is None else show(value) for value, show in cells)]
