"""Does every sentence have a standing that lets it be sent?"""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from signoff.core.draft import Draft, Sentence
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.criterion import Criterion
from signoff.grading.sentences.standings import Ruled


class Support(Criterion):
    """Every sentence, heading and table cell is backed by the sources, or states no fact.

    The judge quotes evidence for each fact, and code finds the quotes. A summary or headline needs
    no mark if it follows from cited sentences.
    """

    check: Literal["support"] = "support"
    exempt: outline.Names = Field((), description="Sections that the judge is not asked about.")

    needs_judge: ClassVar[bool] = True
    # False for a run that read nothing.
    needs_citations: ClassVar[bool] = True

    def describe(self) -> str:
        outside = f" outside {outline.listed(self.exempt)}" if self.exempt else ""
        return (
            f"Every fact in a sentence, heading or table cell{outside} is stated by a source that "
            "its block cites, or follows from cited sentences. Advice needs no source, but a fact "
            "inside it does."
        )

    def sentences(self, draft: Draft) -> list[Sentence]:
        checked = set(outline.outside(draft, self.exempt))
        return [sentence for sentence in draft.sentences if sentence.claim in checked]

    def rule(self, draft: Draft, ruled: Mapping[Sentence, Ruled]) -> Finding:
        own = [ruled[sentence] for sentence in self.sentences(draft)]
        gaps = [each.gap for each in own if each.gap]
        if not own or (self.needs_citations and not any(c.marks for c in draft.visible)):
            gaps.append("No claim is cited. Mark claims with [n] and list them under Sources.")
        unjudged = [each.proof.reason for each in own if each.unjudged]
        if unjudged and not gaps:
            count = plural(len(unjudged), "sentence")
            return self.finding("ungraded", f"{count} went unjudged. {unjudged[0]}")
        backed = sum(each.proof.standing == "backed" for each in own)
        return self.conclude(gaps, f"The sources back {plural(backed, 'sentence')}.")
