"""Readers are not told the same thing twice."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Literal

from pydantic import Field, PositiveInt

from signoff.core.draft import Draft
from signoff.core.verdict import Finding
from signoff.grading import outline
from signoff.grading.evidence import Evidence

_FILLER = re.compile(
    r"a|an|the|and|or|of|to|in|on|at|by|for|from|with|as|is|are|was|were|be|been|ha[sd]|have|its?"
    r"|their|this|that|now|also|just|per|each|every|new|week|recently|which|will|s|still|up"
)
# One spelling for the verbs and nouns that reports most often swap.
_SAME = {
    word: row.split()[0]
    for row in (
        "rais increas hik lift ros ris",
        "cut lower reduc drop slash fell",
        "launch releas introduc ship unveil add debut announc roll",
        "acquir buy bought purchas",
        "plan tier",
        "pric cost charg",
        "seat user",
        "month monthly mo",
        "not no never t",
    )
    for word in row.split()
}
# An item that gains one of these says something new, however like the old one it looks.
_TURNS = {"not", "rais", "cut", "cancel", "revers", "withdrew", "clos", "complet", "delay", "remov"}
_CANDIDATES = 5
# A word that is in more items than this does little to find the one that is repeated.
_MOST_PER_WORD = 100


@dataclass(frozen=True)
class _Gist:
    item: outline.Item
    words: frozenset[str]
    # Figures and names.
    facts: frozenset[str]


class NoRepeats(outline.ItemCheck):
    """No item repeats one from an earlier delivered report, even reworded. An item with a new
    figure or name is a new development."""

    check: Literal["no_repeats"] = "no_repeats"
    reports: PositiveInt | None = Field(
        None, description="How many of the latest reports to look in. Default: all that are loaded."
    )
    similarity: float = Field(
        0.7, gt=0, le=1, description="The share of an item's words that an earlier item must have."
    )

    def describe(self) -> str:
        return f"No item{self.where} repeats an earlier report, unless it adds a new development."

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        earlier = [
            _gist(item)
            for report in map(Draft.parse, evidence.earlier_reports[: self.reports])
            for item in _every_way_to_read(report)
        ]
        holding: defaultdict[str, list[int]] = defaultdict(list)
        for index, old in enumerate(earlier):
            for word in old.words:
                holding[word].append(index)
        gaps = []
        for new in map(_gist, self.items(draft)[0]):
            shared = Counter(
                index for word in new.words for index in holding[word][:_MOST_PER_WORD]
            )
            alike = (earlier[index] for index, _ in shared.most_common(_CANDIDATES))
            if said := next((old.item for old in alike if self._repeats(new, old)), None):
                gaps.append(
                    f'{new.item.place} repeats an earlier report: "{said.text[:200]}". '
                    "Remove it, or say what is new."
                )
        passed = "Nothing is repeated." if earlier else "There is no earlier report to repeat."
        return self.conclude(gaps, passed)

    def _repeats(self, new: _Gist, old: _Gist) -> bool:
        added = new.words - old.words
        if len(new.words) < 3 or added & (new.facts | _TURNS):
            return False
        # One word put in another's place in a short item, as "SSO" for "search", is other news.
        swapped = added and old.words - new.words and len(new.words) < 6
        return not swapped and 1 - len(added) / len(new.words) >= self.similarity


def _every_way_to_read(report: Draft) -> list[outline.Item]:
    singly = [outline.Item(claim.line, (claim,)) for claim in report.claims]
    return singly + [item for item in outline.all_items(report) if item.title or item.claims[1:]]


def _gist(item: outline.Item) -> _Gist:
    from signoff.grading.facts.reader import figures_in

    figures = figures_in(item.text)
    facts = {f"{figure.value:g}" for figure in figures}
    facts |= set(re.findall(r"(?<![\d$€£.,])\b\d+\.\d+\b(?! ?(?:%|[mb]illion|percent))", item.text))
    written = re.findall(r"[^\W\d_]\w*", re.sub(r"\d\w*|\b(?:[mb]illion|percent)\b", "", item.text))
    words = [word for word in written if not _FILLER.fullmatch(word.lower())]
    # The first word is capitalised anyway, but in a briefing it is most often who did it.
    names = {_stem(word) for word in words if not word.islower()} - set(_SAME.values())
    return _Gist(item, frozenset(map(_stem, words)) | facts, frozenset(facts | names))


def _stem(word: str) -> str:
    stem = re.sub(r"(?<=\w\w\w)(?:ing|ed|es|s|e)$", "", word.casefold())
    stem = re.sub(r"([pt])\1$", r"\1", stem)
    return _SAME.get(stem, stem)
