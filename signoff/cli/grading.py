"""The set-up for commands that grade with no workspace or ledger."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from signoff.claude.spec import DEFAULT_GRADER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import UserError
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.text import read_text
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.rubric import Rubric
from signoff.grading.verify import for_text
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.workspace.rubric_file import RubricFile

TIME_LIMIT_SECONDS = 1800

model_option = click.option("--model", default=DEFAULT_GRADER, show_default=True, help="The judge.")
task_option = click.option("--task", default="", help="What the report was asked to do.")


def root_folder() -> Path:
    """Where `.env` and a rubric's Python files are. It need not be a workspace."""
    root = Path(os.environ.get("SIGNOFF_WORKSPACE") or ".").resolve()
    if not root.is_dir():
        raise UserError(f"SIGNOFF_WORKSPACE is {root}, which is no folder.", "Correct or unset it.")
    return root


def read_argument(path: Path) -> str:
    """From the current folder, as the shell completes it, or else from the workspace."""
    return read_text(path if os.path.lexists(path) else root_folder() / path, path)


def read_rubric(path: Path | None) -> Rubric:
    """With no file, the fact checks."""
    file = RubricFile.parse(str(path), read_argument(path), root_folder()) if path else None
    return for_text(file.rubric if file else None)


def make_judge(settings: Settings, model: str, tally: Tally | None = None) -> Judge:
    """A missing key, or a model with no price, is refused before anything is graded."""
    from signoff.claude import prices
    from signoff.claude.client import Claude

    spec = ModelSpec(model=model)
    prices.ceiling(spec, 0)
    return Judge(Claude(settings, tally or Tally(), Deadline(TIME_LIMIT_SECONDS)), spec)


@contextmanager
def open_evidence(settings: Settings, root: Path, task: str = "") -> Iterator[Evidence]:
    """The draft is the user's own, so any public address that it cites may be opened."""
    with closing(Fetcher(settings.allowed_hosts)) as fetcher:
        yield Evidence(Library(fetcher, any_url=True).view(), task, root=root)
