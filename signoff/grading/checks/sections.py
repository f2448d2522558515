"""The report has the shape that its readers expect."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from signoff.core.draft import Draft, Section
from signoff.core.spec import Spec, Words, one_or_many
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence

_PLACEHOLDERS = {"", "tbd", "tba", "tbc", "todo", "to do", "coming soon"}


class Wanted(Spec):
    """One section. A plain title is short for `{title: ...}`."""

    title: Words = Field(description="Its heading. Case, numbering and emoji are ignored.")
    min_items: NonNegativeInt = Field(0, description="The fewest items that it may have.")
    max_items: NonNegativeInt | None = Field(None, description="The most.")

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        if self.max_items is not None and self.max_items < self.min_items:
            raise ValueError("max_items is below min_items. Swap them.")
        return self

    def __str__(self) -> str:
        low, high = self.min_items, self.max_items
        if high is None:
            return f'"{self.title}"' + (f" (at least {plural(low, 'item')})" if low else "")
        span = "" if low == high else f"{low} to " if low else "at most "
        return f'"{self.title}" ({span}{plural(high, "item")})'


def _titled(value: Any) -> Any:
    return {"title": value} if isinstance(value, str | int) else value


class Sections(Check):
    """These sections are present, in order, not empty, and have the right number of items."""

    check: Literal["sections"] = "sections"
    sections: Annotated[
        tuple[Annotated[Wanted, BeforeValidator(_titled)], ...],
        BeforeValidator(one_or_many),
    ] = Field(min_length=1, description="Titles, or `{title, min_items, max_items}`.")
    ordered: bool = Field(True, description="They must come in this order.")
    allow_quiet: bool = Field(
        True, description='A section may give fewer items, or "no data", if it says why.'
    )

    def describe(self) -> str:
        quiet = ' With too little to report, add a line "No more data: REASON" instead of padding.'
        return (
            f"Has these headings{', in this order' if self.ordered else ''}, none empty: "
            f"{', '.join(map(str, self.sections))}.{quiet if self.allow_quiet else ''}"
        )

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        gaps: list[str] = []
        previous: Section | None = None
        for wanted in self.sections:
            found = draft.sections_titled(wanted.title)
            if not found:
                gaps.append(outline.missing_section(wanted.title))
                continue
            section = next((s for s in found if not previous or s.line > previous.line), found[0])
            if self.ordered and previous and section.line < previous.line:
                gaps.append(
                    f'Line {section.line}: move "{section.title}" after "{previous.title}".'
                )
            previous = section
            place = f'Line {section.line}: "{section.title}"'
            gaps += [f"{place} {fault}" for fault in self._faults(draft, section, wanted)]
        return self.conclude(gaps, f"{plural(len(self.sections), 'section')} in place.")

    def _faults(self, draft: Draft, section: Section, wanted: Wanted) -> Iterator[str]:
        if section.lists_sources:
            count, blank = len(draft.citations), not draft.citations
        else:
            count = len(outline.items_of(draft, section))
            texts = (claim.text.lower().strip(" .…-–—[]()") for claim in section.claims)
            blank = all(text in _PLACEHOLDERS for text in texts)
        excused = self.allow_quiet and any(map(outline.explains_shortfall, section.claims))
        or_explain = ', or add a line "No more data: REASON"' if self.allow_quiet else ""
        has = f"has {plural(count, 'item')}"
        if blank:
            yield f"is empty. Fill it{or_explain}."
        elif not count and not excused and not any(claim.marks for claim in section.claims):
            yield "reports nothing. " + (
                "Say why, after a colon." if self.allow_quiet else "Fill it."
            )
        elif count < wanted.min_items and not excused:
            needed = wanted.min_items
            yield f"{has} and needs {needed}. Add {needed - count}{or_explain}."
        elif wanted.max_items is not None and count > wanted.max_items:
            most = wanted.max_items
            yield f"{has}, and {most} is the most. Remove {count - most}."
