"""A cases file: the inputs that an eval tries, and what should come of each."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from signoff.core.spec import Spec, mistake, one_or_many
from signoff.sources.kinds import AnySource

MAX_CASES = 1000
ID_PATTERN = r"^\w[\w. -]{0,79}$"


def _as_typed(given: Any) -> Any:
    """YAML reads an unquoted 2026-03-20 as a date."""
    return str(given) if isinstance(given, date) else given


_Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_as_typed)
]


_Texts = Annotated[tuple[_Text, ...], BeforeValidator(one_or_many)]


class Expect(Spec):
    """What makes a trial pass. Text matches in any case; a number matches only whole."""

    result: Literal[
        "satisfied",
        "escalated",
        "max_iterations_reached",
        "stalled",
        "failed",
        "budget_reached",
        "timed_out",
    ] = Field(
        "satisfied",
        description="Any other than `satisfied` makes a case that should fail, which passes when "
        "the run escalates.",
    )
    contains: _Texts = Field((), description="Text or numbers that the report must state.")
    not_contains: _Texts = Field((), description="Text or numbers that it must not hold.")
    avoids: _Texts = Field(
        (), description="Mistakes that it must not make, in any wording. The judge decides."
    )

    @model_validator(mode="before")
    @classmethod
    def _must_contain_is_contains(cls, data: Any) -> Any:
        """By spelling alone, the nearest key would be its opposite."""
        if isinstance(data, dict) and "must_contain" in data:
            raise mistake('unknown key "must_contain". Write "contains".', at=("must_contain",))
        return data


class Case(Spec):
    """One entry in `deployments/NAME.cases.yaml`."""

    id: Annotated[str, Field(pattern=ID_PATTERN), BeforeValidator(_as_typed)] = Field(
        description="Its name in results."
    )
    task: _Text | None = Field(None, description="Default: the deployment's.")
    sources: tuple[AnySource, ...] | None = Field(
        None, max_length=500, description="Default: the deployment's."
    )
    frozen: _Text | None = Field(
        None, description="A file written by `signoff cases add`, which stands in for the web."
    )
    expect: Expect = Field(default_factory=Expect, description="Default: the rubric is satisfied.")
    held_back: bool = Field(False, description="Runs only with `--held-back`, with no feedback.")

    @model_validator(mode="after")
    def _has_one_set_of_sources(self) -> Self:
        if self.frozen and self.sources is not None:
            raise mistake("a frozen case has its sources already. Remove one.", at=("sources",))
        return self


def _each_id_once(cases: Sequence[Case]) -> Sequence[Case]:
    seen = set()
    for index, case in enumerate(cases):
        if case.id in seen:
            raise mistake(f'"{case.id}" is used twice. Rename one.', at=(index, "id"))
        seen.add(case.id)
    return cases


Cases = Annotated[
    tuple[Case, ...], Field(min_length=1, max_length=MAX_CASES), AfterValidator(_each_id_once)
]
