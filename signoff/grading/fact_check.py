"""What the checks of figures and of names share."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pydantic import Field

from signoff.core.draft import Draft
from signoff.core.draft.sentences import Sentence
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.criterion import Check
from signoff.grading.evidence import Evidence
from signoff.grading.facts.fact import Kind, Working
from signoff.grading.outline import Names, listed, outside


class FactCheck(Check):
    """Fails on each fact of its kinds that is not proved, by code alone or by a judge's working."""

    exempt: Names = Field((), description="Sections that are not checked.")

    kinds: ClassVar[tuple[Kind, ...]]

    @property
    def where(self) -> str:
        return f" outside {listed(self.exempt)}" if self.exempt else ""

    def sentences(self, draft: Draft) -> list[Sentence]:
        checked = set(outside(draft, self.exempt))
        return [sentence for sentence in draft.sentences if sentence.claim in checked]

    def run(
        self,
        draft: Draft,
        evidence: Evidence,
        workings: Mapping[Sentence, Sequence[Working]] | None = None,
    ) -> Finding:
        from signoff.grading.facts.audit import audit

        found = audit(draft, evidence)
        facts = [
            fact
            for sentence in self.sentences(draft)
            for fact in found.facts(sentence, (workings or {}).get(sentence, ()))
            if fact.kind in self.kinds
        ]
        counts = (plural(sum(fact.kind == kind for fact in facts), kind) for kind in self.kinds)
        return self.conclude([f.gap for f in facts if f.gap], f"{' and '.join(counts)} proved.")
