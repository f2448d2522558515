from dataclasses import asdict, astuple
from typing import Any

import click

from signoff.cli.output import json_option, print_json, print_table, print_verdict, say
from signoff.cli.summary import summarise, summarise_verdict
from signoff.core.text import dollars
from signoff.core.verdict import Verdict
from signoff.ledger import rounds
from signoff.ledger.evals import look_into
from signoff.ledger.record import RunRecord
from signoff.ledger.review import (
    next_step,
    platform_evaluations,
    round_summary,
    step_costs,
    where_it_stands,
)
from signoff.ledger.tables import StoredDraft, StoredVerdict
from signoff.workspace.folder import Workspace

_OF_ROUND = {"number", "opened_by", "note", "took_up", "edited_draft"}


@click.command()
@click.argument("run_id", metavar="RUN")
@click.option("--draft", "number", type=int, help="Print this draft's text and nothing else.")
@json_option
def show(run_id: str, number: int | None, as_json: bool) -> None:
    """Show each draft's verdict, the cost by step, and the next move. RUN may be an id's start."""
    run = Workspace().ledger.find(run_id)
    if warning := look_into(run):
        say(warning, "yellow", aside=True)
    if number is not None:
        text = _draft(run, number)
        if as_json:
            print_json({"number": number, "text": text})
        else:
            click.echo(text)
    elif as_json:
        print_json(_as_json(run))
    else:
        _print(run)


def _draft(run: RunRecord, number: int) -> str:
    written = run.rows(StoredDraft)
    if not 1 <= number <= len(written):
        raise click.BadParameter(f"the run has {len(written)}.", param_hint="--draft")
    return written[number - 1].text


def _regrades(run: RunRecord) -> list[tuple[StoredVerdict, Verdict]]:
    return [(stored, verdict) for stored, verdict in run.verdicts() if stored.regrade]


def _as_json(run: RunRecord) -> dict[str, Any]:
    row, (move, advice), editors = run.row, next_step(run), rounds.editors(run)
    return summarise(row) | {
        "rubric_version": row.rubric_hash,
        "rounds": [each.model_dump(mode="json", include=_OF_ROUND) for each in rounds.all_of(run)],
        "drafts": [
            {"number": a.number, "round": a.round, "edited_by": editors.get(a.number)}
            | {"text": a.text, **summarise_verdict(a.verdict)}
            for a in run.attempts()
        ],
        "regrades": [
            {"number": s.draft_number, "rubric_version": s.rubric_hash, **summarise_verdict(v)}
            for s, v in _regrades(run)
        ],
        "platform_evaluations": [asdict(found) for found in platform_evaluations(run)],
        "steps": [asdict(cost) for cost in step_costs(run)],
        "next_move": move,
        "next_step": advice,
    }


def _print(run: RunRecord) -> None:
    row = run.row
    ending = f"{row.status} ({row.result})" if row.result else row.status
    say(f"{row.deployment} {row.id}: {ending}, {row.started_at:%Y-%m-%d %H:%M} UTC", "bold")
    later_rounds = map(round_summary, rounds.all_of(run))
    for remark in filter(None, [where_it_stands(row), row.routing, *later_rounds]):
        say(remark)
    for attempt in run.attempts():
        say(f"\nDraft {attempt.number}", "bold")
        print_verdict(attempt.verdict)
    for stored, verdict in _regrades(run):
        say(f"\nDraft {stored.draft_number}, regraded by rubric {stored.rubric_hash}", "bold")
        print_verdict(verdict)
    if evaluations := platform_evaluations(run):
        say("\nThe platform's evaluations, which decide nothing here", "bold")
        print_table(["draft", "result", "explanation"], map(astuple, evaluations))
    if costs := step_costs(run):
        say(f"\nCost: {dollars(row.cost_usd)}", "bold")
        headers = ["step", "model", "calls", "tokens in", "cached", "out", "USD", "seconds"]
        print_table(headers, map(astuple, costs))
    move, advice = next_step(run)
    say(f"\nNext move: {move}. {advice}")
