"""An invented company is as wrong as an invented price."""

from typing import ClassVar, Literal

from signoff.grading.fact_check import FactCheck
from signoff.grading.facts.fact import Kind


class Names(FactCheck):
    """Every person, company, product and place is named by a cited source or by the task."""

    check: Literal["names"] = "names"

    kinds: ClassVar[tuple[Kind, ...]] = ("name",)

    def describe(self) -> str:
        return (
            f"Every person, company, product and place{self.where} is named by a cited source or "
            "by the task."
        )
