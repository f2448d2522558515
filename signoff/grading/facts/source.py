"""The figures and dates that one source states, each with what it says them of."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, groupby
from unicodedata import normalize

from signoff.core.document import Block, Cell, Span
from signoff.core.quotes import locate
from signoff.core.snapshot import Snapshot
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import Date, read_dates
from signoff.grading.facts.fact import Proof
from signoff.grading.facts.figure import Figure, Reading
from signoff.grading.facts.numerals import may_be_continental, numerals_in
from signoff.grading.facts.reader import currencies_in, read_figures, under_header
from signoff.grading.facts.value import Labels, Layout, Value, Words
from signoff.grading.facts.words import capitalised, clauses, fold, is_english, stems, terms

# A line this short is a label or a price rather than prose, and belongs to its heading.
_SHORT_LINE = 80
_IDIOM = re.compile(rf"\b(?:{known.any_of(known.IDIOMS)})\b")
_ORDINAL = re.compile(rf"\b(?:{known.any_of(known.ORDINALS)})\b", re.I | re.A)
_MOVES = stems(" ".join(known.DIRECTIONS))
# A line that never ends is cut too, since words so far apart say nothing of each other.
_SENTENCE = re.compile(r".{1,600}?(?:(?<=\S)(?<!\b[A-Z])[.!?] (?=[A-Z\"“])|。|$)|.{600}", re.M)
_SAME_SUBJECT = re.compile(r"(?:The (?:company|firm|group)|Its?|We|Our)\b")
_ASIDE = re.compile(r"\((?!\D*\d{4})[^()]*\)")


class Source:
    """Nothing is read until it is asked for. Every offset is into `text`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.address = snapshot, snapshot.address
        # A tool's title is only its name.
        title = [Block(text=snapshot.title)] if snapshot.kind != "tool" else []
        self.blocks = [*snapshot.document.blocks, *title]
        self.text = fold("\n".join(block.text for block in self.blocks))
        self._starts = [0, *accumulate(len(block.text) + 1 for block in self.blocks)]
        self.is_data = snapshot.kind in ("json", "tool", "table")
        # For a table's profile, the table's columns.
        self._profiled = list(snapshot.facts.get("profile", {}).get("columns", ()))
        self.dates, self._dateless = read_dates(self.text)

    @cached_property
    def english(self) -> bool:
        return is_english(self.text)

    @cached_property
    def words(self) -> Words:
        # macOS saves an accent as a character of its own, at which a word would end.
        return stems(normalize("NFC", " ".join(set(f"{self.text} {self.address}".split()))))

    @cached_property
    def values(self) -> list[Value]:
        values: list[Value] = []
        figures = sorted(self._figures(), key=lambda figure: figure.start)
        for sentence, its in groupby(figures, lambda figure: self.sentence_at(figure.start)):
            line = self.place(*sentence)[0]
            if self.blocks[line].cells:
                values += (value for figure in its for value in self._in_cells(figure))
            else:
                values += self._in_prose(list(its), sentence, line)
        return values

    @cached_property
    def columns(self) -> dict[str, dict[int, Value]]:
        """For a source that is one table, each column's values by their lines."""
        columns: dict[str, dict[int, Value]] = defaultdict(dict)
        for value in self.values:
            for cell in self.cells_of(value.figure)[:1]:
                if cell.column_headers and not cell.is_header:
                    line = self.place(value.figure.start, value.figure.end)[0]
                    columns[cell.column_headers[0]].setdefault(line, value)
        return columns

    def place(self, start: int, end: int) -> tuple[int, Span]:
        """A block's number, and offsets into that block."""
        line = bisect_right(self._starts, start) - 1
        first, last = self._starts[line : line + 2]
        return line, (start - first, min(end, last - 1) - first)

    def proof(self, start: int, end: int, *labels: str) -> Proof:
        line, span = self.place(start, end)
        return Proof(self.address, self.blocks[line].text, span, labels)

    def sentence_at(self, offset: int) -> Span:
        return self._sentences[max(bisect_right(self._sentences, (offset + 1,)) - 1, 0)]

    def is_marked(self, figure: Figure, *marks: str) -> bool:
        """Whether it is "struck" or "unsure"."""
        line, span = self.place(figure.start, figure.end)
        return any(_overlaps(span, getattr(self.blocks[line], mark)) for mark in marks)

    def cells_of(self, figure: Figure) -> list[Cell]:
        line, span = self.place(figure.start, figure.end)
        return [cell for cell in self.blocks[line].cells if _overlaps(span, [cell.span])]

    @cached_property
    def _sentences(self) -> list[Span]:
        return [found.span() for found in _SENTENCE.finditer(self.text)]

    def _figures(self) -> Iterator[Figure]:
        text = self._dateless
        figures = read_figures(text, continental=not self.is_data and may_be_continental(text))
        # In a table's body, 1950 is as likely an amount as a year.
        for date in (date for date in self.dates if date.text.isdigit()):
            amount = Figure(date.text, date.start, date.end, (Reading(date.year, 1),))
            cells, span = self.cells_of(amount), self.place(date.start, date.end)[1]
            figures += [amount] * any(cell.span == span and not cell.is_header for cell in cells)
        for found in _IDIOM.finditer(text.lower()):
            for value, kinds in known.IDIOMS[found[0]]:
                figures.append(Figure(found[0], *found.span(), (Reading(value, 0),), kinds))
        # Alone, "one" is mostly a pronoun.
        counted = (figure for figure in figures if figure.text.lower() != "one" or figure.noun)
        return (figure for figure in counted if not self.is_marked(figure, "unsure"))

    def _in_cells(self, figure: Figure) -> Iterator[Value]:
        block = self.blocks[self.place(figure.start, figure.end)[0]]
        for cell in self.cells_of(figure):
            headers, text = (*cell.row_headers, *cell.column_headers), block.text_of(cell.span)
            lead, priced = self._tables[block.table]
            typed = figure
            if not cell.is_header:
                typed = under_header(figure, " ".join([*headers, cell.unit]), cell.scale)
                if text.lstrip("$€£ ").startswith("("):
                    typed = replace(typed, negative=True, direction=typed.direction and -1)
            row, column = header_terms(*cell.row_headers), header_terms(*cell.column_headers)
            time = frozenset(word for word in row | column if word[0] == "@")
            value = Value(
                typed,
                labels=Labels(row - time, column - time, time),
                names=header_terms(*cell.row_headers[-1:]) - time,
                words=stems(" ".join([text, *headers])) | lead,
                title=", ".join(headers) or text,
                layout="cell",
                group=cell if cell.is_header else (self, block.table),
            )
            yield from self._placed(value, headers, priced)

    def _in_prose(self, figures: list[Figure], sentence: Span, line: int) -> Iterator[Value]:
        block, (start, end) = self.blocks[line], sentence
        text, short = self._dateless[start:end], len(block.text) < _SHORT_LINE
        above = block.card or " ".join(block.headings[-1:] if short else ())
        # A count that stands alone, as "9,250+" does, is named by the line under it.
        alone = not (figures[0].kinds or any(map(str.isalpha, block.text)))
        under = [b.text for b in self.blocks[line + 1 : line + 1 + alone]]
        caption = "".join(text for text in under if len(text) < _SHORT_LINE).lower()
        words = stems(f"{self.text[start:end]} {block.card} {caption}")
        layout: Layout = "card" if block.card else "profile" if self._profiled else "prose"
        group = self, layout, line if layout == "prose" and not short else None
        first, last = (bisect_right(self.dates, at - 1, key=lambda d: d.start) for at in sentence)
        dates = self.dates[first:last]
        spans = [(figure.start - start, figure.end - start) for figure in figures]
        stretches = clauses(text, spans)
        for n, (figure, (left, right)) in enumerate(zip(figures, stretches, strict=True)):
            clause = f"{text[left : spans[n][0]]} {text[spans[n][1] : right]} {caption}"
            if n and text[spans[n - 1][1] : spans[n][0]] == " to ":  # "Revenue grew 5% to $2M".
                clause += text[stretches[n - 1][0] : spans[n - 1][0]]
            own = [date for date in dates if left <= date.start - start < right]
            if len(dates) == len(figures) > 1 and "respectively" in text:
                own = [dates[n]]
            subject = stems(f"{clause} {above}") - _MOVES
            names = stems(block.card) or capitalised(clause) | capitalised(above)
            # "The company raised $3M from Fjord" has no other subject than "Acme made $9M" has.
            names = frozenset() if not block.card and _SAME_SUBJECT.match(text) else names
            if layout == "profile":
                subject = names = header_terms(*self._columns_in(block.text))
            value = Value(
                figure,
                labels=Labels(subject, time=frozenset().union(*(date.marks for date in own))),
                names=names,
                words=words,
                title=block.card or self.text[start:end][max(spans[n][0] - 100, 0) :][:220].strip(),
                layout=layout,
                group=group,
            )
            yield from self._placed(value, (block.card,) if block.card else (), False)

    def _placed(self, value: Value, headers: tuple[str, ...], priced: bool) -> Iterator[Value]:
        """With its proof, and the units that a bare number may be in. In data that is any."""
        figure, reading = value.figure, value.figure.readings[0]
        is_bare = not (figure.kinds or figure.counts_things)
        # Cents, a period or "1.2 billion" of nothing in particular are like money.
        priced |= bool(reading.step == 0.01 or figure.period or figure.scale > 1 > len(figure.noun))
        unsaid = figure.open_to & known.CODES in (known.CODES, frozenset())
        if is_bare and unsaid and (self.is_data or priced):
            figure = replace(figure, open_to=figure.open_to - known.CODES | self._currencies)
        if is_bare and self.is_data and value.layout != "profile":
            figure = replace(figure, open_to=figure.open_to | known.PERCENT)
        value = replace(
            value,
            figure=figure,
            proofs=(self.proof(figure.start, figure.end, *headers),),
            struck=self.is_marked(figure, "struck"),
            page=self.words if self.english and not self.is_data else frozenset(),
        )
        yield value
        if is_bare and self.is_data and reading.step < 1 and reading.value < 10:
            percent = replace(figure, kinds=known.PERCENT, readings=(reading.times(100),))
            yield replace(value, figure=percent)

    def _columns_in(self, line: str) -> tuple[str, ...]:
        """The columns that a line of a profile is about."""
        named = [c for c in self._profiled if re.search(rf"(?<!\w){re.escape(c)}(?!\w)", line)]
        whole = tuple(c for c in named if not any(c != other and c in other for other in named))
        return whole or ("table",)

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return currencies_in(self.text) or known.CODES

    @cached_property
    def _tables(self) -> dict[int | None, tuple[Words, bool]]:
        """What the line above each says that it measures, and whether it has a currency."""
        lines = defaultdict(list)
        for line, block in enumerate(self.blocks):
            lines[block.table].append(line)
        return {
            table: (
                stems(self.blocks[max(rows[0] - 1, 0)].text) & known.MEASURES.keys(),
                any(sign in self.blocks[row].text for row in rows for sign in "$€£¥₹"),
            )
            for table, rows in lines.items()
        }


@dataclass(frozen=True)
class Quote:
    """A judge's quote, where code has found it."""

    source: Source
    start: int
    end: int

    @classmethod
    def all_of(cls, texts: Iterable[str], sources: Sequence[Source]) -> list["Quote"]:
        places = (
            (cls(s, *span) for s in sources if (span := locate(text, s.snapshot.document)))
            for text in texts
        )
        return [quote for found in places if (quote := next(found, None))]

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def proof(self) -> Proof:
        return self.source.proof(self.start, self.end)

    @property
    def dates(self) -> list[Date]:
        return [d for d in self.source.dates if self.start < d.end and d.start < self.end]

    @property
    def numerals(self) -> list[Figure]:
        """Its numbers as they stand, even in "300mg" or "a third", unless struck or unclear."""
        found = numerals_in(self.text, self.start, continental=not self.source.english)
        for word in _ORDINAL.finditer(self.source.text, self.start, self.end):
            found.append(
                Figure(word[0], *word.span(), (Reading(known.ORDINALS[word[0].lower()], 1),))
            )
        return [each for each in found if not self.source.is_marked(each, "struck", "unsure")]

    def holds(self, value: Value) -> bool:
        overlaps = self.start < value.figure.end and value.figure.start < self.end
        return overlaps and not value.working and value.proofs[0].address == self.source.address


@lru_cache(maxsize=4096)
def header_terms(*headers: str) -> Words:
    """Without asides, such as a footnote's mark or "(in millions)"."""
    return terms(_ASIDE.sub(" ", "\n".join(headers)))


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
