"""What a deployment can say about a table. Importing this does not import pandas."""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from signoff.core.errors import UserError
from signoff.core.spec import Spec, one_or_many
from signoff.core.user_code import load_function
from signoff.sources.tables.words import folded


class Rule(Spec):
    """What must hold for one column. Empty cells break only `required`."""

    column: str = Field(description="Its name. Case, spaces and underscores do not matter.")
    required: bool = Field(False, description="No cell is empty.")
    unique: bool = Field(False, description="No value repeats.")
    type: Literal["number", "date"] | None = Field(None, description="Every value is one.")
    min: float | None = Field(None, description="The least number allowed.")
    max: float | None = Field(None, description="The greatest number allowed.")
    one_of: tuple[str | bool, ...] = Field((), description="The values allowed.")
    pattern: str | None = Field(None, description="A regular expression for the whole value.")
    max_age_days: NonNegativeInt | None = Field(
        None, description="The newest date is at most this old on the day of the run."
    )

    @field_validator("pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"the pattern is not a regular expression: {error}.") from None
        return pattern

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max. Swap them.")
        return self


class TableOptions(Spec):
    """How a table is read, what must hold for it, and how much of it the models get."""

    share_rows: bool | Literal["query"] = Field(
        False,
        description="`true` shows the models a table's first rows and lets them query all. "
        "`query` lets them query it, and shows no row.",
    )
    hide: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = Field(
        (), description="Columns that no model may see or query."
    )
    key: Annotated[tuple[str, ...], BeforeValidator(one_or_many)] = Field(
        (), description="The column or columns that identify a row."
    )
    rules: tuple[Rule, ...] = Field((), description="What must hold for a table's columns.")
    pandera: str | None = Field(
        None, description="A pandera schema or model with further rules, as `path.py:name`."
    )
    dates: Literal["day_first", "month_first"] | None = Field(
        None, description="How to read 01/02/2026, where the table does not show it."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, where the table does not show it."
    )
    missing: tuple[str, ...] = Field(
        ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan"),
        description="Text that counts as an empty cell. Unless this is set, `NA` among codes "
        "such as `EU` is a value, and so is all text from a database.",
    )

    @property
    def shows_rows(self) -> bool:
        return self.share_rows is True

    def hides(self, column: str) -> bool:
        """A second column called email is "email (5)"."""
        names = folded(column), re.sub(r" \(\d+\)$", "", folded(column))
        return any(folded(hidden) in names for hidden in self.hide)

    @field_validator("pandera")
    @classmethod
    def _exists(cls, reference: str | None, info: ValidationInfo) -> str | None:
        if reference and info.context:
            try:
                load_function(reference, info.context["root"])
            except UserError as error:
                raise ValueError(" ".join(str(error).splitlines())) from None
        return reference
