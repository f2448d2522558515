import sys
from contextlib import closing
from pathlib import Path

import click

from signoff.claude.spec import DEFAULT_GRADER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.text import read_text
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.workspace.rubric_file import RubricFile
from signoff_cli.output import json_option, print_json, print_verdict

EXIT_CODES = {"satisfied": 0, "needs_revision": 1, "failed": 3}


@click.command()
@click.argument("draft", type=Path)
@click.option("--rubric", "rubric_path", required=True, type=Path, help="YAML or Markdown.")
@click.option("--task", default="", help="What the draft was asked to do.")
@click.option("--model", default=DEFAULT_GRADER, show_default=True, help="The judge.")
@json_option
def grade(draft: Path, rubric_path: Path, task: str, model: str, as_json: bool) -> None:
    """Grade the Markdown file DRAFT. A rubric of code checks needs no key or workspace.

    Exits 0 if it passes, 1 if it needs revision, and 3 if it could not be graded.
    """
    root = Path.cwd()
    settings = Settings.load(root)
    rubric = RubricFile.read(rubric_path, root).rubric
    judge = None
    if rubric.needs_judge:
        from signoff.claude.client import Claude

        judge = Judge(Claude(settings, Tally(), Deadline(600)), ModelSpec(model=model))
    with closing(Fetcher(settings.allowed_hosts)) as fetcher:
        evidence = Evidence(Library(fetcher, any_url=True), task, root=root)
        verdict = grader.grade(read_text(draft), rubric, evidence, judge)
    if as_json:
        fields = verdict.model_dump(mode="json")
        criteria = fields.pop("findings")
        print_json(
            {"result": verdict.result, "score": verdict.score, "criteria": criteria, **fields}
        )
    else:
        print_verdict(verdict)
    sys.exit(EXIT_CODES[verdict.result])
