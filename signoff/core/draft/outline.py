"""Tells a draft's source entries from its prose, and notes the headings above each block."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from signoff.core.draft.blocks import RawBlock
from signoff.core.draft.entries import Entry, split_entries
from signoff.core.draft.inline import Inline
from signoff.core.draft.numbering import Numbering
from signoff.core.draft.parts import Claim, Section
from signoff.core.draft.titles import names_sources
from signoff.core.draft.words import plain_text

# "**Sources**" on a line of its own ranks below every real heading.
BOLD_LEVEL = 7


@dataclass
class Placed:
    block: RawBlock
    headings: tuple[str, ...]
    # How many source lists had begun before it.
    lists_before: int
    entry: Entry | None
    children: list["Placed"]


class Outline:
    def __init__(self, blocks: list[RawBlock], env: dict[str, Any]) -> None:
        # Every block, in order, wherever it is nested.
        self.all: list[Placed] = []
        self._env = env
        self._sections: list[Section] = []
        self._path: list[Section] = []
        self._lists = 0
        self.top = list(self._place(blocks))

    def sections(self, claims: list[Claim]) -> list[Section]:
        lines = [claim.line for claim in claims]
        ends: dict[int, int] = {}
        sections = []
        for section in reversed(self._sections):
            end = min((v for k, v in ends.items() if k <= section.level), default=None)
            stop = bisect_left(lines, end) if end else None
            inside = claims[bisect_left(lines, section.line) : stop]
            sections.append(replace(section, claims=tuple(inside)))
            ends[section.level] = section.line
        return sections[::-1]

    def _place(self, blocks: list[RawBlock]) -> Iterator[Placed]:
        for block in (part for whole in blocks for part in _with_bold_heading(whole)):
            if block.kind == "heading":
                self._open_section(block)
            listing = bool(self._path) and self._path[-1].lists_sources
            headings = tuple(section.title for section in self._path)
            for part, entry in split_entries(block, listing, self._env):
                self.all.append(placed := Placed(part, headings, self._lists, entry, []))
                placed.children += self._place(part.children)
                yield placed

    def _open_section(self, heading: RawBlock) -> None:
        title = plain_text(Inline(self._env, Numbering(), heading.line).read(heading.source))
        self._path = [section for section in self._path if section.level < heading.level]
        inherited = any(section.lists_sources for section in self._path)
        listing = inherited or names_sources(title)
        self._lists += listing and not inherited
        self._path.append(Section(title, heading.level, heading.line, (), listing))
        self._sections.append(self._path[-1])


def _with_bold_heading(block: RawBlock) -> Iterator[RawBlock]:
    first, _, rest = block.source.partition("\n")
    if block.kind != "paragraph" or not names_sources(first):
        yield block
        return
    yield RawBlock("heading", block.line, first, level=BOLD_LEVEL)
    if rest:
        yield replace(block, line=block.line + 1, source=rest)
