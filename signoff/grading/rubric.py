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

from signoff.core.spec import Spec, mistake
from signoff.core.verdict import TOP_SCORE
from signoff.grading.criterion import Criterion
from signoff.grading.fact_check import FactCheck
from signoff.grading.judged import Judged, ProcessJudged
from signoff.grading.registry import check_called

DEFAULT_PASS_SHARE = 0.7
MAX_CRITERIA = 500


def _criterion(data: Any, info: ValidationInfo) -> Criterion:
    if isinstance(data, Criterion):
        return data
    if not isinstance(data, Mapping) or ("check" in data) == ("judge" in data):
        raise ValueError('a criterion needs an "id" and either "check" or "judge".')
    if "judge" in data:
        return Judged.model_validate(data)
    try:
        kind = check_called(str(data["check"]))
    except ValueError as unknown:
        raise mistake(str(unknown), at=("check",)) from None
    return kind.model_validate(data, context=info.context)


def _process_criterion(data: Any, info: ValidationInfo) -> Criterion:
    criterion = _criterion(data, info)
    if type(criterion) is Judged:
        return ProcessJudged(**dict(criterion))
    if not criterion.process:
        cause = 'this check grades the report, not the tool calls. Move it under "criteria".'
        raise mistake(cause, at=("check",))
    return criterion


AnyCriterion = Annotated[SerializeAsAny[Criterion], BeforeValidator(_criterion)]
ProcessCriterion = Annotated[SerializeAsAny[Criterion], BeforeValidator(_process_criterion)]


class Rubric(Spec):
    """What a report must do to be sent."""

    criteria: tuple[AnyCriterion, ...] = Field(
        (), max_length=MAX_CRITERIA, description="About the report."
    )
    process: tuple[ProcessCriterion, ...] = Field(
        (), max_length=MAX_CRITERIA, description="About the writer's tool calls."
    )
    pass_score: NonNegativeFloat | None = Field(
        None, description="Out of 5 x the sum of the weights. Default: 70% of that."
    )
    guidance: str = Field("", description="Background for the writer and the judge. Not graded.")
    verify: bool = Field(
        False,
        description="Add the fact checks outside a run too, as in `signoff grade`. In a run, the "
        "deployment's `verify` decides, and this extends it to a run that reads nothing.",
    )

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.all_criteria:
            raise mistake("a rubric needs at least one criterion.", at=("criteria",))
        return self

    @model_validator(mode="after")
    def _ids_are_unique(self) -> Self:
        seen = set()
        for key, criteria in (("criteria", self.criteria), ("process", self.process)):
            for index, criterion in enumerate(criteria):
                if criterion.id in seen:
                    cause = f'"{criterion.id}" is used twice. Rename one.'
                    raise mistake(cause, at=(key, index, "id"))
                seen.add(criterion.id)
        return self

    @property
    def all_criteria(self) -> tuple[Criterion, ...]:
        return self.criteria + self.process

    @property
    def max_score(self) -> float:
        return round(TOP_SCORE * sum(c.weight or 0 for c in self.all_criteria), 6)

    @property
    def needed_score(self) -> float:
        default = round(DEFAULT_PASS_SHARE * self.max_score, 6)
        return default if self.pass_score is None else self.pass_score

    @property
    def needs_judge(self) -> bool:
        return any(criterion.needs_judge for criterion in self.all_criteria)

    @property
    def uses_judge(self) -> bool:
        """It needs one, or could put an open figure or name to one."""
        return self.needs_judge or any(isinstance(c, FactCheck) for c in self.criteria)

    def extended(self, criteria: tuple[Criterion, ...]) -> "Rubric":
        """This rubric with a category's own criteria added."""
        return Rubric(**{**dict(self), "criteria": self.criteria + criteria})

    def without_process(self) -> "Rubric":
        """The criteria on the report alone, held to their share of the pass score."""
        kept = tuple(criterion for criterion in self.criteria if not criterion.process)
        outcome = self.model_copy(update={"criteria": kept, "process": ()})
        share = outcome.max_score / self.max_score if self.max_score else 1
        return outcome.model_copy(update={"pass_score": round(self.needed_score * share, 6)})

    def as_markdown(self) -> str:
        """The rubric in words, for a writer."""
        lines = [
            f"- {c.id} ({f'weight {c.weight:g}' if c.weight else 'required'}): {c.describe()}"
            for c in self.all_criteria
        ]
        if self.max_score:
            lines.append(
                "\nEach weighted criterion scores 1 to 5 times its weight. "
                f"The report needs {self.needed_score:g} of {self.max_score:g}."
            )
        if self.guidance:
            lines.append(f"\n{self.guidance}")
        return "\n".join(lines)


# That of a deployment which names none.
NO_RUBRIC = Rubric.model_construct()
