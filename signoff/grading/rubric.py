"""A rubric: its criteria, and the score that passes."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    SerializeAsAny,
    ValidationInfo,
    model_validator,
)

from signoff.core.errors import suggest
from signoff.core.spec import Spec, mistake
from signoff.core.verdict import TOP_SCORE
from signoff.grading.criterion import Criterion
from signoff.grading.judge import Judged
from signoff.grading.registry import known_checks

DEFAULT_PASS_SHARE = 0.7


def _criterion(data: Any, info: ValidationInfo) -> Criterion:
    if isinstance(data, Criterion):
        return data
    if not isinstance(data, Mapping) or ("check" in data) == ("judge" in data):
        raise ValueError('a criterion needs an "id" and either "check" or "judge".')
    if "judge" in data:
        return Judged.model_validate(data)
    if (name := str(data["check"])) not in known_checks():
        cause = f'no check is called "{name}". {suggest(name, known_checks())}'
        raise mistake(cause, at=("check",))
    return known_checks()[name].model_validate(data, context=info.context)


AnyCriterion = Annotated[SerializeAsAny[Criterion], BeforeValidator(_criterion)]


class Rubric(Spec):
    """What a report must do to be sent."""

    criteria: tuple[AnyCriterion, ...] = Field(min_length=1, description="About the report.")
    pass_score: NonNegativeFloat | None = Field(
        None, description="Out of 5 x the sum of the weights. Default: 70% of that."
    )

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        ids = [criterion.id for criterion in self.criteria]
        for index, name in enumerate(ids):
            if name in ids[:index]:
                raise mistake(f'"{name}" is used twice. Rename one.', at=("criteria", index, "id"))
        return self

    @property
    def max_score(self) -> float:
        return TOP_SCORE * sum(criterion.weight or 0 for criterion in self.criteria)

    @property
    def needed_score(self) -> float:
        default = round(DEFAULT_PASS_SHARE * self.max_score, 6)
        return default if self.pass_score is None else self.pass_score

    @property
    def needs_judge(self) -> bool:
        return any(criterion.needs_judge for criterion in self.criteria)

    def extended(self, criteria: tuple[Criterion, ...]) -> "Rubric":
        """This rubric with a category's own criteria added."""
        return Rubric(**{**dict(self), "criteria": self.criteria + criteria})

    def as_markdown(self) -> str:
        """The rubric in words, for a writer."""
        lines = [
            f"- {c.id} ({f'weight {c.weight:g}' if c.weight else 'required'}): {c.describe()}"
            for c in self.criteria
        ]
        if self.max_score:
            lines.append(
                "\nEach weighted criterion scores 1 to 5 times its weight. "
                f"The report needs {self.needed_score:g} of {self.max_score:g}."
            )
        return "\n".join(lines)
