"""Builds a draft's tree, and reads the claims from its nodes as they are made."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from signoff.core.draft import tree
from signoff.core.draft.blocks import read_blocks
from signoff.core.draft.entries import Entry, as_markdown, has_label, remark_in
from signoff.core.draft.inline import Inline, visible
from signoff.core.draft.notation import MARK, marks_in, urls_in
from signoff.core.draft.numbering import Numbering
from signoff.core.draft.outline import BOLD_LEVEL, Outline, Placed
from signoff.core.draft.parts import Citation, Claim, ClaimKind
from signoff.core.draft.words import BETWEEN_CELLS, Words, plain_text

Spans = tuple[tree.Span, ...]


@dataclass
class _Passage:
    """The nodes that make one claim."""

    placed: Placed
    nodes: list[tree.Node]
    cells: Sequence[Spans] = ()


class Reader:
    """Reads one draft. Entries come first, since they decide what the marks mean."""

    def __init__(self, text: str) -> None:
        self._env: dict[str, Any] = {}
        self.outline = Outline(read_blocks(text, self._env), self._env)
        prose = (placed.block.source for placed in self.outline.all if not placed.entry)
        marks = [mark for source in prose for mark in MARK.finditer(source.replace("\\", ""))]
        typed = [n for mark in marks for n in marks_in(mark) if isinstance(n, int)]
        labels = [p.entry.label for p in self.outline.all if p.entry and p.entry.label is not None]
        self.numbering = Numbering(labels, typed)
        self._bare = () if marks else frozenset(n for n in labels if isinstance(n, int))
        self._unnumbered: defaultdict[int, list[int]] = defaultdict(list)
        self._citations = dict(self._cite_entries())
        self._passages: list[_Passage] = []
        self.tree = self._blocks(self.outline.top)
        self.visible = list(self._claims())

    def _cite_entries(self) -> Iterator[tuple[int, Citation]]:
        """The citation of each entry, by the entry's `id`."""
        # A quote on a line of its own, as a block quote or a nested item, is the last entry's.
        groups: list[tuple[Entry, int, list[Entry]]] = []
        for placed in self.outline.all:
            if not (entry := placed.entry):
                continue
            whole = replace(entry)
            if groups and not entry.address and entry.label is None:
                last, _, members = groups[-1]
                if last.quote is None:
                    last.quote, entry.title = entry.quote, ""
                    members.append(entry)
                    continue
                whole.label, whole.address = last.label, last.address
            groups.append((whole, placed.lists_before, [entry]))
        for whole, in_list, members in groups:
            citation = self._cite(whole, in_list)
            yield from ((id(member), citation) for member in members)

    def _cite(self, entry: Entry, in_list: int) -> Citation:
        n, numbered = self.numbering.number(entry.label), isinstance(entry.label, int)
        if entry.label is None:
            self._unnumbered[in_list].append(n)
        for url in entry.urls if len(entry.urls) > 1 or not entry.address else [entry.address]:
            self.numbering.note(url, entry.line)
        citation = Citation(n, entry.address, entry.quote, entry.title, entry.line, numbered)
        return self.numbering.add(citation)

    def _blocks(self, inside: list[Placed]) -> tuple[tree.Block, ...]:
        return tuple(map(self._block, inside))

    def _block(self, placed: Placed) -> tree.Block:
        block, inside = placed.block, placed.children
        match block.kind:
            case "rule":
                return tree.Rule()
            case "quote":
                return tree.Quote(self._blocks(inside))
            case "list":
                return tree.List(tuple(map(self._item, inside)))
            case "table":
                return tree.Table(tuple(map(self._row, inside)), block.chart)
            case "code":
                for url, _ in urls_in(block.source):
                    self.numbering.note(url, block.line)
                code = tree.CodeBlock(
                    visible(block.source).rstrip("\n"), block.language, block.line
                )
                self._passages.append(_Passage(placed, [code]))
                return code
        if placed.entry:
            (spans,) = self._entry(placed, placed.entry, [block.source])
            return tree.SourceEntry(self._citations[id(placed.entry)], spans, block.line)
        spans = self._read(block.source, block.line)
        self._add_prose(placed, spans)
        if 0 < block.level < BOLD_LEVEL:
            return tree.Heading(block.level, spans, block.line)
        return tree.Paragraph(spans, block.line)

    def _item(self, placed: Placed) -> tree.Item:
        number, opener = placed.block.number, next(iter(placed.children), None)
        # A number that the draft is too short to count up to, as in "7500. Customers", is a fact.
        if number and number > max(len(self.outline.all), 20) and not (opener and opener.entry):
            block = replace(placed.block, kind="item", source=f"{number}.")
            self._passages.append(_Passage(replace(placed, block=block), [tree.Text(block.source)]))
            if opener:
                opener.block.continues = opener.block.kind == "item"
        return tree.Item(number, self._blocks(placed.children))

    def _row(self, placed: Placed) -> tree.Row:
        block = placed.block
        if placed.entry:
            cells = self._entry(placed, placed.entry, block.cells)
        else:
            cells = [self._read(cell, block.line) for cell in block.cells]
            self._passages.append(_Passage(placed, [], cells))
        shown = cells[: len(block.aligns)]
        for surplus in cells[len(shown) :]:
            shown[-1] += (tree.Text(BETWEEN_CELLS), *surplus)
        return tree.Row(tuple(map(tree.Cell, shown, block.aligns)), block.line)

    def _read(self, source: str, line: int) -> Spans:
        return Inline(self._env, self.numbering, line, self._bare).read(source)

    def _entry(self, placed: Placed, entry: Entry, sources: list[str]) -> list[Spans]:
        """Its links are noted already, and cite nothing."""
        line, citation = placed.block.line, self._citations[id(entry)]
        inline = Inline(
            self._env, self.numbering, line, max_marks=has_label(sources[0]), cites=False
        )
        cells = [inline.read(as_markdown(source)) for source in sources]
        label_is_mark = has_label(sources[0]) and not inline.max_marks
        shown = " ".join(map(plain_text, cells))
        listed = label_is_mark or placed.block.number == entry.label
        if remark := remark_in(shown, replace(entry, label=None) if listed else entry):
            block = replace(placed.block, kind="paragraph", source=remark, depth=0, quoted=False)
            mark = tree.Mark((citation.n,) * citation.numbered, "")
            self._passages.append(_Passage(replace(placed, block=block), [tree.Text(remark), mark]))
        return cells

    def _add_prose(self, placed: Placed, spans: Spans) -> None:
        """The paragraphs of one list item are one claim."""
        last = self._passages[-1] if self._passages and placed.block.continues else None
        opens_item = last and last.placed.block.kind == "item" and not last.placed.block.quoted
        if last and opens_item and last.placed.headings == placed.headings:
            last.placed.block.source += f"\n\n{placed.block.source}"
            last.nodes += (tree.Break(placed.block.line), *spans)
        else:
            self._passages.append(_Passage(placed, list(spans)))

    def _claims(self) -> Iterator[Claim]:
        columns: tuple[str, ...] = ()
        for passage in self._passages:
            block, words = passage.placed.block, Words().add(passage.nodes)
            cells = tuple(words.add_cell(at, cell) for at, cell in enumerate(passage.cells))
            columns = cells if block.kind == "header" else columns
            marks = [mark.n for mark in words.marks]
            if not marks and len(self._unnumbered) > 1 and block.kind != "heading":
                # Where each section ends in its own list, that list covers the section.
                marks = self._unnumbered.get(passage.placed.lists_before + 1, [])
            if words.text or marks:
                yield Claim(
                    words.text,
                    block.line,
                    cast(ClaimKind, block.kind),
                    passage.placed.headings,
                    tuple(dict.fromkeys(marks)),
                    block.source,
                    block.depth,
                    block.quoted,
                    cells,
                    columns if cells else (),
                    tuple(words.marks),
                    tuple(words.breaks),
                )
