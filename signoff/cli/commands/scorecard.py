from collections.abc import Callable
from dataclasses import asdict

import click

from signoff.cli.output import json_option, print_json, print_table, say
from signoff.cli.run_filter import known_deployment
from signoff.core.text import dollars, plural
from signoff.evals.card import DeploymentCard, Totals
from signoff.evals.scorecard import scorecard as compute_scorecard
from signoff.workspace.folder import Workspace
from signoff.workspace.terms import collect_terms

MAX_FAILING_SHOWN = 5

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


def remarks_on(card: DeploymentCard) -> list[str]:
    totals = card.totals
    limit = "" if card.month_usd is None else f" of {dollars(card.month_usd)}"
    apart = {"eval trial": card.evals, "dry run": card.dry_runs}
    failing = card.failing[:MAX_FAILING_SHOWN]
    remarks = {
        "This month": f"{dollars(card.month_spent_usd)}{limit}",
        "Problem": " ".join((card.problem or "").splitlines()),
        "Nothing graded": card.why_ungraded,
        "Counted apart": ", ".join(
            f"{plural(a.runs, noun)} ({dollars(a.spend_usd)})"
            for noun, a in apart.items()
            if a.runs
        ),
        **{f"Tags of {kind}": ", ".join(tags) for kind, tags in card.tags.items()},
        "Outages": totals.outages,
        "Overruled": totals.overruled,
        "Marked useful": totals.useful,
        "Grader's misses": totals.misses and f"{totals.misses} ({', '.join(card.missed_runs)})",
        "Fails most": ", ".join(f"{r.id} ({r.failed} of {r.runs})" for r in failing),
        "Never fails": ", ".join(card.never_failing),
    }
    lines = [f"{label}: {remark}" for label, remark in remarks.items() if remark]
    return lines + [f"Change the {advice.change}: {advice.why}" for advice in card.advice]
