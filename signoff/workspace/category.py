"""Kinds of work within one deployment."""

import re
from collections.abc import Mapping
from io import StringIO

from pydantic import Field
from ruamel.yaml import YAML

from signoff.core.spec import Spec, Words
from signoff.evals.spec import Value
from signoff.grading.rubric import AnyCriterion, Rubric

# Scripts that put no space between words, so that a word may start anywhere.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"


class Category(Spec):
    """One kind of work, with its own criteria, tags and value."""

    match: tuple[Words, ...] = Field(
        (),
        max_length=200,
        description="Words or phrases that route a run here, sought in its task and in what is "
        "new in its sources. The most matches win; with none, the first category does.",
    )
    criteria: tuple[AnyCriterion, ...] = Field((), description="Added to the rubric's own.")
    tags: tuple[Words, ...] = Field((), description="Labels in the scorecard and in exports.")
    value: Value | None = Field(None, description="Default: the deployment's.")

    def matches_in(self, text: str) -> list[str]:
        """Whole words only, whatever their case."""
        text = _folded(text)
        return [
            phrase
            for phrase in self.match
            if _folded(phrase) in text
            and re.search(rf"(?<!{_LETTER}){re.escape(_folded(phrase))}(?!{_LETTER})", text)
        ]

    def clash(self, rubric: Rubric) -> str | None:
        """An id that would be used twice if these criteria joined that rubric."""
        taken = {criterion.id for criterion in rubric.all_criteria}
        for criterion in self.criteria:
            if criterion.id in taken:
                return criterion.id
            taken.add(criterion.id)
        return None

    def rubric_text(self, rubric: Rubric) -> str:
        """That rubric with these criteria, as YAML that stands on its own in the ledger."""
        whole = rubric.extended(self.criteria)
        keys = whole.model_dump(mode="json", by_alias=True, exclude_unset=True, exclude_none=True)
        if rubric.pass_score and rubric.max_score:
            # More points on offer must not make passing easier.
            keys["pass_score"] = round(rubric.pass_score / rubric.max_score * whole.max_score, 6)
        if not rubric.all_criteria:
            # A first criterion must not end the fact checks that stand in for a rubric.
            keys["verify"] = True
        YAML().dump(keys, text := StringIO())
        return text.getvalue()


def choose(categories: Mapping[str, Category], *texts: str) -> tuple[str, list[str]]:
    """The category with the most matches, and those matches. Among equals, the first listed."""
    found = {
        name: [phrase for text in texts for phrase in category.matches_in(text)]
        for name, category in categories.items()
    }
    return max(found.items(), key=lambda item: len(item[1]))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
