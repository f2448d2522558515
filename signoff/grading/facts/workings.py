"""Verifies what a judge offers for an open fact. Code finds each quote and redoes the sums."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from math import isclose

from signoff.core.quotes import count_words, locate
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import Date
from signoff.grading.facts.dating import gives
from signoff.grading.facts.fact import Proof, Ruling, Working
from signoff.grading.facts.figure import Figure, written
from signoff.grading.facts.holding import hold
from signoff.grading.facts.numerals import DIGITS, read_digits
from signoff.grading.facts.recomputing import is_arithmetic, recomputed
from signoff.grading.facts.source import Entry, Source
from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.words import capitalised, stem, stems

_OF_TIME = stems("year date deadline")
_LONGEST_NAME = 12
_ADVICE = re.compile(
    r"\b(?:should|recommend|suggest|consider|propos|aim\b|i would|we (?:c|w)ould|next steps?"
    r"|budget of|choose|actions?\b|advice|tips?\b"
    r"|sollte|empf[eo]h|schritte|devr[ai]|recomm?[ae]nd|deber[íi])"
    r"|^(?:run|try|test|pilot|set|plan|budget|ask|book|review|revisit|check|start|allow|target) ",
    re.I,
)
# "Match the 30% cut", "since 400 left" and "churn is 35%" report their figure, which is the #.
_GIVEN = re.compile(
    r"\b(?:the|this|(?:since|because|given|now that)\b[^,;]*|(?<!target )(?<!goal )(?:is|are)) #",
    re.I,
)
_RELATIVE_DAY = re.compile(r"day\b|tomorrow|\b(?:last|this|next) (?:week|month|year)|\bago\b", re.I)


@dataclass(frozen=True)
class Quote:
    source: Source
    start: int
    end: int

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
    def numerals(self) -> Iterator[Figure]:
        """Its digits as they stand, even in "300mg", unless they are struck out or unclear."""
        source = self.source
        for found in DIGITS.finditer(source.text, self.start, self.end):
            line, (start, end) = source.place(*found.span())
            block = source.blocks[line]
            if not any(a < end and start < b for a, b in (*block.struck, *block.unsure)):
                yield Figure(found[0], *found.span(), read_digits(found[0], not source.english))

    def holds(self, entry: Entry) -> bool:
        figure = entry.figure
        return entry.source is self.source and self.start < figure.end and figure.start < self.end


def find(working: Working, sources: Sequence[Source]) -> list[Quote]:
    """The quotes that are there. What rests on one that is not will lack its operand."""
    places = (
        (Quote(s, *span) for s in sources if (span := locate(text, s.snapshot.document)))
        for text in working.quotes
    )
    return [quote for found in places if (quote := next(found, None))]


def verify_figure(
    mention: Mention,
    working: Working,
    quotes: Sequence[Quote],
    entries: Sequence[Entry],
    beside: Sequence[Figure],
) -> dict[Mention, Ruling]:
    """The figure and any example that it uses, if proved. `beside` stand in the report."""
    said = mention.figure
    quoted = [entry for entry in entries if any(quote.holds(entry) for quote in quotes)]
    proofs = tuple(quote.proof for quote in quotes)
    if working.expression == "count":
        counted = _counts(mention, quotes, entries)
        return (
            {mention: Ruling("proved", "", proofs, f"{len(quotes)} counted", said)}
            if counted
            else {}
        )
    if between := _time_between(said, quotes):
        return {mention: Ruling("proved", "", proofs, between, said)}
    if is_arithmetic(working.expression):
        years = [stated.year for quote in quotes for stated in quote.dates if stated.year]
        unread = [
            numeral
            for quote in quotes
            for numeral in quote.numerals
            if numeral.value not in years and not any(_covers(entry, numeral) for entry in quoted)
        ]
        return recomputed(mention, working.expression, quoted, [*beside, *unread], years)
    ruling = hold(mention, quoted, vouched=True)
    if ruling.state == "proved":
        return {mention: ruling}
    for quote in quotes if ruling.state == "open" and not said.money and not said.percent else ():
        # Code knows few number words beyond English.
        in_words = (
            not quote.source.english and not re.search(r"\d", quote.text) and said.value <= 12
        )
        if in_words or _has_same_digits(mention, quote, quoted):
            return {mention: Ruling("proved", proofs=proofs, exact=said)}
    return {}


def _time_between(said: Figure, quotes: Sequence[Quote]) -> str:
    """A model cannot write dates into arithmetic, so code counts the days from first to last."""
    days: list[date] = []
    for stated in (each for quote in quotes for each in quote.dates):
        with suppress(ValueError):
            days.append(date(stated.year, stated.month, stated.day))
    if len(set(days)) < 2 or not said.kinds & {"time", "months"}:
        return ""
    apart = (max(days) - min(days)).days
    in_base_unit = apart * 86_400 if "time" in said.kinds else apart / 30.44
    fits = said.rounds(in_base_unit / said.size)
    return f"{min(days)} to {max(days)} = {apart} days" if fits else ""


def _has_same_digits(mention: Mention, quote: Quote, quoted: Sequence[Entry]) -> bool:
    """For a number whose unit is left unsaid, is part of a name, or is in another language."""
    said = mention.figure
    # Code could read such a value, and has ruled on it.
    if any(said.restates(entry.figure) for entry in quoted):
        return False
    for numeral in filter(said.same_number, quote.numerals):
        # The 2025 of "in 2025" is no headcount.
        in_date = any(date.start <= numeral.start < date.end for date in quote.source.dates)
        if in_date and mention.statement.english and not mention.words & _OF_TIME:
            continue
        read = (e.figure for e in quoted if e.source is quote.source and _covers(e, numeral))
        if not any(_is_other_kind(mention, figure) for figure in read):
            return True
    return False


def _covers(entry: Entry, numeral: Figure) -> bool:
    return entry.figure.start <= numeral.start < entry.figure.end


def _is_other_kind(mention: Mention, stated: Figure) -> bool:
    """Whether code can see that equal digits are another quantity."""
    said, english = mention.figure, mention.statement.english
    if said.kinds and stated.kinds:
        return not said.same_unit(stated) or said.size != stated.size
    if english and said.scale != stated.scale:
        return True
    if said.kinds:  # "205 degrees" may be 205 °F, and "205 customers" is not.
        return stated.noun in known.COUNTED
    # In "from 7,5 to 17,3%", "50 hours, or 200" and "RTX 5070 cards", the unit is said elsewhere.
    unit_is_near = any(stated.kinds & other.figure.kinds for other in mention.others)
    is_name = bool(stated.name) and f"{stated.name} {said.text}" in mention.statement.text
    if unit_is_near or is_name:
        return english and said.noun in known.COUNTED and not is_name
    # "13 000 yens" has a unit that code does not know, and the source has it too.
    if said.noun and stem(said.noun) in stems(stated.text):
        return False
    return stated.money or stated.percent or (said.counts_things and english)


def verify_example(
    mention: Mention, rulings: Mapping[Mention, Ruling], entries: Sequence[Entry]
) -> Ruling | None:
    """The four of "four passes cost $120": a price in the source, times it, gives that total."""
    said = mention.figure
    if said.money or said.percent or said.value % 1 or said.value < 2:
        return None
    # In a row such as "Three months | $600", the total is another cell, and may still be open.
    beside = [m for m in rulings if rulings[m].state == "open"] if is_term(mention) else []
    beside += [
        m for m in rulings if rulings[m].working and (is_term(mention) or m in mention.others)
    ]
    totals = [m.figure for m in beside if m.figure.money]
    for price in (entry for entry in entries if entry.figure.money and not entry.struck):
        product = price.figure.value * said.value
        fits = price.figure.period or not is_term(mention)
        if fits and any(isclose(total.value, product) for total in totals):
            working = f"{written(said.value)} × {price.figure.text} = {written(product)}"
            return Ruling("proved", "", (price.proof,), working, said)
    return None


def is_term(mention: Mention) -> bool:
    """A length of time in a table's row, which the row's other cells may be worked out for."""
    return bool(mention.statement.headers and mention.figure.kinds & {"time", "months"})


def verify_date(said: Date, quotes: Sequence[Quote]) -> Ruling | None:
    for quote in quotes:
        source = quote.source
        stated = quote.dates
        # A month in a language that code does not know.
        digits = {int(found) for found in re.findall(r"\d{1,4}", quote.text)}
        foreign = not source.english and not any(each.month for each in stated)
        foreign &= bool(said.year or said.day) and {said.year, said.day} - {0} <= digits
        relative = not stated and _RELATIVE_DAY.search(quote.text) and _is_near(said, source)
        if foreign or relative or any(gives(source, each, said) for each in stated):
            return Ruling("proved", proofs=(quote.proof,))
    return None


def _is_near(said: Date, source: Source) -> bool:
    """Near enough to the day of publication for "on Tuesday" or "last year" to mean it."""
    if not (day := source.snapshot.published):
        return False
    months = 12 * ((said.year or day.year) - day.year) + (said.month or day.month) - day.month
    return abs(months) <= (1 if said.month else 12)


def verify_name(name: str, statement: Statement, quotes: Sequence[Quote]) -> Ruling | None:
    """The source's own form of it: shorter, spelled otherwise, or in another language."""
    from rapidfuzz.fuzz import ratio

    for quote in quotes:
        theirs = stems(quote.text)
        close = any(ratio(word, other) >= 75 for word in stems(name) for other in theirs)
        translated = not (statement.english and quote.source.english)
        unused = capitalised(quote.text) - stems(statement.text) or not quote.text.isascii()
        if count_words(quote.text) <= _LONGEST_NAME and (close or (translated and unused)):
            return Ruling("proved", proofs=(quote.proof,))
    return None


def verify_proposal(statement: Statement, clause: str) -> Ruling | None:
    """A target or a deadline that the writer suggests, and that is said of nobody by name."""
    claim = statement.sentence.claim
    advises = _ADVICE.search(statement.text) or _ADVICE.search(" ".join(claim.headings[1:]))
    opening = stems(statement.text.partition(" ")[0])
    of_someone = re.search(r"\b(?:its|their|it|they|was|were|has|had)\b|'s\b", clause, re.I)
    given = _GIVEN.search(clause)
    if (
        advises
        and not (of_someone or given)
        and not (statement.english and capitalised(clause) - opening)
    ):
        return Ruling("proved", working="The writer's own proposal")
    return None


def _counts(mention: Mention, quotes: Sequence[Quote], entries: Sequence[Entry]) -> bool:
    """Each thing is quoted once: by a short name, as a list's item, or as a source of its own."""
    said, noun = mention.figure, stem(mention.statement.counted(mention.figure))
    in_order = sorted(quotes, key=lambda quote: (quote.source.address, quote.start))
    overlap = any(a.source is b.source and a.end > b.start for a, b in pairwise(in_order))
    if said.kinds or overlap or len(quotes) != said.value:
        return False
    # Nobody can have counted more of them than their own source says there are.
    theirs = [e.figure for e in entries if any(e.source is quote.source for quote in quotes)]
    counted = [figure.value for figure in theirs if noun and noun == stem(figure.noun)]
    if counted and max(counted) < said.value:
        return False
    places = {(quote.source, quote.source.place(quote.start, quote.end)[0]) for quote in quotes}
    listed = all(s.blocks[line].kind != "text" or s.blocks[line].card for s, line in places)
    named = all(count_words(quote.text) <= 6 for quote in quotes)
    one_each = len({source for source, _ in places}) == len(quotes)
    return one_each or named or (listed and len(places) == len(quotes))
