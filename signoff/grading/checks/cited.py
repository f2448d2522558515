"""No item goes without a source."""

from typing import Literal

from pydantic import Field

from signoff.core.draft import Draft
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.evidence import Evidence


class Cited(outline.ItemCheck):
    """Every item of a section has a citation."""

    check: Literal["cited"] = "cited"
    exempt: outline.Names = Field((), description="Sections that are left out.")

    def describe(self) -> str:
        but = f", except in {outline.listed(self.exempt)}" if self.exempt else ""
        return f"Every item{self.where} has its own [n] mark{but}."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        items, gaps = self.items(draft)
        checked = {block.headings for block in outline.outside(draft, self.exempt)}
        items = [p for item in items for p in _parts(item) if p.claims[0].headings in checked]
        gaps += [
            f"{item.place} has no citation. Add the [n] of its source, or remove the item."
            for item in items
            if not any(draft.cited_by(claim) for claim in item.claims)
        ]
        return self.conclude(gaps, f"{plural(len(items), 'item')} cited.")


def _parts(item: outline.Item) -> list[outline.Item]:
    """A subsection with no cited prose only groups its list, whose items each need a mark."""
    cites_in_prose = any(claim.marks for claim in item.claims if claim.kind == "paragraph")
    return outline.items_in(item.claims) if item.title and not cites_in_prose else [item]
