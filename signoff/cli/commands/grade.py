import sys
from contextlib import redirect_stdout
from datetime import datetime
from pathlib import Path

import click

from signoff.api.given import Given, read_named
from signoff.api.grading import NO_KEY, Gate, open_evidence, read_rubric
from signoff.cli.grading import model_option, read_argument, root_folder, task_option
from signoff.cli.output import json_option, print_json, print_verdict, say, working
from signoff.cli.summary import summarise_verdict
from signoff.core.errors import UserError
from signoff.core.settings import Settings
from signoff.core.verdict import Verdict
from signoff.sources.addresses import is_url
from signoff.workspace import yaml_file

# Of several files, the first of these that any has is the command's.
EXIT_CODES = {"unreadable": 2, "needs_revision": 1, "failed": 3, "satisfied": 0}


@click.command()
@click.argument("drafts", metavar="DRAFT...", type=Path, nargs=-1, required=True)
@click.option(
    "--rubric", "rubric_path", type=Path, help="YAML or Markdown. Default: the fact checks."
)
@click.option(
    "--source",
    "sources",
    metavar="FILE",
    multiple=True,
    help="A table or document that the report was written from, so that it needs no citations. "
    "Repeat it for more. URL=FILE stands in for a page that it cites, and "
    "'{file: a.xlsx, sheet: Q3}' gives options.",
)
@click.option(
    "--code-only", is_flag=True, help="Call no model, and leave `support` out of the fact checks."
)
@task_option
@model_option
@click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    help="The day on which the report is read. Default: today.",
)
@json_option
def grade(
    drafts: tuple[Path, ...],
    rubric_path: Path | None,
    sources: tuple[str, ...],
    code_only: bool,
    task: str,
    model: str,
    as_of: datetime | None,
    as_json: bool,
) -> None:
    """Grade each Markdown file DRAFT. A rubric of code checks needs no key or workspace.

    With no rubric it runs `citations`, `figures`, `names` and `support`.

    Exits 0 if all pass, 1 if one needs revision, and 3 if one could not be graded, as when
    code finds no fault, the judge is needed and there is no key.
    """
    settings = Settings.load(root := root_folder())
    rubric = read_rubric(rubric_path, root)
    with open_evidence(settings, root, task, as_of) as evidence:
        evidence = read_named([_source(typed) for typed in sources], evidence)
        gate = Gate(rubric, evidence, settings, model, code_only)
        if gate.lacks_judge:
            advice = "With --code-only, the fact checks pass or fail without it."
            say(f"{NO_KEY} {advice}", "yellow", aside=True)
        if drafts[1:]:
            results = _grade_each(drafts, gate, as_json)
        else:
            verdict = _grade(drafts[0], gate)
            print_json(summarise_verdict(verdict)) if as_json else print_verdict(verdict)
            results = [verdict.result]
    sys.exit(next(code for result, code in EXIT_CODES.items() if result in results))


def _source(typed: str) -> tuple[str, Given]:
    if typed.startswith("{") and typed.endswith("}"):
        return "", yaml_file.load(typed, "--source")
    if not is_url(typed.split()[0] if typed.strip() else ""):
        return "", Path(typed)
    url, _, file = typed.rpartition("=")
    if not url:
        fix = "Save the page, and give URL=FILE. One that the report cites is fetched without that."
        raise UserError(f"--source takes a file, and {typed} is an address.", fix)
    return url, Path(file)


def _grade(draft: Path, gate: Gate) -> Verdict:
    # What a check prints is no part of the results.
    with redirect_stdout(sys.stderr), working(f"Grading {draft}"):
        return gate.grade(read_argument(draft))


def _grade_each(drafts: tuple[Path, ...], gate: Gate, as_json: bool) -> list[str]:
    """A file that cannot be read does not stop the rest."""
    graded = []
    for draft in drafts:
        if not as_json:
            say(draft, "bold")
        try:
            verdict = _grade(draft, gate)
        except UserError as mistake:
            say(mistake, "red", aside=True)
            graded.append({"file": str(draft), "result": "unreadable", "error": str(mistake)})
        else:
            graded.append({"file": str(draft), **summarise_verdict(verdict)})
            if not as_json:
                print_verdict(verdict)
        if not as_json:
            say()
    results = [each["result"] for each in graded]
    if as_json:
        print_json(graded)
    else:
        say(f"{results.count('satisfied')} of {len(results)} files passed.")
    return results
