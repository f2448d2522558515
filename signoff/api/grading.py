"""Grading a report that came from no run, with no workspace or ledger."""

import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING, Any, cast

from signoff.api.cited_files import with_cited_files
from signoff.api.given import GivenSources, located, read_given, refuse_a_name
from signoff.api.running import read_day
from signoff.claude.sign_in import has_credentials
from signoff.claude.spec import DEFAULT_GRADER, ModelSpec
from signoff.core.clock import Deadline
from signoff.core.draft import Draft
from signoff.core.errors import UserError
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.text import read_text
from signoff.core.verdict import Verdict
from signoff.grading import grader
from signoff.grading.criterion import Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.rubric import Rubric
from signoff.grading.verify import for_given_sources, for_text
from signoff.sources.fetcher import Fetcher
from signoff.sources.library import Library
from signoff.workspace import markdown_rubric, yaml_file
from signoff.workspace.rubric_file import RubricFile

if TYPE_CHECKING:
    from signoff.claude.client import Claude

log = logging.getLogger("signoff")

TIME_LIMIT_SECONDS = 1800
NO_KEY = "Only the code checks run: the judge needs ANTHROPIC_API_KEY."

GivenCriterion = Criterion | Mapping[str, Any]
GivenRubric = str | os.PathLike[str] | GivenCriterion | Sequence[GivenCriterion] | None

_AS_YAML = re.compile(r"""^\{? *["']?(?:criteria|process)["']? *:""", re.M)


def grade(
    text: str | os.PathLike[str],
    rubric: GivenRubric = None,
    *,
    sources: GivenSources | None = None,
    task: str = "",
    code_only: bool = False,
    model: str = DEFAULT_GRADER,
    as_of: date | str | None = None,
    workspace: str | os.PathLike[str] = ".",
) -> Verdict:
    """Grade any Markdown report, as `signoff grade` does.

    The verdict's `result` is "satisfied", "needs_revision", or "failed" if it could not be
    graded, as when code finds no fault, the judge is needed and there is no key.

    Args:
        text: The report, or a `Path` to it.
        rubric: A rubric's file, its text, its keys as a dict, or criteria. Default: fact checks.
        sources: What the report was written from: texts, `Path`s and data frames. It then needs
            no citations. In a dict, a key that is a URL stands in for that page.
        task: What the report was asked to do.
        code_only: Call no model, and leave `support` out of the fact checks.
        model: The judge.
        as_of: The day on which the report is read. Default: today.
        workspace: Where `.env`, a rubric's Python files and cited files are.

    Raises:
        UserError: The report, the rubric or a source cannot be read.
    """
    if not (root := Path(workspace).expanduser().resolve()).is_dir():
        raise UserError(f"The workspace {root} is no folder.", "Correct it.")
    if isinstance(text, os.PathLike):
        text = read_argument(Path(text), root)
    elif isinstance(text, str):
        refuse_a_name(text)
    else:
        raise TypeError(f"The report must be text or a Path, not {type(text).__name__}.")
    settings, read = Settings.read(root), read_rubric(rubric, root)
    if not code_only or "://" in text:
        settings.refuse_unexported(root)
    with open_evidence(settings, root, task or "", read_day(as_of)) as evidence:
        gate = Gate(read, read_given(sources, evidence), settings, model, code_only)
        if gate.lacks_judge:
            log.warning("%s With code_only=True, the fact checks pass or fail without it.", NO_KEY)
        return gate.grade(text)


@dataclass(frozen=True)
class Gate:
    """What any number of reports are held to."""

    rubric: Rubric | None
    evidence: Evidence
    settings: Settings
    model: str
    code_only: bool

    @property
    def lacks_judge(self) -> bool:
        wanted = not self.code_only and self._rubric_for(Draft.parse("")).needs_judge
        return wanted and not has_credentials(self.settings)

    def grade(self, text: str) -> Verdict:
        draft = Draft.parse(text)
        if self.evidence.given and not draft.visible:
            raise UserError("The report is empty.", "There is nothing to hold to the sources.")
        rubric, judge = self._rubric_for(draft), None
        if rubric.uses_judge and not self.code_only and has_credentials(self.settings):
            judge = make_judge(self.settings, self.model, may_be_idle=not rubric.needs_judge)
        try:
            return grader.grade(text, rubric, with_cited_files(text, self.evidence), judge)
        except grader.Unfinished as stop:
            return stop.verdict

    def _rubric_for(self, draft: Draft) -> Rubric:
        if self.evidence.given:
            return for_given_sources(self.rubric, draft, support=not self.code_only)
        return for_text(self.rubric, support=not self.code_only)


def read_argument(path: Path, root: Path) -> str:
    return read_text(located(path, root), path)


def read_rubric(rubric: GivenRubric, root: Path) -> Rubric | None:
    if rubric is None:
        return None
    if isinstance(rubric, str) and _AS_YAML.search(text := dedent(rubric)):
        return yaml_file.parse(Rubric, text, "rubric", root)
    if isinstance(rubric, str) and ("\n" in rubric.strip() or rubric.startswith(("- ", "* "))):
        return markdown_rubric.parse(dedent(rubric), "rubric")
    if isinstance(rubric, str | os.PathLike):
        return RubricFile.parse(str(Path(rubric)), read_argument(Path(rubric), root), root).rubric
    is_one = isinstance(rubric, Criterion) or (isinstance(rubric, Mapping) and "id" in rubric)
    listed = [rubric] if is_one else rubric
    keys = listed if isinstance(listed, Mapping) else {"criteria": listed}
    return yaml_file.checked(Rubric, keys, "rubric", root=root)


def make_judge(
    settings: Settings, model: str, tally: Tally | None = None, *, may_be_idle: bool = False
) -> Judge:
    """A missing key, or a model with no price, is refused before anything is graded."""
    from signoff.claude import prices

    spec = ModelSpec(model=model)
    prices.ceiling(spec, 0)
    later = _ClaudeWhenAsked(settings, tally or Tally(), Deadline(TIME_LIMIT_SECONDS))
    return Judge(cast("Claude", later) if may_be_idle else later.claude, spec)


@dataclass
class _ClaudeWhenAsked:
    """Loading the SDK takes longer than grading a report in which code proves every figure."""

    settings: Settings
    tally: Tally
    deadline: Deadline

    @cached_property
    def claude(self) -> "Claude":
        from signoff.claude.client import Claude

        return Claude(self.settings, self.tally, self.deadline)

    def __getattr__(self, name: str) -> object:
        return getattr(self.claude, name)


@contextmanager
def open_evidence(
    settings: Settings, root: Path, task: str = "", as_of: date | None = None
) -> Iterator[Evidence]:
    """The draft is the user's own, so any public address that it cites may be opened."""
    with closing(Fetcher(settings.allowed_hosts, settings=settings)) as fetcher:
        evidence = Evidence(Library(fetcher, any_url=True).view(), task, root=root)
        yield replace(evidence, as_of=date.fromordinal(as_of.toordinal())) if as_of else evidence
