"""What a deployment says about its worth."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from signoff.core.spec import Spec


class Value(Spec):
    """What one report takes a person."""

    human_usd: NonNegativeFloat = Field(0, description="Its cost.")
    human_minutes: NonNegativeFloat = Field(0, description="Its time.")


class AlertBelow(Spec):
    """Floors under recent runs. The owner is told once each time that one is crossed."""

    score: PositiveFloat | None = Field(None, description="The mean score, in the rubric's points.")
    hit_rate: float | None = Field(
        None, gt=0, le=1, description="The share of graded runs that pass, such as 0.8."
    )
    runs: int = Field(5, ge=1, le=1000, description="How many of the latest graded runs count.")

    @model_validator(mode="after")
    def _has_a_floor(self) -> Self:
        if self.score is None and self.hit_rate is None:
            raise ValueError("alert_below names no floor. Add `score` or `hit_rate`.")
        return self


@dataclass(frozen=True)
class Terms:
    """What the scorecard needs from a deployment's file as it stands today."""

    value: Value | None = None
    # Each category's own value, if it has one.
    categories: Mapping[str, Value | None] = field(default_factory=dict)
    tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    month_usd: float | None = None
    has_criteria: bool = True
    # Why some of this is unknown.
    problem: str | None = None

    def value_of(self, category: str) -> Value | None:
        return self.categories.get(category) or self.value
