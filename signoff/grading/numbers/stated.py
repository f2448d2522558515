"""The numbers that one source states."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise, product
from operator import itemgetter

from signoff.core.snapshot import Snapshot
from signoff.grading.numbers import vocabulary as known
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.not_figures import is_glued, is_year, without_dates
from signoff.grading.numbers.numerals import DIGITS
from signoff.grading.numbers.reader import fold, point_may_group, read_figures, read_pieces
from signoff.grading.numbers.vocabulary import any_of

_CONTEXT = 100
_PLACES_TRIED = 12
_CLOSEST = 40
_value = itemgetter(0)
_IDIOM = re.compile(rf"\b(?:{any_of(known.IDIOMS)})\b")
_CURRENCY = re.compile(rf"[$€£¥₹]|\b(?:{any_of(known.CODES)})\b")
_PRICE_WORD = re.compile(r"pric|cost|\bfees?\b|preis|amount", re.I)
_PERCENT_HEADING = re.compile(r"(?<![\d\s])\s?(?:\(%\)|%|\(percent\)|\bin percent)|^%", re.M)
_CURRENCY_HEADING = re.compile(rf"(?:\(|\b[Ii]n )(?:US)?(?:{_CURRENCY.pattern})(?!\s?\d)")
_IN_SCALE = re.compile(r"(?:\bin |\(\W?)(thousand|million|billion)s\b", re.I)
_SMALL_COUNT = re.compile(rf"(?<![\w.,$])([1-9]|1[0-2]|{any_of(known.SMALL_WORDS)})[ -]\Z", re.I)
_COUNT_OF = re.compile(r"\w+[ -](\w+(?:[ -]\w+)?)")
_A_SPAN = re.compile(r"(?:in|for|takes?|took|than|after|of|to|just|only|under|about|[:|\n]) ?\Z")
# Digits and commas that follow a word are no row of a CSV file.
_RUN = re.compile(r"[^\W\d] \d[\d.,]*,\Z")
_ONE_IN = re.compile(r" (?:in|out of) (?:every )?")


class Stated:
    """Read lazily: most figures are found where their digits stand, without reading the rest."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # Data gives its units in keys and column names, if at all.
        self._is_data = snapshot.kind in ("json", "tool", "table")

    def states(self, figure: Figure) -> bool:
        # Not all that a tool or a table shows is evidence, so theirs are never read in place.
        near = () if self._is_data else self._near_digits_of(figure)
        if any(figure.borne_out_by(f) and figure.period in ("", f.period) for f in near):
            return True
        # "$49" in a table does not make it "$49 a year" where the page also says "$49/mo".
        timeless = replace(figure, period="")
        alike = [found for found in self._within(figure) if timeless.borne_out_by(found)]
        if not figure.period or any(found.period == figure.period for found in alike):
            return bool(alike)
        return any(not found.period for found in alike) and not any(
            found.period and figure.same_number(found) for found in alike
        )

    def counts_otherwise(self, figure: Figure, text: str) -> bool:
        """Whether it has "three offices" where this text has "five offices"."""
        if not (figure.noun and (said := _COUNT_OF.match(text, figure.start))):
            return False
        things = said[1] if figure.kinds else re.escape(figure.noun)
        places = re.finditer(things.replace("-", "[ -]"), self._text)
        before = (self._text[max(at.start() - 10, 0) : at.start()] for at in places)
        counts = {found[1].lower() for found in map(_SMALL_COUNT.search, before) if found}
        values = {known.NUMBER_WORDS.get(count) or int(count) for count in counts}
        return bool(values) and figure.value not in values

    def closest(self, figure: Figure) -> list[Figure]:
        """Those of about its size, to show a writer what is there."""
        at = bisect_left(self._by_value, figure.value, key=_value)
        return [found for _, found in self._by_value[max(at - _CLOSEST, 0) : at + _CLOSEST]]

    @cached_property
    def figures(self) -> list[Figure]:
        idioms = [
            replace(Figure.exactly(value, kinds), text=word)
            for word in dict.fromkeys(_IDIOM.findall(self._text.lower()))
            for value, kinds in known.IDIOMS[word]
        ]
        return [*self._read(self._text, spelled=True), *idioms]

    def _within(self, figure: Figure) -> Iterator[Figure]:
        for (low, high), size in product(figure.spans, {1, figure.size}):
            start = bisect_left(self._by_value, low * size, key=_value)
            end = bisect_right(self._by_value, high * size, key=_value)
            yield from (found for _, found in self._by_value[start:end])

    @cached_property
    def _by_value(self) -> list[tuple[float, Figure]]:
        """Each different figure, under its value as written and in its base unit."""
        different = {
            (f.text, f.readings, f.kinds, f.open_to, f.noun, f.sign): f for f in self.figures
        }
        entries = [
            (value * size, figure)
            for figure in different.values()
            for (value, _), size in product(figure.readings, {1, figure.size})
        ]
        return sorted(entries, key=_value)

    def _near_digits_of(self, figure: Figure) -> Iterator[Figure]:
        if not (digits := DIGITS.search(figure.text)):
            return
        literal = re.escape(digits[0])
        places = re.finditer(rf"{literal}(?<![\d.,]{literal})(?!\d)", self._text)
        for place in islice(places, _PLACES_TRIED):
            start = max(place.start() - _CONTEXT, 0)
            window = self._text[start : place.end() + _CONTEXT]
            # A number at the window's edge may be cut in two.
            yield from (f for f in self._read(window) if f.start <= place.start() - start < f.end)

    def _read(self, text: str, spelled: bool = False) -> Iterator[Figure]:
        text = without_dates(text)
        figures = read_figures(text, grouping=self._grouping, spelled=spelled)
        cells = (f for f in read_pieces(text) if self._is_data or not _follows(_RUN, text, f))
        for figure in (*figures, *cells):
            if figure.text.lower() == "one day" and not _follows(_A_SPAN, text, figure):
                continue  # Some day.
            if figure.kinds:
                yield figure
            elif self._is_data or not _is_label(text, figure):
                yield from self._plain(text, figure)
        for part, whole in pairwise(figures):
            if _ONE_IN.fullmatch(text, part.end, whole.start) and part.value < whole.value <= 100:
                yield Figure.exactly(100 * part.value / whole.value, known.PERCENT)

    def _plain(self, text: str, figure: Figure) -> Iterator[Figure]:
        """A number with no unit may take one from a key, a column heading or a label."""
        if figure.counts_things:
            yield figure
            return
        reading = figure.readings[0]
        labelled = _PRICE_WORD.search(text, max(figure.start - 30, 0), figure.start)
        # Cents, a period, or "1.2 billion" of nothing in particular.
        like_money = (
            reading.step == 0.01 or figure.period or (reading.step > 99 and not figure.noun)
        )
        priced = self._is_data or labelled or like_money
        open_to = self._headings | (self._currencies if priced else frozenset())
        scaled = tuple(reading.times(factor) for factor in self._scales)
        changed = open_to or scaled
        yield (
            replace(figure, open_to=open_to, readings=figure.readings + scaled)
            if changed
            else figure
        )
        if self._is_data and reading.step < 1 and reading.value < 10:
            yield replace(figure, kinds=known.PERCENT, readings=(reading.times(100),))

    @cached_property
    def _text(self) -> str:
        return fold(f"{self.snapshot.text}\n\n\n\n{self.snapshot.title}")

    @cached_property
    def _grouping(self) -> bool:
        return not self._is_data and point_may_group(self._text)

    @cached_property
    def _currencies(self) -> frozenset[str]:
        return currencies_in(self._text) or known.CODES

    @cached_property
    def _headings(self) -> frozenset[str]:
        text = self._text
        percent = self._is_data or ("%" in text and _has_percent_heading(text))
        money = currencies_in(" ".join(_CURRENCY_HEADING.findall(text)).replace("US$", "$"))
        return money | (known.PERCENT if percent else frozenset())

    @cached_property
    def _scales(self) -> set[float]:
        if "illions" not in self._text and "housands" not in self._text:
            return set()
        return {known.SCALE_WORDS[word.lower()] for word in _IN_SCALE.findall(self._text)}


def currencies_in(text: str) -> frozenset[str]:
    signs = set(_CURRENCY.findall(text))
    return frozenset(code for sign in signs for code in known.CURRENCY_SIGNS[sign.lower()])


def _has_percent_heading(text: str) -> bool:
    places = (found.start() for found in re.finditer("%|percent", text))
    return any(_PERCENT_HEADING.search(text, max(at - 4, 0), at + 8) for at in places)


def _follows(pattern: re.Pattern[str], text: str, figure: Figure) -> bool:
    return bool(pattern.search(text, max(figure.start - _CONTEXT, 0), figure.start))


def _is_label(text: str, figure: Figure) -> bool:
    """The year in a footer or the digits in "Q3" must not vouch for a count."""
    return is_glued(text, figure) or (is_year(text, figure) and bool(figure.value % 50))
