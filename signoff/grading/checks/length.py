"""The report is as long as its readers want."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from signoff.core.draft import Draft
from signoff.core.quotes import count_words
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.evidence import Evidence


class Length(outline.ItemCheck):
    """The report, less its marks and its list of sources, has a number of words within limits."""

    check: Literal["length"] = "length"
    min_words: NonNegativeInt = Field(0, description="The fewest words.")
    max_words: PositiveInt | None = Field(None, description="The most. A page holds about 500.")

    @model_validator(mode="after")
    def _can_fail_and_pass(self) -> Self:
        if not self.min_words and not self.max_words:
            raise ValueError("length sets no limit. Add min_words or max_words.")
        if self.max_words and self.max_words < self.min_words:
            raise ValueError("max_words is below min_words. Swap them.")
        return self

    def describe(self) -> str:
        limits = [("at least", self.min_words), ("at most", self.max_words)]
        span = " and ".join(f"{name} {limit}" for name, limit in limits if limit)
        return f"Has {span} words{self.where}, not counting Sources."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        sources = {section.line for section in draft.sections if section.lists_sources}
        blocks = self.claims(draft) if self.titles else draft.visible
        words = sum(count_words(block.text) for block in blocks if block.line not in sources)
        has = f"There are {words} words{self.where}"
        gaps = outline.find_sections(draft, self.titles)[1]
        if words < self.min_words:
            gaps.append(
                f"{has}, under the least of {self.min_words}. Add {self.min_words - words}."
            )
        if self.max_words and words > self.max_words:
            gaps.append(f"{has}, over the limit of {self.max_words}. Cut {words - self.max_words}.")
        return self.conclude(gaps, f"{has}.")
