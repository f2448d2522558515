import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import click
from sqlmodel import col

from signoff.cli.output import json_option, print_json, say
from signoff.cli.run_filter import conditions, filter_options
from signoff.cli.summary import summarise
from signoff.core.errors import UserError
from signoff.core.loop import Attempt
from signoff.core.secrets import redact
from signoff.core.spreadsheet import write_csv
from signoff.core.text import plural
from signoff.evals.counting import SOUND, SUCCEEDED
from signoff.evals.spec import Terms
from signoff.ledger.evals import IS_HELD_BACK
from signoff.ledger.feedback import WRONG, Feedback, marks
from signoff.ledger.gradings import Gradings, gradings_of
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run
from signoff.workspace.folder import Workspace
from signoff.workspace.terms import collect_terms

Row = dict[str, Any]

_RUNS_PER_QUERY = 500


@click.command()
@filter_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["jsonl", "csv"], case_sensitive=False),
    help="Default: csv if --output ends in .csv, else jsonl.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    help="A file to write. Default: standard output.",
)
@click.option(
    "--best",
    is_flag=True,
    help="Only reports that passed and that nobody found wrong, the best first.",
)
@click.option("--limit", type=click.IntRange(1, 10**9), help="The most to write. Default: all.")
@json_option
def export(
    form: str | None,
    output: Path | None,
    best: bool,
    limit: int | None,
    as_json: bool,
    **filters: Any,
) -> None:
    """Write runs with their tasks, reports and verdicts. Held-back trials are left out."""
    if as_json and (form or output):
        raise UserError("--json prints one JSON list.", "Leave out --format and --output.")
    workspace = Workspace()
    runs = _chosen(workspace.ledger, conditions(workspace, **filters), best, limit)
    rows = _rows(workspace.ledger, runs, collect_terms(workspace))
    if as_json:
        print_json(list(rows))
    elif output and str(output) != "-":
        _save(output, form or ("csv" if output.suffix.lower() == ".csv" else "jsonl"), rows)
        say(f"Wrote {plural(len(runs), 'run')} to {output}.", aside=True)
    else:
        _write(sys.stdout, form or "jsonl", rows)


def _chosen(ledger: Ledger, wanted: list[Any], best: bool, limit: int | None) -> list[Run]:
    if not best:
        return ledger.runs(*wanted, ~IS_HELD_BACK, limit=limit)
    return sorted(ledger.runs(*wanted, ~IS_HELD_BACK, SOUND), key=_share, reverse=True)[:limit]


def _share(run: Run) -> float:
    """Rubrics differ in the points that they offer. A pass of one with none lacks nothing."""
    return (run.score or 0) / run.max_score if run.max_score else 1


def _rows(ledger: Ledger, runs: list[Run], terms: Mapping[str, Terms]) -> Iterator[Row]:
    for start in range(0, len(runs), _RUNS_PER_QUERY):
        batch = runs[start : start + _RUNS_PER_QUERY]
        gradings = gradings_of(ledger, ids := [run.id for run in batch])
        successes = {run.id for run in ledger.runs(col(Run.id).in_(ids), SUCCEEDED)}
        wrong = marks(ledger, col(Feedback.run_id).in_(ids), WRONG)
        for run in batch:
            report, its_terms = _report(run, gradings[run.id]), terms.get(run.deployment, Terms())
            its_marks = [mark for mark in wrong if mark.run_id == run.id]
            row = _row(run, report, its_terms, run.id in successes, its_marks)
            yield {key: redact(v) if isinstance(v, str) else v for key, v in row.items()}


def _report(run: Run, gradings: Gradings) -> Attempt | None:
    """The draft that the run delivered or escalated, with the verdict that stands on it today."""
    return next((a for a in gradings.attempts(regraded=True) if a.number == run.chosen_draft), None)


def _row(
    run: Run, report: Attempt | None, terms: Terms, success: bool, wrong: list[Feedback]
) -> Row:
    return summarise(run) | {
        "as_of": str(run.as_of),
        "tags": terms.tags.get(run.category or "", ()),
        "task": run.task,
        "verdict": report and report.verdict.result,
        "criteria": {f.id: f.status for f in report.verdict.findings} if report else {},
        "report": report and report.text,
        "success": success,
        "marked_wrong": len(wrong),
        "reasons": [mark.note for mark in wrong if mark.note],
    }


def _save(path: Path, form: str, rows: Iterable[Row]) -> None:
    # Excel takes a CSV for UTF-8 only if it starts with a byte order mark.
    encoding = "utf-8-sig" if form == "csv" else "utf-8"
    try:
        with path.open("w", encoding=encoding, newline="") as file:
            _write(file, form, rows)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}."
        raise UserError(cause, "Check the path.", file=path) from None


def _write(out: TextIO, form: str, rows: Iterable[Row]) -> None:
    if form == "csv":
        write_csv(out, list(_row(Run(deployment=""), None, Terms(), False, [])), rows)
    else:
        out.writelines(f"{json.dumps(row)}\n" for row in rows)
