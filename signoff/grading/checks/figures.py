"""One good quote must not cover for five invented numbers."""

from typing import ClassVar, Literal

from signoff.grading.fact_check import FactCheck
from signoff.grading.facts.fact import Kind


class Figures(FactCheck):
    """Every figure and date is in a cited source, for the subject, period, unit and scale that
    its sentence names, or is worked out from such figures."""

    check: Literal["figures"] = "figures"

    kinds: ClassVar[tuple[Kind, ...]] = ("figure", "date")

    def describe(self) -> str:
        return (
            f"Every figure and date{self.where} is in a source that its paragraph, item or row "
            'cites, for the same subject, period, unit and scale, and keeps any "up to". Rounding '
            "is fine. Work out changes from the source's exact values, and state the inputs."
        )
