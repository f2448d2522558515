"""The lessons that a deployment's owner has accepted."""

import re
import sys
from io import StringIO
from typing import Annotated, Self

from pydantic import BeforeValidator, Field
from ruamel.yaml import YAML

from signoff.core.spec import Spec, Words, one_or_many
from signoff.core.text import read_text
from signoff.grading.judged import Judged
from signoff.grading.rubric import AnyCriterion
from signoff.ledger.lessons import Lesson
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.saving import has_entries, save, with_schema

_HEADING = "# Accepted lessons. Every run follows them as they stand here, so edit or remove any."


class Lessons(Spec):
    """`deployments/NAME.lessons.yaml`, to which `signoff accept` adds."""

    instructions: Annotated[tuple[Words, ...], BeforeValidator(one_or_many)] = Field(
        (), description="For the writer, never the grader."
    )
    criteria: tuple[AnyCriterion, ...] = Field((), description="Added to the rubric's own.")

    @classmethod
    def of(cls, lesson: Lesson) -> Self:
        if lesson.criterion_id:
            return cls(criteria=(Judged(id=lesson.criterion_id, judge=lesson.text),))
        return cls(instructions=(lesson.text,))

    @property
    def texts(self) -> list[str]:
        return [*self.instructions, *(criterion.describe() for criterion in self.criteria)]


def read(workspace: Workspace, name: str) -> Lessons:
    if not has_entries(text := _text(workspace, name)):
        return Lessons()
    return yaml_file.parse(Lessons, text, workspace.lessons_file(name), workspace.root)


def add(workspace: Workspace, lesson: Lesson) -> None:
    """The owner's own entries and comments stay."""
    text, path = _text(workspace, lesson.deployment), workspace.lessons_file(lesson.deployment)
    yaml, out = YAML(), StringIO()
    yaml.preserve_quotes, yaml.width = True, sys.maxsize
    yaml.indent(sequence=4, offset=2)
    if has_entries(text):
        tree = yaml.load(text) or {}
    else:
        tree, comments = {}, "\n".join(re.findall("#.*", text))
        out.write(f"{comments or with_schema(path, _HEADING)}\n")
    key = "criteria" if lesson.criterion_id else "instructions"
    tree[key] = one_or_many(tree.get(key))
    criterion = {"id": lesson.criterion_id, "judge": lesson.text}
    tree[key].append(criterion if lesson.criterion_id else lesson.text)
    yaml.dump(tree, out)
    save(workspace.root, path, out.getvalue())


def _text(workspace: Workspace, name: str) -> str:
    path = workspace.lessons_file(name)
    return read_text(workspace.root / path, path) if (workspace.root / path).exists() else ""
