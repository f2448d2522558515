"""The options and arguments of commands that grade with no workspace or ledger."""

import os
from pathlib import Path

import click

from signoff.api import grading
from signoff.claude.spec import DEFAULT_GRADER
from signoff.core.errors import UserError
from signoff.grading.rubric import Rubric
from signoff.grading.verify import for_text

model_option = click.option("--model", default=DEFAULT_GRADER, show_default=True, help="The judge.")
task_option = click.option("--task", default="", help="What the report was asked to do.")


def root_folder() -> Path:
    """Where `.env` and a rubric's Python files are. It need not be a workspace."""
    root = Path(os.environ.get("SIGNOFF_WORKSPACE") or ".").expanduser().resolve()
    if not root.is_dir():
        raise UserError(f"SIGNOFF_WORKSPACE is {root}, which is no folder.", "Correct or unset it.")
    return root


def read_argument(path: Path) -> str:
    return grading.read_argument(path, root_folder())


def read_rubric(path: Path) -> Rubric:
    return for_text(grading.read_rubric(path, root_folder()))
