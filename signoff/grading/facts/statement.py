"""A sentence of a draft, read for its figures and for what it says them of."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from signoff.core.document import Span
from signoff.core.draft.sentences import Sentence
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import read_dates
from signoff.grading.facts.figure import Figure, Reading, is_plural
from signoff.grading.facts.numerals import may_be_continental
from signoff.grading.facts.reader import read_figures, under_header
from signoff.grading.facts.words import capitalised, clauses, fold, stems, terms, tokens

_LARGEST_SMALL_WORD = 12
_WINDOW = re.compile(r"\b(?:last|past|next|previous|coming|prior|trailing) \Z", re.I)
_USUAL_WINDOWS = {days * 86_400 for days in (1, 2, 3, 7, 14, 28, 30, 60, 90)}
_OWN_PICK = re.compile(r"\b(?:top|the other)[ -]\Z", re.I)
_SAID_OF = re.compile(r" (?:of|for|in|on)\b[^,;]*")
_NEXT_WORDS = re.compile(r"(?:[ -][^\W\d_]+){1,2}")
# The figure is said to be worked out from others.
_WORKED_OUT = re.compile(
    r"\b(?:more|less|fewer|extra|higher|lower|cheaper|dearer|above|below|ahead|behind|off|by|up"
    r"|down|differ\w*|gap|spread|sav\w+|totall?(?:ing|s)?|together|combined|sum|between them|adds?"
    r"|leav\w+|remain\w*|average|mean|change|premium|discount|markup|or|so|would|works? out|net"
    r"|times|in all|mehr|weniger|zusammen|insgesamt|also|soit|plus|moins|más|menos)\b|[=≈×]|\dx\b",
    re.I,
)


class Statement:
    def __init__(self, sentence: Sentence, above: str, english: bool) -> None:
        """`above` is the heading or list item that it stands under."""
        self.sentence = sentence
        self.english = english
        self.text = fold(sentence.text)
        self.dates, self.dateless = read_dates(self.text)
        claim, column = sentence.claim, sentence.column
        in_row = column is not None and claim.kind == "row"
        # For a cell, its column's header and its row's first cell.
        self.headers = (
            fold(" | ".join([*claim.columns[column : column + 1], *claim.cells[: min(column, 1)]]))
            if in_row and column is not None
            else ""
        )
        self.above = terms(above)
        self.earlier = terms(claim.text[: sentence.start]) if not in_row else frozenset()

    @cached_property
    def mentions(self) -> list["Mention"]:
        continental = not self.english or may_be_continental(self.text)
        read = read_figures(self.dateless, continental=continental)
        figures = [self._typed(figure) for figure in read if self._is_quantity(figure)]
        spans = clauses(self.dateless, [(figure.start, figure.end) for figure in figures])
        return [Mention(self, *each) for each in zip(figures, spans, strict=True)]

    @cached_property
    def places(self) -> list[tuple[str, int]]:
        """Each word and part of a date, and where it stands. A cell's headers stand at -1."""
        return [
            *((word, -1) for word in terms(self.headers)),
            *tokens(self.dateless),
            *((mark, date.start) for date in self.dates for mark in date.marks),
        ]

    @cached_property
    def names(self) -> frozenset[str]:
        return capitalised(self.text) | stems(self.headers)

    def _is_quantity(self, figure: Figure) -> bool:
        """Not so "one of them" or "the two agree", nor the report's own pick or window."""
        if figure.kinds & {"time", "months"} and _WINDOW.search(self.text, 0, figure.start):
            usual = figure.value * figure.size in _USUAL_WINDOWS
            return bool(self.sentence.claim.marks) and not usual
        if not figure.kinds and _OWN_PICK.search(self.text, 0, figure.start):
            return False
        if figure.money or figure.percent or not figure.text[0].isalpha():
            return True
        if figure.value > _LARGEST_SMALL_WORD:
            return True
        return figure.value > 1 and bool(figure.kinds or self.counted(figure))

    def counted(self, figure: Figure) -> str:
        """The "offices" of "three new offices"."""
        following = _NEXT_WORDS.match(self.text, figure.end)
        for word in re.findall(r"\w+", following[0].lower()) if following else ():
            if word in known.FUNCTION_WORDS:
                break
            if is_plural(word) or not self.english:
                return str(word)
        return ""

    def _typed(self, figure: Figure) -> Figure:
        if not self.english and re.search(r"(?<![\d.,])\d{1,3},\d{3}(?![.,]?\d)", figure.text):
            value, step = figure.readings[0]
            figure = replace(figure, readings=(*figure.readings, Reading(value / 1e3, step / 1e3)))
        if not self.headers:
            return figure
        return replace(under_header(figure, self.headers), direction=figure.direction)


@dataclass(eq=False)
class Mention:
    """One figure of a sentence."""

    statement: Statement
    figure: Figure
    clause: Span

    @property
    def others(self) -> Sequence["Mention"]:
        return [other for other in self.statement.mentions if other is not self]

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of the whole sentence, but for its own."""
        start, end = self.figure.start, self.figure.end
        return frozenset(word for word, at in self.statement.places if not start <= at < end)

    @cached_property
    def near(self) -> frozenset[str]:
        """Those of its own clause."""
        start, end = self.clause
        places = self.statement.places
        return self.words & {word for word, at in places if at < 0 or start <= at < end}

    @cached_property
    def subject(self) -> frozenset[str]:
        """The words that may say what it is the value of: those before it, or its "of cables"."""
        said_of = _SAID_OF.match(self.statement.text, self.figure.end, self.clause[1])
        if self.figure.counts_things:
            return stems(self.figure.noun)
        return stems(f"{self.before} {said_of[0] if said_of else ''}")

    @property
    def before(self) -> str:
        return self.statement.text[self.clause[0] : self.figure.start]

    @property
    def wording(self) -> str:
        return f"{self.statement.headers} {self.statement.text[slice(*self.clause)]}"

    @property
    def worked_out(self) -> bool:
        return bool(self.figure.direction or _WORKED_OUT.search(self.wording))
