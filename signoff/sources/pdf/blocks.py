"""The phrases of every page into a document."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from signoff.core.document import Block, BlockKind, Document
from signoff.sources.grid import table_blocks
from signoff.sources.pdf.columns import flows
from signoff.sources.pdf.margins import running_lines
from signoff.sources.pdf.paragraphs import (
    ITEM,
    Paragraph,
    Spelling,
    is_broken,
    is_unfinished,
    paragraphs,
)
from signoff.sources.pdf.phrases import Phrase, Text, joined, lines_of, with_signs_attached
from signoff.sources.pdf.tables import Table, tables_and_lines

_LONGEST_HEADING = 150
_LEAD_IN_BLOCKS = 3


@dataclass
class Page:
    height: float
    phrases: list[Phrase]
    # Written in other directions, such as a chart's axis label.
    turned: list[list[Phrase]]
    has_comment: bool = False


@dataclass
class _PlacedTable:
    table: Table
    # The page of each row.
    pages: list[int]


_Part = Paragraph | _PlacedTable


def document_of(pages: list[Page]) -> Document:
    phrases = [phrase for page in pages for phrase in page.phrases]
    sizes: Counter[float] = Counter()
    for phrase in phrases:
        sizes[round(phrase.size, 1)] += len(phrase.text)
    body_size = max(sizes, key=sizes.__getitem__, default=0)
    reading = _Reading(Spelling(phrase.text for phrase in _as_drawn(pages)), body_size)
    running = running_lines([page.phrases for page in pages], [page.height for page in pages])
    for number, (page, margins) in enumerate(zip(pages, running, strict=True), 1):
        in_margins = {phrase for line in margins for phrase in line}
        for flow in flows([phrase for phrase in page.phrases if phrase not in in_margins]):
            reading.add_flow(flow, number)
        for flow in (flow for turned in page.turned for flow in flows(turned)):
            reading.asides += reading.parts_of(flow, number)
        for line in map(joined, margins):
            reading.asides.append(Paragraph(line.words, line.size, False, number, furniture=True))
    return Document(blocks=tuple(_blocks(reading.parts + reading.asides, body_size)))


def _as_drawn(pages: list[Page]) -> Iterator[Phrase]:
    for page in pages:
        yield from sorted(page.phrases, key=lambda phrase: phrase.drawn)


class _Reading:
    """Footnotes and running heads wait until the sentence or table that they interrupt is over."""

    def __init__(self, spelling: Spelling, body_size: float) -> None:
        self._spelling = spelling
        self._body_size = body_size
        self.parts: list[_Part] = []
        self.asides: list[_Part] = []

    def parts_of(self, flow: list[Phrase], page: int) -> Iterator[_Part]:
        found = tables_and_lines([with_signs_attached(line) for line in lines_of(flow)])
        for _, run in groupby(found, type):
            parts = list(run)
            yield from (
                _PlacedTable(t, [page] * len(t.rows)) for t in parts if isinstance(t, Table)
            )
            if lines := [part for part in parts if isinstance(part, Phrase)]:
                yield from paragraphs(lines, page, self._spelling)

    def add_flow(self, flow: list[Phrase], page: int) -> None:
        parts = list(self.parts_of(flow, page))
        footnotes: list[_Part] = []
        while len(parts) > 1 and self._is_small(parts[-1]) and not self._is_small(parts[0]):
            footnotes.insert(0, parts.pop())
        if parts and self.parts and self._carry_on(self.parts[-1], parts[0]):
            del parts[0]
        if parts:
            self.parts += self.asides + parts
            self.asides = []
        self.asides += footnotes

    def _is_small(self, part: _Part) -> bool:
        return isinstance(part, Paragraph) and part.size < 0.88 * self._body_size

    def _carry_on(self, last: _Part, part: _Part) -> bool:
        """Add the part to the one before, if it is the rest of it."""
        if isinstance(last, _PlacedTable) and isinstance(part, _PlacedTable):
            return _extend_table(last, part)
        if not (isinstance(last, Paragraph) and isinstance(part, Paragraph)):
            return False
        alike = abs(last.size - part.size) < 0.5 and last.bold == part.bold
        runs_on = part.words.text[0].islower() or (
            last.lines > 1 and not ITEM.match(part.words.text)
        )
        if not (alike and runs_on and is_unfinished(last)):
            return False
        if last.page == part.page:
            self._spelling.join(last.words, part.words)
            return True
        # A block has one page, so only the rest of a broken word moves back.
        if is_broken(last) and not part.words.struck:
            word, _, part.words.text = part.words.text.partition(" ")
            self._spelling.join(last.words, Text(word))
        if part.words.text:
            self.parts.append(part)
        return True


def _extend_table(last: _PlacedTable, rest: _PlacedTable) -> bool:
    """A table that goes on overleaf keeps its headers and its scale."""
    old, new = last.table, rest.table
    if len(old.columns) != len(new.columns) or rest.pages[0] != last.pages[-1] + 1:
        return False
    pairs = zip(old.columns, new.columns, strict=True)
    if any(min(a[1], b[1]) < max(a[0], b[0]) for a, b in pairs):
        return False
    repeated = 0
    for was, now in zip(old.rows, new.rows if new.has_header else (), strict=False):
        if [cell.text for cell in was] != [cell.text for cell in now]:
            break
        repeated += 1
    if new.has_header and not repeated:
        return False
    old.rows += new.rows[repeated:]
    last.pages += rest.pages[repeated:]
    return True


def _blocks(parts: Iterable[_Part], body_size: float) -> Iterator[Block]:
    # Each open heading's size and text.
    outline: list[tuple[float, str]] = []
    lead_in: list[str] = []
    tables = 0
    for part in parts:
        if isinstance(part, _PlacedTable):
            headings = tuple(text for _, text in outline)
            rows = table_blocks(part.table.rows, tables, lead_in, headings=headings)
            for row, page in zip(rows, part.pages, strict=True):
                yield row.model_copy(update={"page": page})
            tables, lead_in = tables + 1, []
            continue
        kind, text = _kind(part, body_size), part.words.text
        if kind == "heading":
            outline = [(size, above) for size, above in outline if size > part.size + 0.3]
        yield Block(
            text=text,
            kind=kind,
            headings=() if part.furniture else tuple(above for _, above in outline),
            furniture=part.furniture,
            struck=part.words.struck,
            page=part.page,
        )
        if kind == "heading":
            outline.append((part.size, text))
        if not part.furniture:
            starts_section = kind == "heading" and part.size > 1.15 * body_size
            lead_in = [text, *([] if starts_section else lead_in)][:_LEAD_IN_BLOCKS]


def _kind(paragraph: Paragraph, body_size: float) -> BlockKind:
    text = paragraph.words.text
    short = len(text) <= _LONGEST_HEADING and sum(map(str.isalpha, text)) > len(text) / 3
    large = paragraph.size > 1.15 * body_size
    stands_out = large or (paragraph.bold and paragraph.size > 0.95 * body_size)
    if short and stands_out and not paragraph.furniture and not text.endswith((".", ",")):
        return "heading"
    return "item" if ITEM.match(text) else "text"
