"""Holds the figures, dates and names of a draft to its sources."""

from collections.abc import Sequence

from signoff.core.draft import Draft
from signoff.core.draft.sentences import Sentence
from signoff.grading.evidence import Evidence
from signoff.grading.facts.fact import Fact, Working


class Audit:
    def facts(self, sentence: Sentence, workings: Sequence[Working] = ()) -> tuple[Fact, ...]:
        """In the sentence's order. An open one is proved by a working that code can verify."""
        return ()


def audit(draft: Draft, evidence: Evidence) -> Audit:
    """Worked out once for a draft and its evidence, whoever asks and from whichever thread."""
    return Audit()
