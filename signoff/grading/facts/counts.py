"""Counts that no source states, but that code can make: of the report's own items, or a list's."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import dropwhile, takewhile

from signoff.core.draft import Claim, Draft
from signoff.grading.facts.fact import Proof
from signoff.grading.facts.source import Source
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.value import Ruling
from signoff.grading.facts.words import LIST_GAP, stem, stems

_DEFINITE = re.compile(r"\b(?:all|the|these|those|alle|die|les|los|las) \Z", re.I)
_ENUMERATION = re.compile(r"[^.:(—–]{0,40}[:(—–]((?:[^.;:()]|\.\d|\([^()]{0,80}\)){1,400})")
_ABOUT_THE_REPORT = stems(
    "item point finding takeaway thing caveat action step recommendation issue problem change "
    "move shift signal risk theme option source page reason question lesson"
)


def count(mention: Mention, draft: Draft, sources: Sequence[Source]) -> Ruling | None:
    figure, statement = mention.figure, mention.statement
    if figure.kinds or figure.hedge or figure.value % 1 or not 1 < figure.value < 100:
        return None
    claim, noun = statement.sentence.claim, stem(statement.counted(figure))
    if listed := _ENUMERATION.match(statement.text, figure.end):
        parts = LIST_GAP.split(re.sub(r"\([^()]*\)", "", listed[1]))
        words = frozenset().union(*(source.words for source in sources))
        if len(parts) == figure.value and all(stems(part) & words for part in parts):
            return _counted(listed[1].strip(), figure.value)
    sizes = _introduced_by(claim, draft) if noun and statement.sentence.column is None else set()
    for section in draft.sections:
        titled = stems(
            f"{section.title} {' '.join(c.columns[0] for c in section.claims if c.columns)}"
        )
        # "All three vendors" are those that the report lists or cites.
        refers_back = _DEFINITE.search(mention.before) or noun in _ABOUT_THE_REPORT
        if noun in titled or (refers_back and not claim.marks) or _DEFINITE.search(mention.before):
            sizes |= _sizes(section.claims) | {len({c.address for c in draft.citations})}
            sizes |= {len(c.columns) - 1 for c in section.claims if c.columns}
    return _counted(statement.sentence.text, figure.value) if figure.value in sizes else None


def _introduced_by(claim: Claim, draft: Draft) -> set[int]:
    rest = list(dropwhile(lambda block: block is not claim, draft.visible))[1:]
    if claim.kind == "heading":
        under = list(takewhile(lambda b: b.headings[: len(claim.headings)] == claim.headings, rest))
        return _sizes(under)
    if claim.marks and not claim.text.endswith(":"):
        return set()
    return _sizes(takewhile(lambda b: b.depth > claim.depth or bool(b.cells), rest))


def _sizes(claims: Iterable[Claim]) -> set[int]:
    return set(Counter((c.kind, c.depth) for c in claims if c.kind != "header").values())


def _counted(text: str, number: float) -> Ruling:
    proof = Proof("report", text, (0, len(text)))
    return Ruling("proved", proofs=(proof,), working=f"{number:g} counted in the report")
