import sys
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import click

from signoff.claude.sign_in import has_credentials
from signoff.cli.cited_files import with_cited_files
from signoff.cli.grading import (
    make_judge,
    model_option,
    open_evidence,
    read_argument,
    read_rubric,
    root_folder,
    task_option,
)
from signoff.cli.output import json_option, print_json, print_verdict, say
from signoff.cli.summary import summarise_verdict
from signoff.core.settings import Settings
from signoff.grading import grader

EXIT_CODES = {"satisfied": 0, "needs_revision": 1, "failed": 3}


@click.command()
@click.argument("draft", type=Path)
@click.option(
    "--rubric", "rubric_path", type=Path, help="YAML or Markdown. Default: the fact checks."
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
    draft: Path,
    rubric_path: Path | None,
    task: str,
    model: str,
    as_of: datetime | None,
    as_json: bool,
) -> None:
    """Grade the Markdown file DRAFT. A rubric of code checks needs no key or workspace.

    With no rubric it runs `citations`, `figures`, `names` and `support`.

    Exits 0 if it passes, 1 if it needs revision, and 3 if it could not be graded, as when
    code finds no fault, the judge is needed and there is no key.
    """
    root = root_folder()
    settings = Settings.load(root)
    text, rubric = read_argument(draft), read_rubric(rubric_path)
    judge = None
    if rubric.uses_judge and has_credentials(settings):
        judge = make_judge(settings, model)
    elif rubric.needs_judge:
        say("Only the code checks run: the judge needs ANTHROPIC_API_KEY.", "yellow", aside=True)
    with open_evidence(settings, root, task) as evidence:
        evidence = replace(evidence, as_of=as_of.date()) if as_of else evidence
        evidence = with_cited_files(text, evidence)
        try:
            verdict = grader.grade(text, rubric, evidence, judge)
        except grader.Unfinished as stop:
            verdict = stop.verdict
    if as_json:
        print_json(summarise_verdict(verdict))
    else:
        print_verdict(verdict)
    sys.exit(EXIT_CODES[verdict.result])
