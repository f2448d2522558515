"""Tools for writing a rubric. None needs a workspace."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import click

from signoff.api.cited_files import with_cited_files
from signoff.api.grading import make_judge, open_evidence
from signoff.claude.sign_in import has_credentials
from signoff.cli import rubric_output
from signoff.cli.grading import model_option, read_argument, read_rubric, root_folder, task_option
from signoff.cli.output import json_option, print_json, print_verdict, say
from signoff.core.errors import Stop, UserError
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.text import plural
from signoff.grading import grader
from signoff.grading.judge import Scratchpad
from signoff.grading.tools import calibration, drafting
from signoff.grading.tools import lint as linting
from signoff.grading.tools.trial import Trial
from signoff.workspace.rubric_file import RubricFile

COULD_NOT_GRADE = 3

rubric_argument = click.argument("path", metavar="RUBRIC", type=Path)
good_argument = click.argument("good", type=Path)


@click.group()
def rubric() -> None:
    """Show, lint, draft, test or calibrate a rubric."""


@rubric.command()
@rubric_argument
@json_option
def show(path: Path, as_json: bool) -> None:
    """Print how the YAML or Markdown file RUBRIC is read."""
    read = read_rubric(path)
    if as_json:
        print_json(rubric_output.summarise(read))
    else:
        rubric_output.print_rubric(read)


@rubric.command()
@rubric_argument
@click.option("--task", default="", help="Also ask the judge whether it contradicts this task.")
@model_option
@json_option
def lint(path: Path, task: str, model: str, as_json: bool) -> None:
    """Find what is vague, out of reach or toothless in RUBRIC. Exits 1 if anything is."""
    read, settings = read_rubric(path), _settings()
    problems, unchecked = linting.lint(read), None
    if task and not has_credentials(settings):
        unchecked = "It was not compared with the task, because ANTHROPIC_API_KEY is not set."
    elif task:
        try:
            problems += linting.contradictions(read, task, make_judge(settings, model))
        except Stop as stop:
            unchecked = f"It could not be compared with the task. {stop}"
    if as_json:
        print_json({"problems": [asdict(p) for p in problems], "unchecked": unchecked})
    else:
        for problem in problems:
            say(f"{path}: {problem.message}")
        found = f"{plural(len(problems), 'problem')}." if problems else "No problems."
        say(unchecked or found + ("" if task else " With --task, it is compared with a task too."))
    sys.exit(1 if problems else COULD_NOT_GRADE if unchecked else 0)


@rubric.command(short_help="Write a rubric from a good report.")
@good_argument
@click.option("--out", "-o", type=Path, help="A new file to write. Default: standard output.")
@click.option("--code-only", is_flag=True, help="Call no model, even if a key is set.")
@task_option
@model_option
@json_option
def draft(
    good: Path, out: Path | None, code_only: bool, task: str, model: str, as_json: bool
) -> None:
    """Write a rubric from GOOD, a report known to be good, and confirm that GOOD passes it.

    With an Anthropic key, a model adds a few judge criteria for what code cannot check.
    """
    text, settings = _example(good), _settings()
    if out and out.exists():
        raise UserError("already exists.", "Choose another name for --out.", file=out)
    judge = None
    if has_credentials(settings) and not code_only:
        judge = replace(make_judge(settings, model), memory=Scratchpad())
    with open_evidence(settings, root_folder(), task) as evidence, _in_time():
        evidence = with_cited_files(text, evidence)
        drafted = drafting.draft_rubric(text, evidence, judge)
        written = rubric_output.as_yaml(drafted.criteria)
        read = RubricFile.parse("the drafted rubric", written, root_folder()).rubric
        verdict = grader.grade(text, read, evidence, judge)
    if out:
        _save(out, written)
    if as_json:
        print_json({"rubric": written, "result": verdict.result, **asdict(drafted)})
    else:
        if not out:
            click.echo(written, nl=False)
        for name, reason in drafted.left_out.items():
            say(f"Left out {name}: {reason}", "yellow", aside=True)
        passes = "passes" if verdict.result == "satisfied" else "did not pass a second grading by"
        say(f"{good} {passes} {out or 'this rubric'}. {verdict.summary}", aside=True)
    sys.exit(verdict.result != "satisfied")


@rubric.command(short_help="Find out which planted faults a rubric lets through.")
@rubric_argument
@good_argument
@task_option
@model_option
@json_option
def test(path: Path, good: Path, task: str, model: str, as_json: bool) -> None:
    """Plant faults in GOOD, a report that passes RUBRIC, and see which ones get through.

    Exits 0 if none does, 1 if one does or GOOD itself fails, and 3 if it could not be graded.
    """
    # A file has no tool calls, so process criteria would leave every copy ungraded.
    read, text, settings = read_rubric(path).without_process(), _example(good), _settings()
    wants_judge = read.needs_judge or (read.uses_judge and has_credentials(settings))
    judge = make_judge(settings, model) if wants_judge else None
    with open_evidence(settings, root_folder(), task) as evidence, _in_time():
        evidence = with_cited_files(text, evidence)
        trial = Trial(text, read, evidence, judge)
        result = trial.baseline.result
        planted = trial.plant_all() if result == "satisfied" else []
    missed = list(dict.fromkeys(each.fault for each in planted if each.status == "let_through"))
    if as_json:
        faults = [asdict(each) for each in planted]
        print_json({"good_draft": result, "let_through": missed, "faults": faults})
    elif planted:
        rubric_output.print_trial(planted, missed)
    else:
        print_verdict(trial.baseline)
        say(f"No fault was planted, because {good} does not pass as it is.")
    ungraded = result == "failed" or any(each.status == "ungraded" for each in planted)
    sys.exit(1 if missed or result == "needs_revision" else COULD_NOT_GRADE if ungraded else 0)


@rubric.command(short_help="Measure the judge on labelled cases.")
@click.argument("cases", type=Path)
@click.option("--limit", type=click.IntRange(min=1), help="Use only the first so many cases.")
@model_option
@json_option
def calibrate(cases: Path, limit: int | None, model: str, as_json: bool) -> None:
    """Measure the judge's false passes and false fails on the labelled JSONL file CASES.

    Each line has `claim`, `evidence`, and a `label` of supported or unsupported. `evidence` is a
    passage or a whole page, as text or a list of lines. `task` may name the claim's subject.
    """
    labelled = calibration.parse_cases(read_argument(cases), cases)
    chosen, tally = dict(islice(labelled.items(), limit)), Tally()
    found = calibration.calibrate(chosen, make_judge(_settings(), model, tally))
    if as_json:
        print_json({"model": model, **found.model_dump(), "cost_usd": tally.cost_usd})
    else:
        rubric_output.print_calibration(found, model, tally.cost_usd)
    sys.exit(COULD_NOT_GRADE if found.ungraded == found.cases else 0)


def _settings() -> Settings:
    return Settings.load(root_folder())


def _example(path: Path) -> str:
    if not (text := read_argument(path)).strip():
        raise UserError("is empty.", "Give a report that you would be glad to send.", file=path)
    return text


@contextmanager
def _in_time() -> Iterator[None]:
    try:
        yield
    except Stop as stop:
        say(stop, "red", aside=True)
        sys.exit(COULD_NOT_GRADE)


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        fix = "Choose another place for --out."
        raise UserError(f"cannot be written: {error.strerror}.", fix, file=path) from None
