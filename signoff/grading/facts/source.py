"""The figures and dates that one source states, each with what it says them of."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, islice
from typing import Literal, NamedTuple
from unicodedata import normalize

from signoff.core.document import Block, Cell, Span
from signoff.core.snapshot import Snapshot
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import Date, read_dates
from signoff.grading.facts.fact import Proof
from signoff.grading.facts.figure import Figure, Reading, written
from signoff.grading.facts.numerals import may_be_continental
from signoff.grading.facts.reader import currencies_in, read_figures, under_header
from signoff.grading.facts.words import capitalised, clauses, fold, is_english, stems, terms

# A line this short is a label or a price rather than prose, and belongs to its heading.
_SHORT_LINE = 80
# In characters: how far from a value its words can stand, in a line that never ends.
_REACH = 300
_MOST_PEERS = 40
_IDIOM = re.compile(rf"\b(?:{known.any_of(known.IDIOMS)})\b")
_MOVES = stems(" ".join(known.DIRECTIONS))
_SENTENCE_END = re.compile(r"(?<=\S)(?<!\b[A-Z])[.!?] (?=[A-Z\"“])|[。]")
_ASIDE = re.compile(r"\((?!\D*\d{4})[^()]*\)")


class Label(NamedTuple):
    """What a value is said of, in one respect: its row or subject, or its column or period."""

    words: frozenset[str] = frozenset()
    # Those that say more than the rest: names, or a row's own header without its section's.
    names: frozenset[str] = frozenset()


@dataclass(eq=False)
class Entry:
    """One figure in a source."""

    source: "Source"
    figure: Figure
    # Its block's place in the document, and its own in the block.
    line: int
    span: Span
    cell: Cell | None = None

    @property
    def block(self) -> Block:
        return self.source.blocks[self.line]

    @property
    def struck(self) -> bool:
        return _overlaps(self.span, self.block.struck)

    @property
    def layout(self) -> Literal["cell", "card", "profile", "prose"]:
        if self.cell:
            return "cell"
        return "card" if self.block.card else "profile" if self.source.columns else "prose"

    @cached_property
    def headers(self) -> tuple[str, ...]:
        if self.cell:
            return (*self.cell.row_headers, *self.cell.column_headers)
        return (self.block.card,) if self.block.card else ()

    @property
    def proof(self) -> Proof:
        return Proof(self.source.address, self.block.text, self.span, self.headers)

    @property
    def shown(self) -> str:
        """The value and its subject, for a gap."""
        figure = self.figure
        value = " ".join(
            filter(None, [figure.hedge if figure.hedge == "up to" else "", figure.text])
        )
        value = f"-{value}" if figure.negative else value
        if self.cell and self.cell.scale > 1 and figure.scale == self.cell.scale:
            value += f" × {self.cell.scale:,} = {written(figure.value)}"
        if self.headers:
            return f"{value} for {', '.join(self.headers)}"
        start, end = self.sentence
        start, end = max(start, self.span[0] - 100), min(end, self.span[1] + 100)
        return f"“{self.block.text[start:end].strip()}”"

    @cached_property
    def sentence(self) -> Span:
        return self.cell.span if self.cell else sentence_around(self.block.text, self.span)

    @cached_property
    def words(self) -> frozenset[str]:
        """All that stands with it."""
        return stems(" ".join([self.block.text_of(self.sentence), *self.headers, self._caption]))

    @property
    def _caption(self) -> str:
        """A count that stands alone, as "9,250+" does, is named by the line under it."""
        alone = not (self.cell or self.figure.kinds or any(map(str.isalpha, self.block.text)))
        under = self.source.blocks[self.line + 1 : self.line + 2] if alone else []
        return "".join(block.text for block in under if len(block.text) < _SHORT_LINE)

    @cached_property
    def labels(self) -> tuple[Label, Label]:
        if self.cell:
            rows = self.cell.row_headers
            row = Label(_header(rows).words, _header(rows[-1:]).words)
            return row, _header(self.cell.column_headers)
        if self.layout == "profile":
            return _header(self.source.columns_in(self.block.text)), Label()
        clause, period = self._clause()
        clause += self._caption.lower()
        short = len(self.block.text) < _SHORT_LINE
        above = self.block.card or " ".join(self.block.headings[-1:] if short else ())
        names = stems(self.block.card) or capitalised(clause) | capitalised(above)
        return Label(stems(f"{clause} {above}") - _MOVES, names), Label(period, period)

    @cached_property
    def tags(self) -> frozenset[str]:
        """About the words of its labels, and far quicker to come by."""
        if self.cell:
            return self.labels[0].words | self.labels[1].words
        return terms(
            " ".join(
                [
                    self.block.text_of(self.sentence),
                    *self.block.headings[-1:],
                    *self.headers,
                    self._caption,
                ]
            )
        )

    def peers(self, words: frozenset[str]) -> list["Entry"]:
        """The values that it could have been mistaken for, in a sentence with these words."""
        group = self.source.groups[self.group]
        named = [e for e in group if e is not self and not words.isdisjoint(e.tags)]
        named.sort(key=lambda entry: -len(words & entry.tags))
        return list(islice((e for e in named if e.is_offered_for(self.figure)), _MOST_PEERS))

    def is_offered_for(self, figure: Figure) -> bool:
        """Could it be the right value? A word such as "free" is one only where it stands alone."""
        in_passing = not self.figure.readings[0].step and len(self.words) > len(self.headers) + 2
        return alike(figure, self.figure) and not (self.struck or in_passing)

    @property
    def group(self) -> object:
        if self.cell:
            return self if self.cell.is_header else ("table", self.block.table)
        if self.layout != "prose":
            return self.layout
        is_short = len(self.block.text) < _SHORT_LINE
        return "lines" if is_short else (self.line, self.span[0] // (4 * _REACH))

    def _clause(self) -> tuple[str, frozenset[str]]:
        """The words of its own clause, without figures, and the period that they name."""
        start, end = self.sentence
        beside = [e for e in self.source.by_line[self.line] if start <= e.span[0] < end]
        spans = sorted({(e.span[0] - start, e.span[1] - start) for e in beside})
        at = spans.index((self.span[0] - start, self.span[1] - start))
        dates, text = read_dates(fold(self.block.text[start:end]))
        first, last = clauses(text, spans)[at]
        if len(dates) == len(spans) > 1 and "respectively" in text:
            dates = [dates[at]]
        else:
            dates = [date for date in dates if first <= date.start < last]
        clause = f"{text[first : spans[at][0]]} {text[spans[at][1] : last]}"
        if at and text[spans[at - 1][1] : spans[at][0]] == " to ":  # "Revenue grew 5% to $2M".
            clause += text[clauses(text, spans)[at - 1][0] : spans[at - 1][0]]
        return clause, frozenset().union(*(date.marks for date in dates))


class Source:
    """Nothing is read until it is asked for."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.address = snapshot.address
        # A tool's title is only its name.
        title = [Block(text=snapshot.title)] if snapshot.kind != "tool" else []
        self.blocks = [*snapshot.document.blocks, *title]
        self.text = fold("\n".join(block.text for block in self.blocks))
        self.starts = [0, *accumulate(len(block.text) + 1 for block in self.blocks)]
        # For a table's profile, the table's columns.
        self.columns: list[str] = list(snapshot.facts.get("profile", {}).get("columns", ()))

    @cached_property
    def english(self) -> bool:
        return is_english(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        # macOS saves an accent as a character of its own, at which a word would end.
        return stems(normalize("NFC", " ".join(set(f"{self.text} {self.address}".split()))))

    @cached_property
    def entries(self) -> list[Entry]:
        text = self._read[1]
        is_data = self.snapshot.kind in ("json", "tool", "table")
        figures = read_figures(text, continental=not is_data and may_be_continental(text))
        # In a table's body, 1950 is as likely an amount as a year.
        for date in (date for date in self.dates if date.text.isdigit()):
            line, span = self.place(date.start, date.end)
            if any(cell.span == span and not cell.is_header for cell in self.blocks[line].cells):
                figures.append(Figure(date.text, date.start, date.end, (Reading(date.year, 1),)))
        for found in _IDIOM.finditer(text.lower()):
            for value, kinds in known.IDIOMS[found[0]]:
                figures.append(Figure(found[0], *found.span(), (Reading(value, 0),), kinds))
        entries = []
        for figure in figures:
            # Alone it is mostly a pronoun.
            if figure.text.lower() == "one" and not figure.noun:
                continue
            line, span = self.place(figure.start, figure.end)
            block = self.blocks[line]
            if not _overlaps(span, block.unsure):
                cells: list[Cell | None] = [c for c in block.cells if _overlaps(span, [c.span])]
                for cell in cells or [None]:
                    typed = self._typed(figure, block, cell, is_data)
                    entries += [Entry(self, each, line, span, cell) for each in typed]
        return entries

    @property
    def dates(self) -> list[Date]:
        return self._read[0]

    @cached_property
    def groups(self) -> dict[object, list[Entry]]:
        groups = defaultdict(list)
        for entry in self.entries:
            groups[entry.group].append(entry)
        return groups

    @cached_property
    def by_line(self) -> dict[int, list[Entry]]:
        in_order = sorted(self.entries, key=lambda entry: entry.line)
        return {line: list(group) for line, group in groupby(in_order, lambda entry: entry.line)}

    def place(self, start: int, end: int) -> tuple[int, Span]:
        """From offsets in the text to a block, and offsets in that."""
        line = bisect_right(self.starts, start) - 1
        return line, (
            start - self.starts[line],
            min(end, self.starts[line + 1] - 1) - self.starts[line],
        )

    def proof(self, start: int, end: int) -> Proof:
        line, span = self.place(start, end)
        return Proof(self.address, self.blocks[line].text, span)

    def columns_in(self, line: str) -> tuple[str, ...]:
        """The columns that a line of a profile is about."""
        named = [c for c in self.columns if re.search(rf"(?<!\w){re.escape(c)}(?!\w)", line)]
        whole = tuple(c for c in named if not any(c != other and c in other for other in named))
        return whole or ("table",)

    @cached_property
    def _read(self) -> tuple[list[Date], str]:
        return read_dates(self.text)

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return currencies_in(self.text) or known.CODES

    def _typed(
        self, figure: Figure, block: Block, cell: Cell | None, is_data: bool
    ) -> Iterator[Figure]:
        """A number takes the unit and scale of its cell, and in data it may be in any unit."""
        if cell and not cell.is_header:
            headers = " ".join([*cell.row_headers, *cell.column_headers])
            figure = under_header(figure, f"{headers} {cell.unit}", cell.scale)
            if block.text_of(cell.span).lstrip("$€£ ").startswith("("):
                figure = replace(figure, negative=True, direction=figure.direction and -1)
        if figure.kinds or figure.counts_things:
            yield figure
            return
        reading = figure.readings[0]
        # Cents, a period or "1.2 billion" of nothing in particular are like money.
        like_money = reading.step == 0.01 or figure.period or (figure.scale > 1 and not figure.noun)
        if cell and not figure.open_to & known.CODES and currencies_in(self._tables[block.table]):
            like_money = True
        if (is_data or like_money) and figure.open_to & known.CODES in (known.CODES, frozenset()):
            figure = replace(figure, open_to=figure.open_to - known.CODES | self._currencies)
        if is_data and (cell or not self.columns):
            figure = replace(figure, open_to=figure.open_to | known.PERCENT)
        yield figure
        if is_data and reading.step < 1 and reading.value < 10:
            yield replace(figure, kinds=known.PERCENT, readings=(reading.times(100),))

    @cached_property
    def _tables(self) -> dict[int | None, str]:
        tables: dict[int | None, str] = defaultdict(str)
        for block in self.blocks:
            tables[block.table] += "".join(set(block.text) & set("$€£¥₹")) if block.cells else ""
        return tables


def alike(one: Figure, other: Figure) -> bool:
    """Whether a writer could have put one in the other's place."""
    if one.period and other.period and one.period != other.period:
        return False
    if one.kinds and other.kinds:
        return one.same_unit(other)
    if one.kinds or other.kinds:
        return bool(one.kinds & other.open_to or other.kinds & one.open_to)
    return one.same_unit(other)


def sentence_around(text: str, span: Span) -> Span:
    first, last = max(span[0] - _REACH, 0), min(span[1] + _REACH, len(text))
    ends = [found.end() for found in _SENTENCE_END.finditer(text, first, last)]
    start = max((at for at in ends if at <= span[0]), default=first)
    return start, min((at for at in ends if at >= span[1]), default=last)


@lru_cache(maxsize=4096)
def _header(headers: tuple[str, ...]) -> Label:
    """Without asides, such as a footnote's mark or "(in millions)"."""
    return Label(terms(_ASIDE.sub(" ", "\n".join(headers))))


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
