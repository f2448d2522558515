"""One good quote must not cover for five invented numbers."""

from typing import Literal

from pydantic import Field

from signoff.core.draft import Draft
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.grading.outline import Names, listed


class Figures(Check):
    """Every price, percentage and count is in a source that its claim cites, or is worked out
    from such figures in the same claim."""

    check: Literal["figures"] = "figures"
    exempt: Names = Field((), description="Sections whose numbers are not checked, such as advice.")

    def describe(self) -> str:
        outside = f" outside {listed(self.exempt)}" if self.exempt else ""
        return (
            f"Every price, percentage and count{outside} is in a source that its own paragraph, "
            "item or row cites, in the same currency, unit and period. Rounding is fine. For a "
            "sum, difference, product, ratio or percentage change, state its inputs beside it."
        )

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        from signoff.grading.numbers import audit_cited

        audit = audit_cited(draft, evidence, self.exempt)
        return self.conclude(audit.gaps, f"{plural(audit.checked, 'figure')} checked and grounded.")
