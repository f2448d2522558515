"""What the structural checks share: sections, their items, and how to point at one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from textwrap import shorten
from typing import Annotated

from pydantic import BeforeValidator, Field

from signoff.core.draft import Claim, Draft, Section
from signoff.core.spec import Words, one_or_many
from signoff.grading.criterion import Check

Names = Annotated[tuple[Words, ...], BeforeValidator(one_or_many)]

_THINGS = (
    r"data|news|changes?|updates?|items?|signals?|shifts?|moves?|risks?|flags?|findings?|issues?"
    r"|developments?|actions?|information|evidence|activity"
)
_NOTHING = re.compile(
    rf"\b(?:no (?:[\w-]+ ){{0,3}}(?:{_THINGS})|(?:a )?quiet (?:week|day|month|period)|n/a|none"
    r"|nothing(?: (?:else|more|further|new|notable|significant|material|changed|to report))*"
    rf"|(?:only|just|fewer than) (?:\d|one|two|three|four) (?:[\w-]+ ){{0,2}}(?:{_THINGS}))"
    # "No data residency" and "None of the rivals" are findings.
    r"(?= ?[^\w\s]|$| (?:this|for|from|in|on|to|as|so|since|because|due|owing|beyond|is|are|was"
    r"|were|ha[sdv]e?|met|could|available|found|\w+ed)\b)",
    re.I,
)
_GOES_ON = re.compile(r"[$€£%]|\b(?:but|however|except|although|while)\b", re.I)
_FILLER = re.compile(
    r"\b(?:this|the|for|last) (?:week|month|period)\b|\b(?:report|available)\b", re.I
)
_BECAUSE = re.compile(r"[:;,.(—–]|\s-\s|\b(?:because|since|as|due|owing|so|from|in|on)\b", re.I)
_NOTE_OPENS_WITHIN = 40


@dataclass(frozen=True)
class Item:
    """A list item with all that is nested in it, a table row, a subsection or a paragraph."""

    line: int
    claims: tuple[Claim, ...]
    title: str = ""

    @property
    def text(self) -> str:
        return "\n".join(filter(None, [self.title, *(claim.text for claim in self.claims)]))

    @property
    def place(self) -> str:
        return f'Line {self.line}: "{shorten(self.text[:200], 60, placeholder="...")}"'


class ItemCheck(Check):
    """A check that can be held to some sections."""

    section: Words | None = Field(None, description="The section to check. Default: all of them.")
    sections: Names = Field((), description="Several sections to check.")

    @property
    def titles(self) -> tuple[str, ...]:
        return (self.section, *self.sections) if self.section else self.sections

    @property
    def where(self) -> str:
        return f" in {listed(self.titles)}" if self.titles else ""

    def claims(self, draft: Draft) -> list[Claim]:
        chosen = dict.fromkeys(
            claim for title in self.titles for claim in draft.claims_under(title)
        )
        return list(chosen if self.titles else draft.claims)

    def items(self, draft: Draft) -> tuple[list[Item], list[str]]:
        """The items to check, and a gap for each section that is missing."""
        if not self.titles:
            return all_items(draft), []
        sections, gaps = find_sections(draft, self.titles)
        return [item for section in sections for item in items_of(draft, section)], gaps


def all_items(draft: Draft) -> list[Item]:
    by_heading = groupby(draft.claims, key=lambda claim: claim.headings)
    return [item for _, claims in by_heading for item in items_in(list(claims))]


def outside(draft: Draft, titles: Iterable[str]) -> list[Claim]:
    """All that a reader sees, headings too, except in these sections."""
    skipped = {section.title for title in titles for section in draft.sections_titled(title)}
    return [block for block in draft.visible if skipped.isdisjoint(block.headings)]


def items_of(draft: Draft, section: Section) -> list[Item]:
    """Its subsections; else its list items and rows; else its paragraphs. A note is no item."""
    own = [claim for claim in section.claims if claim.headings[-1] == section.title]
    if len(own) < len(section.claims) and not any(c.depth or c.cells for c in own):
        last = section.claims[-1].line
        inner = [s for s in draft.sections if section.line < s.line <= last and not s.lists_sources]
        level = min((s.level for s in inner), default=0)
        if found := [
            Item(s.line, s.claims, s.title) for s in inner if s.level == level and s.claims
        ]:
            return found
    return items_in(section.claims)


def items_in(claims: Sequence[Claim]) -> list[Item]:
    groups: list[list[Claim]] = []
    for claim in (line for block in claims for line in _as_lines(block)):
        nested = claim.depth > 1 or (claim.depth == 1 and claim.kind != "item")
        if nested and groups:
            groups[-1].append(claim)
        else:
            groups.append([claim])
    groups = [group for group in groups if group[0].text.strip() or len(group) > 1]
    groups = [group for group in groups if len(group) > 1 or not says_nothing_found(group[0])]
    in_lists = [group for group in groups if group[0].depth or group[0].cells]
    return [Item(group[0].line, tuple(group)) for group in in_lists or groups]


def _as_lines(claim: Claim) -> list[Claim]:
    """Lines of `A | B | C` or `• A` are a list to their reader, though not to Markdown."""
    lines = claim.source.split("\n")
    if claim.kind != "paragraph" or not all("|" in line or line[:1] == "•" for line in lines):
        return [claim]
    return [
        replace(part, line=claim.line + offset, headings=claim.headings, depth=1, kind="item")
        for offset, line in enumerate(lines)
        for part in Draft.parse(line).claims
    ]


def says_nothing_found(claim: Claim) -> bool:
    """A note such as "No data this week". With a citation, it is a finding like any other."""
    found = _NOTHING.search(claim.text, 0, 200)
    within = _NOTE_OPENS_WITHIN if not claim.depth else 0
    is_finding = (claim.marks and claim.depth) or _GOES_ON.search(claim.text)
    return bool(found and found.start() <= within and not is_finding)


def explains_shortfall(claim: Claim) -> bool:
    """Whether it says that little or nothing was found, and why."""
    if not (_NOTHING.match if claim.depth else _NOTHING.search)(claim.text):
        return False
    rest = _FILLER.sub("", _NOTHING.sub("", claim.text, count=1)).strip(" .")
    return len(re.findall(r"\w+", rest)) >= 3 and bool(_BECAUSE.search(rest))


def find_sections(draft: Draft, titles: Iterable[str]) -> tuple[list[Section], list[str]]:
    """The sections with these titles, and a gap for each title that the draft lacks."""
    found = {title: draft.sections_titled(title) for title in titles}
    gaps = [missing_section(title) for title, sections in found.items() if not sections]
    return [section for sections in found.values() for section in sections], gaps


def missing_section(title: str) -> str:
    return f'There is no section "{title}". Add it under the heading "## {title}".'


def listed(names: Iterable[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)
