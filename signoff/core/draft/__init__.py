"""A Markdown draft, parsed once: the tree that editions show, and the claims read from it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from signoff.core.draft.parts import Citation, Claim, LineBreak, Link, PlacedMark, Section
from signoff.core.draft.reader import Reader
from signoff.core.draft.sentences import Sentence, sentences_in
from signoff.core.draft.titles import title_key, title_words
from signoff.core.draft.tree import Block
from signoff.core.text import clean

__all__ = [
    "Citation",
    "Claim",
    "Draft",
    "LineBreak",
    "Link",
    "PlacedMark",
    "Section",
    "Sentence",
    "title_key",
]


@dataclass(frozen=True)
class Draft:
    text: str
    # All that a reader sees outside the source entries: claims, headings and table headers.
    visible: tuple[Claim, ...]
    # Paragraphs, list items, table rows and code blocks, wherever they stand.
    claims: tuple[Claim, ...]
    sections: tuple[Section, ...]
    # Entries, in order and with any repeated numbers, and then links that have no entry.
    citations: tuple[Citation, ...]
    links: tuple[Link, ...]
    # What every edition renders. All of the above was read from it.
    tree: tuple[Block, ...]

    @classmethod
    def parse(cls, text: str) -> "Draft":
        reader = Reader(clean(text).removeprefix("\ufeff"))
        claims = [claim for claim in reader.visible if claim.kind not in ("heading", "header")]
        return cls(
            text,
            tuple(reader.visible),
            tuple(claims),
            tuple(reader.outline.sections(claims)),
            tuple(reader.numbering.citations),
            tuple(sorted(dict.fromkeys(reader.numbering.links), key=lambda link: link.line)),
            reader.tree,
        )

    @cached_property
    def sentences(self) -> tuple[Sentence, ...]:
        """Each sentence, heading and table cell of `visible`, in order."""
        return tuple(sentences_in(self.visible))

    @property
    def headings(self) -> tuple[str, ...]:
        return tuple(section.title for section in self.sections)

    def sections_titled(self, title: str) -> list[Section]:
        """Whatever their numbering, case, emoji or trailing count; exact titles if it has any."""
        words, key = title_words(title), title_key(title)
        exact = [s for s in self.sections if title_words(s.title) == words]
        return exact or [s for s in self.sections if title_key(s.title) == key]

    def section(self, title: str) -> Section | None:
        return next(iter(self.sections_titled(title)), None)

    def claims_under(self, heading: str) -> list[Claim]:
        found = (claim for section in self.sections_titled(heading) for claim in section.claims)
        return list(dict.fromkeys(found))

    def cited_by(self, claim: Claim) -> list[Citation]:
        return [citation for n in claim.marks for citation in self._by_number.get(n, ())]

    @cached_property
    def _by_number(self) -> dict[int, list[Citation]]:
        by_number = defaultdict(list)
        for citation in self.citations:
            by_number[citation.n].append(citation)
        return by_number
