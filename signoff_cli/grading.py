"""The set-up for commands that grade with no workspace or ledger."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from signoff.claude.spec import DEFAULT_GRADER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library

TIME_LIMIT_SECONDS = 1800

model_option = click.option("--model", default=DEFAULT_GRADER, show_default=True, help="The judge.")
task_option = click.option("--task", default="", help="What the report was asked to do.")


def hire_judge(settings: Settings, model: str, tally: Tally | None = None) -> Judge:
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
        yield Evidence(Library(fetcher, any_url=True), task, root=root)
