"""A sentence of a draft, read for its figures and for what it says them of."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from signoff.core.document import Span
from signoff.core.draft.sentences import Sentence
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import read_dates
from signoff.grading.facts.figure import Figure, Reading, is_plural
from signoff.grading.facts.numerals import may_be_continental
from signoff.grading.facts.reader import read_figures, under_header
from signoff.grading.facts.timing import Timing
from signoff.grading.facts.value import Words
from signoff.grading.facts.words import capitalised, clauses, fold, stems, terms, tokens

_LARGEST_SMALL_WORD = 12
_WINDOW = re.compile(r"\b(?:last|past|next|previous|coming|prior|trailing) \Z", re.I)
_USUAL_WINDOWS = {days * 86_400 for days in (1, 2, 3, 7, 14, 28, 30, 60, 90)}
_OWN_PICK = re.compile(r"\b(?:top|the other)[ -]\Z", re.I)
_NEXT_WORDS = re.compile(r"(?:[ -][^\W\d_]+){1,2}")
_WORKED_OUT = re.compile(
    r"\b(?:than|up|down|extra|by|differ\w*|gap|spread|sav\w+|totall?(?:ing|s)?|together|combined|sum"
    r"|between them|leav\w+|remain\w*|average|mean|change|or|so|would|works? out|net|times|in all"
    r"|mehr|weniger|zusammen|insgesamt|also|soit|plus|moins|más|menos)\b|[=≈×]|\dx\b",
    re.I,
)
WAY = re.compile(rf"(?<!\w)(?<!made )(?:{known.any_of(known.WAYS)})(?![a-z])", re.I)
_COMPARED = rf"(?<!\w)(?:{known.any_of(known.WAYS.keys() - known.DIRECTIONS.keys())})(?![a-z])"
_WAY_BEFORE = re.compile(rf"({_COMPARED})(?<!above)(?<!below) ?(?:by )?\Z", re.I)
_WAY_AFTER = re.compile(rf"(?: [a-z]+s)? ({WAY.pattern})(?! (?:to|from)\b)", re.I)
_CHANGE_HEADER = re.compile(r"\b(?:change|growth|diff\w*|delta|wow|mom|qoq|vs)\b|[Δ±]", re.I)
# What follows a comma, or gives a reason, is no longer what the figure is said of.
_ASIDE = re.compile(r", | (?:on|because|due|thanks|amid|despite|(?:led|driven) by) (?!the )[a-z]")
_SUPPOSING = re.compile(
    r"(?:\b(?:for|an?|of|so|if|over|across|on|say|für|pour|para|\w+ing)|[x×*]) ?(?:just )?\Z", re.I
)
_WOULD_COST = re.compile(r"(?: [a-z]+){0,3} (?:would|will|costs?|comes? to|runs?|totals?)\b")


class Statement:
    def __init__(self, sentence: Sentence, above: str, english: bool, timing: Timing) -> None:
        """`above` is the heading or list item that it stands under."""
        self.sentence, self.english, self.timing = sentence, english, timing
        self.text = fold(sentence.text)
        self.dates, self.dateless = read_dates(self.text)
        claim, column = sentence.claim, sentence.column
        # For a cell, its column's header and its row's first cell.
        self.headers = ""
        if column is not None and claim.kind == "row":
            headers = [*claim.columns[column : column + 1], *claim.cells[: min(column, 1)]]
            self.headers = fold(" | ".join(headers))
        self.context = terms(f"{above}\n{claim.text[: sentence.start]}")
        # Whatever its title says, a report is on its own period.
        self.context |= timing.marks(above if claim.headings[1:] or claim.depth else "")
        # The cells of its row, or else just itself.
        self.row = [self]
        self.names = capitalised(self.text) | stems(self.headers)

    @cached_property
    def mentions(self) -> list["Mention"]:
        continental = not self.english or may_be_continental(self.text)
        read = read_figures(self.dateless, continental=continental)
        return self.around([self._typed(figure) for figure in read if self._is_quantity(figure)])

    def around(self, figures: list[Figure]) -> list["Mention"]:
        spans = clauses(self.dateless, [(figure.start, figure.end) for figure in figures])
        return [Mention(self, *each) for each in zip(figures, spans, strict=True)]

    @cached_property
    def places(self) -> list[tuple[str, int]]:
        """Each word and mark of time, and where it stands. A cell's headers stand at -1."""
        columns = " ".join(self.sentence.claim.columns)
        return [
            *((word, -1) for word in terms(self.headers)),
            *((mark, -1) for mark in self.timing.marks(self.headers.replace("vs", ""), columns)),
            *tokens(self.dateless),
            *((mark, date.start) for date in self.dates for mark in date.marks),
            *self.timing.places(self.text),
        ]

    def _is_quantity(self, figure: Figure) -> bool:
        """Not so "one of them" or "the two agree", nor the report's own pick, window or week."""
        if figure.is_duration and _WINDOW.search(self.text, 0, figure.start):
            usual = figure.value * figure.size in _USUAL_WINDOWS
            return bool(self.sentence.claim.marks) and not usual
        if not figure.kinds and _OWN_PICK.search(self.text, 0, figure.start):
            return False
        if any(start < figure.end <= end for start, end in self.timing.own_in(self.text)):
            return False
        if figure.money or figure.percent or not figure.text[0].isalpha():
            return True
        is_large = figure.value > _LARGEST_SMALL_WORD
        return is_large or (figure.value > 1 and bool(figure.kinds or self.counted(figure)))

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
        return replace(under_header(figure, self.headers), direction=figure.direction)


@dataclass(eq=False)
class Mention:
    """One figure of a sentence."""

    statement: Statement
    figure: Figure
    # The stretch of the sentence that goes with it rather than with another figure.
    clause: Span

    @property
    def others(self) -> list["Mention"]:
        return [other for other in self.statement.mentions if other is not self]

    @property
    def claimed(self) -> list["Mention"]:
        """The other figures of its sentence, or of its row."""
        return [m for each in self.statement.row for m in each.mentions if m is not self]

    def words_in(self, start: int, end: int) -> Words:
        """Those of this stretch and of a cell's headers, but for the figure's own."""
        own, places = range(self.figure.start, self.figure.end), self.statement.places
        return frozenset(w for w, at in places if at < 0 or (start <= at < end and at not in own))

    @cached_property
    def words(self) -> Words:
        return self.words_in(0, len(self.statement.text))

    @cached_property
    def near(self) -> Words:
        """The words between the commas around it, or after an opening such as "At $5,"."""
        (start, end), text = self.clause, self.statement.dateless
        after = _ASIDE.search(text, self.figure.end, end)
        between = (
            max(text.rfind(", ", 0, self.figure.start), start),
            after.start() if after else end,
        )
        times = self.statement.timing.of(self.statement.text, self.figure.start, self.figure.end)
        return (self.words_in(*between) or self.words_in(start, 0 if start else end)) | times

    @property
    def before(self) -> str:
        return self.statement.text[self.clause[0] : self.figure.start]

    @property
    def wording(self) -> str:
        return f"{self.statement.headers} {self.statement.text[slice(*self.clause)]}"

    @cached_property
    def way(self) -> int:
        """1 if it says by how much something is greater, and -1 if less."""
        statement, text = self.statement, self.statement.text
        word = _WAY_BEFORE.search(self.before) or _WAY_AFTER.match(text, self.figure.end)
        if way := self.figure.direction or (word and known.WAYS.get(word[1].lower())):
            return way
        if self.others or not _CHANGE_HEADER.search(statement.headers):
            return 0
        # In a column of changes a bare figure is a rise, unless its row says otherwise.
        return -1 if text.startswith("(") else int(not WAY.search(statement.sentence.claim.text))

    @cached_property
    def worked_out(self) -> bool:
        """It is said to follow from other figures."""
        is_compared = re.search(_COMPARED, self.wording, re.I)
        return bool(self.way or is_compared or _WORKED_OUT.search(self.wording))

    @property
    def is_supposed(self) -> bool:
        """An example, such as the 10 in "for 10 seats that is $490". It reports nothing."""
        figure, text = self.figure, self.statement.text
        lead_in = _SUPPOSING.search(text, max(figure.start - 20, 0), figure.start)
        return bool(lead_in or _WOULD_COST.match(text, figure.end)) and not figure.percent
