import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TextIO

import click
from sqlmodel import select

from signoff.core.errors import UserError
from signoff.core.secrets import redact
from signoff.core.text import plural
from signoff.evals.spec import Terms
from signoff.evals.spreadsheet import write_csv
from signoff.evals.standing import SUCCEEDED
from signoff.ledger.evals import IS_HELD_BACK
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger
from signoff.ledger.tables import Run, StoredVerdict
from signoff.workspace.folder import Workspace
from signoff.workspace.terms import collect_terms
from signoff_cli.output import json_option, print_json, say
from signoff_cli.run_filter import conditions, filter_options
from signoff_cli.summary import summarise

Row = dict[str, Any]

_DETAILS = ("as_of", "tags", "task", "verdict", "criteria", "report")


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
    type=click.Path(dir_okay=False, path_type=Path),
    help="A file to write. Default: standard output.",
)
@click.option("--best", is_flag=True, help="Only reports that passed, the best-scoring first.")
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
    elif output:
        _save(output, form or ("csv" if output.suffix.lower() == ".csv" else "jsonl"), rows)
        say(f"Wrote {plural(len(runs), 'run')} to {output}.", aside=True)
    else:
        _write(sys.stdout, form or "jsonl", rows)


def _chosen(ledger: Ledger, wanted: list[Any], best: bool, limit: int | None) -> list[Run]:
    if not best:
        return ledger.runs(*wanted, ~IS_HELD_BACK, limit=limit)
    passed = ledger.runs(*wanted, ~IS_HELD_BACK, SUCCEEDED)
    # By share, since rubrics differ in the points that they offer.
    return sorted(passed, key=lambda r: -(r.score or 0) / r.max_score if r.max_score else -1)[
        :limit
    ]


def _rows(ledger: Ledger, runs: Iterable[Run], terms: Mapping[str, Terms]) -> Iterator[Row]:
    with ledger.read() as session:
        regraded = set(session.exec(select(StoredVerdict.run_id).where(StoredVerdict.regrade)))
    for run in runs:
        record = RunRecord(ledger, run.id)
        sent = record.best()
        verdict = sent.verdict if sent else None
        if sent and run.id in regraded:
            verdict = next(
                a.verdict for a in record.attempts(regraded=True) if a.number == sent.number
            )
        details = (
            str(run.as_of),
            terms.get(run.deployment, Terms()).tags.get(run.category or "", ()),
            run.task,
            verdict.result if verdict else None,
            {finding.id: finding.status for finding in verdict.findings} if verdict else {},
            sent.text if sent else None,
        )
        row = summarise(run) | dict(zip(_DETAILS, details, strict=True))
        yield {key: redact(v) if isinstance(v, str) else v for key, v in row.items()}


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
        write_csv(out, [*summarise(Run(deployment="")), *_DETAILS], rows)
    else:
        out.writelines(f"{json.dumps(row)}\n" for row in rows)
