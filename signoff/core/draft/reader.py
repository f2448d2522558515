"""Puts blocks, marks and entries together."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from signoff.core.draft.blocks import Block, read_blocks
from signoff.core.draft.entries import Entry, split_entries
from signoff.core.draft.inline import MARK, Inline, read_inline, urls_in
from signoff.core.draft.parts import Citation, Claim, Link, Section
from signoff.core.draft.titles import names_sources

# "**Sources**" on a line of its own ranks below every real heading.
_BOLD_LEVEL = 7


@dataclass
class _Placed:
    block: Block
    headings: tuple[str, ...]
    # How many source lists had begun before it.
    lists_before: int


class Reader:
    """Reads one draft. Entries come first, since they decide what the marks mean."""

    def __init__(self, text: str) -> None:
        self.citations: list[Citation] = []
        self.links: list[Link] = []
        self._env: dict[str, Any] = {}
        self._outline: list[Section] = []
        self._placed: list[_Placed] = []
        self._entries: list[tuple[Entry, int]] = []
        self._sort(list(read_blocks(text, self._env)))

        shown = [e.label for e, _ in self._entries if isinstance(e.label, int)]
        marks = [mark for placed in self._placed for mark in MARK.findall(placed.block.source)]
        self._bare = () if marks else frozenset(shown)
        # A number that is allotted must not answer to a mark that has no entry.
        used = [n for p in self._placed if marks for n in self._marks_in(p.block)]
        self._free = count(max(shown + used, default=0) + 1)
        self._named: defaultdict[str, int] = defaultdict(lambda: next(self._free))
        self._by_address: defaultdict[str, list[int]] = defaultdict(list)
        self._unnumbered: defaultdict[int, list[int]] = defaultdict(list)
        for entry, in_list in self._entries:
            self._cite(entry, in_list)
        self.visible = list(self._claims())

    def sections(self, claims: list[Claim]) -> list[Section]:
        lines = [claim.line for claim in claims]
        ends: dict[int, int] = {}
        sections = []
        for section in reversed(self._outline):
            end = min((v for k, v in ends.items() if k <= section.level), default=None)
            stop = bisect_left(lines, end) if end else None
            inside = claims[bisect_left(lines, section.line) : stop]
            sections.append(replace(section, claims=tuple(inside)))
            ends[section.level] = section.line
        return sections[::-1]

    def _sort(self, blocks: list[Block]) -> None:
        """Tell entries from prose, and note the headings above each."""
        path: list[Section] = []
        lists = 0
        for block in (part for whole in blocks for part in _with_bold_heading(whole)):
            if block.kind == "heading":
                title = read_inline(block.source, self._env).text
                path = [section for section in path if section.level < block.level]
                inherited = any(section.lists_sources for section in path)
                listing = inherited or names_sources(title)
                lists += listing and not inherited
                path.append(Section(title, block.level, block.line, (), listing))
                self._outline.append(path[-1])
            listing = bool(path) and path[-1].lists_sources
            headings = tuple(section.title for section in path)
            for part in split_entries(block, listing, self._env):
                if isinstance(part, Block):
                    self._place(_Placed(part, headings, lists))
                    continue
                self._enter(part, lists)
                if part.remark:
                    mark = f" [{part.label}]" if isinstance(part.label, int) else ""
                    remark = Block("paragraph", part.line, part.remark + mark)
                    self._place(_Placed(remark, headings, lists))

    def _enter(self, entry: Entry, in_list: int) -> None:
        """A quote on a line of its own, as a block quote or a nested item, is the last entry's."""
        last = self._entries[-1][0] if self._entries else None
        if last and not entry.address and entry.label is None:
            if last.quote is None:
                last.quote = entry.quote
                return
            entry.label, entry.address = last.label, last.address
        self._entries.append((entry, in_list))

    def _place(self, placed: _Placed) -> None:
        last = self._placed[-1] if self._placed else None
        opens_item = last and last.block.kind == "item" and not last.block.quoted
        if last and opens_item and placed.block.continues and last.headings == placed.headings:
            last.block.source += f"\n\n{placed.block.source}"
        else:
            self._placed.append(placed)

    def _marks_in(self, block: Block) -> list[int]:
        written = " ".join(match[0] for match in MARK.finditer(block.source.replace("\\", "")))
        return [n for n in read_inline(written, {}).marks if isinstance(n, int)]

    def _number(self, label: int | str) -> int:
        return label if isinstance(label, int) else self._named[label]

    def _cite(self, entry: Entry, in_list: int) -> None:
        n = next(self._free) if entry.label is None else self._number(entry.label)
        numbered = isinstance(entry.label, int)
        self.citations.append(
            Citation(n, entry.address, entry.quote, entry.title, entry.line, numbered)
        )
        self._by_address[entry.address].append(n)
        if entry.label is None:
            self._unnumbered[in_list].append(n)
        urls = entry.urls if len(entry.urls) > 1 or not entry.address else [entry.address]
        self.links += (Link(url, entry.line) for url in urls)

    def _claims(self) -> Iterator[Claim]:
        columns: tuple[str, ...] = ()
        for placed in self._placed:
            block = placed.block
            parts = self._read(block)
            cells = tuple(part.text for part in parts) if block.cells else ()
            columns = cells if block.kind == "header" else columns
            marks = [n for part in parts for n in self._follow(part, block.line)]
            if not marks and len(self._unnumbered) > 1 and block.kind != "heading":
                # Where each section ends in its own list, that list covers the section.
                marks = self._unnumbered.get(placed.lists_before + 1, [])
            text = " | ".join(part.text for part in parts)
            if text or marks:
                yield Claim(
                    text,
                    block.line,
                    block.kind,
                    placed.headings,
                    tuple(dict.fromkeys(marks)),
                    block.source,
                    block.depth,
                    block.quoted,
                    cells,
                    columns if cells else (),
                )

    def _read(self, block: Block) -> list[Inline]:
        if block.kind == "code":
            urls = [url for url, _ in urls_in(block.source)]
            return [Inline(" ".join(block.source.split()), other_urls=urls)]
        return [read_inline(part, self._env, self._bare) for part in block.cells or [block.source]]

    def _follow(self, seen: Inline, line: int) -> list[int]:
        """The citations that cover this text. A link to a page with no entry becomes one."""
        marks = [self._number(label) for label in seen.marks]
        self.links += (Link(url, line) for url in seen.other_urls)
        for url, label in seen.links:
            self.links.append(Link(url, line))
            if not url.lower().startswith(("http://", "https://", "file:", "tool:")):
                continue
            if url not in self._by_address:
                n = next(self._free)
                self._by_address[url].append(n)
                self.citations.append(Citation(n, url, None, label, line, False, inline=True))
            marks += self._by_address[url]
        return marks


def _with_bold_heading(block: Block) -> Iterator[Block]:
    first, _, rest = block.source.partition("\n")
    if block.kind != "paragraph" or not names_sources(first):
        yield block
        return
    yield Block("heading", block.line, first, level=_BOLD_LEVEL)
    if rest:
        yield replace(block, line=block.line + 1, source=rest)
