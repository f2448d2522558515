"""Holds one date to the dates that the sources state."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from signoff.grading.facts.dates import Date
from signoff.grading.facts.fact import Proof
from signoff.grading.facts.source import Quote, Source
from signoff.grading.facts.statement import Statement
from signoff.grading.facts.value import Ruling
from signoff.grading.facts.vocabulary import MONTHS
from signoff.grading.facts.words import stems

# A source's sentence tells of the same event if it has this share of the sentence's words.
_SAME_EVENT = 0.6
_RELATIVE_DAY = re.compile(r"day\b|tomorrow|\b(?:last|this|next) (?:week|month|year)|\bago\b", re.I)
_AS_OF = re.compile(r"\b(?:as of|as at|stand|week of|dated|checked|read|today)\b", re.I)


def hold_date(said: Date, statement: Statement, sources: Sequence[Source], today: date) -> Ruling:
    words = stems(statement.dateless)

    def fit(source: Source, stated: Date) -> float:
        shared = words & stems(source.text[slice(*source.sentence_at(stated.start))])
        return len(shared) / len(words) if shared and len(shared) >= min(len(words), 2) else 0

    readings = [other for other in statement.dates if other.text == said.text]
    either = readings if re.fullmatch(r"\d\d?[-/]\d\d?[-/]\d+", said.text) else [said]
    stated = [(source, each) for source in sources for each in source.dates]
    agreeing = [(s, each) for s, each in stated if any(gives(s, each, d) for d in either)]
    best = max(agreeing[:50], key=lambda pair: fit(*pair), default=None)
    # The same event under a date of the same form, which the sentence does not also give.
    rivals = [
        (source, each)
        for source, each in stated
        if said.differs_from(each) and _as_exact(each, said)
        if not any(other.follows_from(each) for other in statement.dates)
    ]
    if not best or fit(*best) < _SAME_EVENT / 2:
        rival = max(rivals[:200], key=lambda pair: fit(*pair), default=None)
        if rival and fit(*rival) >= _SAME_EVENT and not (best and _in_table(*best)):
            source, right = rival
            proof = source.proof(right.start, right.end)
            there = source.text[slice(*source.sentence_at(right.start))].strip()[:240]
            certain = bool(said.year and said.month) and len(statement.dates) == 1
            fault = f"is not a date that {source.address} gives for this. It says: “{there}”"
            return Ruling("contradicted" if certain else "open", fault, (proof,))
    if best:
        return Ruling("proved", proofs=(best[0].proof(best[1].start, best[1].end),))
    days = [(s.address, "Published", day) for s in sources if (day := s.snapshot.published)]
    if not statement.sentence.claim.marks or not said.month or _AS_OF.search(statement.text):
        days.append(("task", "The report's date is", today))
    for address, lead, day in days:
        if any(reading.follows_from(Date.of(day)) for reading in either):
            text = f"{lead} {day}"
            return Ruling("proved", proofs=(Proof(address, text, (len(lead) + 1, len(text))),))
    return Ruling("open", "is not in {sources}. Give the source's date, or leave the date out.")


def gives(source: Source, stated: Date, said: Date) -> bool:
    """A day with no year is in any year that the source has."""
    if said.follows_from(stated):
        return True
    if stated.year or not said.follows_from(replace(stated, year=said.year)):
        return False
    dated = source.snapshot.published or source.snapshot.fetched_at
    return said.year - dated.year in (0, int(said.month < dated.month)) or any(
        other.year == said.year for other in source.dates
    )


def _as_exact(one: Date, other: Date) -> bool:
    return all(bool(a) >= bool(b) for a, b in zip(one.parts, other.parts, strict=True))


def _in_table(source: Source, stated: Date) -> bool:
    return bool(source.blocks[source.place(stated.start, stated.end)[0]].cells)


def verify_date(said: Date, quotes: Sequence[Quote], expression: str) -> Ruling | None:
    # A year that is so many after another, as in "2026 + 5".
    if sum_ := re.fullmatch(r"(\d{4}) ?([-+]) ?(\d{1,3})", expression):
        year, years = int(sum_[1]), int(sum_[2] + sum_[3])
        is_dated = any(each.year == year for quote in quotes for each in quote.source.dates)
        is_quoted = any(n.value == abs(years) for quote in quotes for n in quote.numerals)
        if is_dated and is_quoted and said.parts == (year + years, 0, 0, 0):
            return Ruling(
                "proved", "", tuple(q.proof for q in quotes), f"{expression} = {said.year}"
            )
    for quote in quotes:
        source = quote.source
        stated = quote.dates
        # A month in a language that code does not know.
        digits = {int(found) for found in re.findall(r"\d{1,4}", quote.text)}
        foreign = not source.english and not any(each.month for each in stated)
        foreign &= {said.year, said.day} - {0} <= digits
        if not (said.year or said.day):  # Its name, or one word of a script that code cannot read.
            named = {MONTHS.get(word) for word in re.findall(r"\w+", quote.text.lower())} - {None}
            unread = re.fullmatch(r"[\u0370-\u1dff\uac00-\ud7af]+", quote.text)
            foreign &= said.month in named if named else bool(unread)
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
