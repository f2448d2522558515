from dataclasses import asdict, astuple

import click

from signoff.ledger.evals import look_into
from signoff.ledger.review import next_step, step_costs
from signoff.ledger.tables import StoredDraft
from signoff.workspace.folder import Workspace
from signoff_cli.output import json_option, print_json, print_table, print_verdict, say
from signoff_cli.summary import summarise, summarise_verdict


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--draft", "number", type=int, help="Print this draft's text and nothing else.")
@json_option
def show(run_id: str, number: int | None, as_json: bool) -> None:
    """Show each draft's verdict, the cost by step, and the next move. RUN may be an id's start."""
    run = Workspace().ledger.find(run_id)
    if warning := look_into(run):
        say(warning, "yellow", aside=True)
    row, attempts, costs = run.row, run.attempts(), step_costs(run)
    regrades = [(stored, verdict) for stored, verdict in run.verdicts() if stored.regrade]
    move, advice = next_step(run)
    if as_json:
        drafts = [
            {"number": a.number, "round": a.round, "text": a.text, **summarise_verdict(a.verdict)}
            for a in attempts
        ]
        print_json(
            summarise(row)
            | {
                "rubric_version": row.rubric_hash,
                "drafts": drafts,
                "regrades": [
                    {"number": s.draft_number, "rubric_version": s.rubric_hash}
                    | summarise_verdict(verdict)
                    for s, verdict in regrades
                ],
                "steps": [asdict(cost) for cost in costs],
                "next_move": move,
                "next_step": advice,
            }
        )
        return
    if number is not None:
        written = run.rows(StoredDraft)
        if not 1 <= number <= len(written):
            raise click.BadParameter(f"the run has {len(written)}.", param_hint="--draft")
        say(written[number - 1].text)
        return
    ending = f"{row.status} ({row.result})" if row.result else row.status
    say(f"{row.deployment} {row.id}: {ending}, {row.started_at:%Y-%m-%d %H:%M} UTC", "bold")
    for remark in filter(None, [row.reason, run.notes.get("routing")]):
        say(remark)
    for attempt in attempts:
        say(f"\nDraft {attempt.number}", "bold")
        print_verdict(attempt.verdict)
    for stored, verdict in regrades:
        say(f"\nDraft {stored.draft_number}, regraded by rubric {stored.rubric_hash}", "bold")
        print_verdict(verdict)
    if costs:
        say(f"\nCost: ${row.cost_usd:.4f}", "bold")
        headers = ["step", "model", "calls", "tokens in", "cached", "out", "USD", "seconds"]
        print_table(headers, map(astuple, costs))
    say(f"\nNext move: {move}. {advice}")
