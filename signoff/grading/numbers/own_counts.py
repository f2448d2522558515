"""Counts of the draft's own items, as in "3 Ship-Now Actions", which no source could state."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

from signoff.core.draft import Claim, Draft
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.vocabulary import words

_ABOUT_THE_DRAFT = words(
    "item point finding takeaway thing highlight competitor rival vendor action step "
    "recommendation issue problem change move shift signal risk theme option"
)
_ABOUT_ITS_SOURCES = words("source citation reference page")
_NOUNS = re.compile(r"(?:[ -][^\W\d_]+){1,4}")
_OUT_OF = re.compile(r" (?:out )?of (?:the |our |these )?(\d+)")
_ENUMERATION = re.compile(r"[^.:(—–]{0,40}[:(—–]((?:[^.;:()]|\.\d|\([^()]{0,80}\)){1,400})")


class OwnCounts:
    def __init__(self, draft: Draft) -> None:
        self._visible = draft.visible
        self._place = {id(block): index for index, block in enumerate(draft.visible)}
        # From a word for some things to how many of them the draft lists.
        self._named: defaultdict[str, set[int]] = defaultdict(set)
        self._under: dict[int, set[int]] = {}
        subsections = Counter(b.headings[:-1] for b in draft.visible if b.kind == "heading")
        paths = {block.line: block.headings for block in draft.visible if block.kind == "heading"}
        for section in draft.sections:
            sizes = _sizes(section.claims) | {subsections[paths.get(section.line, ())]}
            self._under[section.line] = sizes
            columns = next((claim.columns[0] for claim in section.claims if claim.columns), "")
            for word in _stems(f"{section.title} {columns}"):
                self._named[word] |= sizes
        self._any = set().union(*self._under.values()) | _sizes(draft.claims)
        self._sources = {len(draft.citations), len({c.address for c in draft.citations})}

    def includes(self, figure: Figure, block: Claim, text: str) -> bool:
        if figure.kinds or figure.period or figure.hedge or figure.value % 1 or not figure.value:
            return False
        count, end = int(figure.value), figure.end
        if (whole := _OUT_OF.match(text, end)) and count <= int(whole[1]) and not block.marks:
            count, end = int(whole[1]), whole.end()
        nouns = _stems(found[0]) if (found := _NOUNS.match(text, end)) else set()
        if count in self._introduced_by(block) or count == _enumerated(text, end):
            return True
        if nouns & _ABOUT_ITS_SOURCES and count in self._sources:
            return True
        # With a mark, "3 changes" is about the page, unless a heading here lists just those.
        if nouns & _ABOUT_THE_DRAFT and count in self._any and not block.marks:
            return True
        return any(count in self._named.get(noun, ()) for noun in nouns)

    def _introduced_by(self, block: Claim) -> set[int]:
        if block.kind == "heading":
            return self._under.get(block.line, set())
        if block.marks and not block.text.endswith(":"):
            return set()
        rest = (self._visible[i] for i in range(self._place[id(block)] + 1, len(self._visible)))
        listed = takewhile(lambda b: b.depth > block.depth or b.kind in ("header", "row"), rest)
        return _sizes(listed) if block.kind != "row" else set()


def _sizes(claims: Iterable[Claim]) -> set[int]:
    counts = Counter((claim.kind, claim.depth) for claim in claims if claim.kind != "header")
    return set(counts.values())


def _enumerated(text: str, start: int) -> int:
    """The 3 in "3 plans: Free, Team and Business"."""
    if not (listed := _ENUMERATION.match(text, start)):
        return 0
    parts = re.split(r", (?:and |or )?| and | or ", re.sub(r"\([^()]*\)", "", listed[1]))
    return len(parts) if len(parts) > 1 else 0


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d_]{4,}", text.lower())}
