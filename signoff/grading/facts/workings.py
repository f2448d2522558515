"""Verifies what a judge offers for an open fact. Code finds each quote and redoes the sums."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import pairwise
from math import ceil, floor, isclose

from signoff.core.arithmetic import BadExpression, evaluate
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.conversions import Unit, converted, units_at
from signoff.grading.facts.fact import Fact, Working
from signoff.grading.facts.figure import Figure, written
from signoff.grading.facts.holding import hold
from signoff.grading.facts.numerals import numerals_in
from signoff.grading.facts.operands import CALENDAR, NUMBER, operands_of
from signoff.grading.facts.proposals import verify_proposed_figure
from signoff.grading.facts.reader import figures_in
from signoff.grading.facts.source import Quote
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.steps import against_comparison, with_examples
from signoff.grading.facts.subjects import Doubt, displacement
from signoff.grading.facts.value import Ruling, Value
from signoff.grading.facts.words import LIST_GAP, stem, stems

_CLOCK = re.compile(r"\b(\d\d?)(?=:\d\d| ?[ap]\.?m\b)(?::(\d\d))? ?(?:([ap])\.?m\b)?", re.I)
_DAY = 86_400
_GIVEN = re.compile(r"^(?:With|Take|Given|In an?) \Z|\b(?:If|if|Suppose|[Aa]ssum\w+)\b")
_TEMPERATURE = {"celsius", "fahrenheit"}
_TWOFOLD = stems("both pair couple half twice double round return midpoint middle")
_OF_TIME = stems(" ".join([*known.PERIODS, "annual", "weekday", "fortnight", "semester"]))
_POWERS_OF_TEN = {10.0**power for power in range(-3, 10)}
# From one customary unit to another or to a metric one: lengths, areas, volumes and weights.
_CONVERSIONS = {
    *(2.54, 25.4, 0.0254, 0.3048, 30.48, 0.9144, 1.609, 1.852, 12, 3, 5280),
    *(0.0929, 0.4047, 2.59, 43_560, 29.57, 236.6, 0.473, 0.946, 3.785, 4.546),
    *(28.35, 0.4536, 453.6, 16, 1024),
}


def why_refused(fact: Fact, workings: Sequence[Working]) -> str:
    """A few words for the judge's second try, which does not see its first."""
    if not (own := [w for w in workings if w.item in fact.text or fact.text in w.item]):
        return "it had no working"
    if (expression := own[0].expression) in ("proposal", "absent"):
        return f'the sentence does not read as "{expression}"'
    with suppress(BadExpression):
        result = written(float(evaluate(_bare(expression))))
        return f"{expression} = {result} is not that figure, or has an unquoted or unfitting number"
    return f"the quotes do not give this {fact.kind}, in this unit and of this subject"


@dataclass(frozen=True)
class Offer:
    """A working for one figure, with all that it may rest on."""

    mention: Mention
    expression: str
    # Those that code has found. What rests on one that it has not will lack its operand.
    quotes: Sequence[Quote]
    # Those of the sources that the sentence is held to.
    values: Sequence[Value]
    # The task's figures and the report's others, each of which must stand by itself.
    beside: Sequence[Value]
    today: date
    # The sources' days of publication that the judge has quoted.
    published: Sequence[date]

    def verified(self) -> dict[Mention, Ruling]:
        """The figure and any example that it uses, if proved."""
        mention, figure = self.mention, self.mention.figure
        if self.expression == "proposal":
            ruling = verify_proposed_figure(mention)
        elif len(NUMBER.findall(self.expression)) > 1:
            if found := self._recomputed():
                return found
            ruling = self._time_between()
        elif self.expression == "count":
            ruling = self._counted() or self._stated()
        else:
            ruling = self._stated() or self._time_between()
        ruling = ruling or self._converted() or self._example()
        return {mention: replace(ruling, exact=ruling.exact or Value(figure))} if ruling else {}

    @property
    def _quoted(self) -> list[Value]:
        return [value for value in self.values if any(q.holds(value) for q in self.quotes)]

    def _proved(self, working: str = "") -> Ruling:
        return Ruling("proved", "", tuple(quote.proof for quote in self.quotes), working)

    def _stated(self) -> Ruling | None:
        """In words, a unit or a language that code could not match by itself."""
        said, quoted = self.mention.figure, self._quoted
        if any(said.restates(value.figure) for value in quoted):
            ruling = hold(self.mention, self.values, quoted)
            return ruling if ruling.state == "proved" else None
        sizes = {v: v.figure.value * v.figure.size / said.size for v in quoted if not v.struck}
        bounded = (v for v, size in sizes.items() if said.alike(v.figure) and _is_bound(said, size))
        if not all(map(self._is_anothers, bounded)):
            return self._proved()
        # A summary repeats what the report works out elsewhere.
        may_repeat = self.mention.worked_out or not self.mention.statement.sentence.claim.marks
        repeated = (v.figure for v in self.beside if may_repeat and v.working)
        if any(
            said.restates(f) and said.alike(f) and said.direction * f.direction >= 0
            for f in repeated
        ):
            return self._proved("As worked out in the report")
        for quote in self.quotes if not (said.money or said.percent) else ():
            # Code knows few number words beyond English.
            in_words = not (quote.source.english or re.search(r"\d", quote.text) or said.value > 12)
            same = (n for n in quote.numerals if said.same_number(n) and not n.text.isalpha())
            if in_words or any(not self._is_other_kind(numeral, quote) for numeral in same):
                return self._proved()
        return None

    @property
    def _units(self) -> list[Unit]:
        return units_at(self.mention.statement.sentence.text, self.mention.figure.start)

    def _measures(self) -> Iterator[tuple[Value, list[Unit], list[float]]]:
        """Each quoted number that is a measure, with its units and its size in the sentence's."""
        said, new = self.mention.figure, self._units
        is_unread = not (said.kinds or self.mention.statement.english)
        is_gap = bool(self.mention.way or self.mention.worked_out)
        for quote in self.quotes:
            read = [value for value in self.values if quote.holds(value)]
            starts = {value.figure.start for value in read}
            read += [Value(n, (quote.proof,)) for n in quote.numerals if n.start not in starts]
            for value in (value for value in read if not value.struck):
                place = quote.source.proof(value.figure.start, value.figure.end)
                old = units_at(place.text, place.span[0])
                may_be_any = not (value.figure.kinds or quote.source.english)
                if (old and (new or is_unread)) or (new and may_be_any):
                    yield value, old, list(converted(value.figure, old, new, difference=is_gap))

    def _converted(self) -> Ruling | None:
        """Code converts by itself. Only for a unit that it cannot read does the sum say which."""
        said, offered = self.mention.figure, 0.0
        with suppress(BadExpression):
            offered = float(evaluate(_bare(self.expression)))
        for value, old, sizes in self._measures():
            stated = value.figure
            if said.restates(stated) or self._is_anothers(value):
                continue
            if said.period and stated.period not in ("", said.period):
                continue
            for size in sizes:
                is_meant = (old and self._units) or isclose(size, offered, rel_tol=0.01)
                is_meant = is_meant or (old and isclose(size, stated.value))
                if is_meant and said.negative == (size < 0) and self._is_near(abs(size)):
                    return self._proved(f"{stated.text} converts to {written(size)}")
        return None

    def _is_misconverted(self, used: Sequence[Value], expression: str, result: float) -> bool:
        """One measure gives only its true conversion, or that times or over a count."""
        if len(used) > 1 or self.mention.figure.period or self.mention.words & _OF_TIME:
            return False
        own = [s for v, old, s in self._measures() if old and v.figure.same_number(used[0].figure)]
        counts = {float(n) for n in NUMBER.findall(expression) if n.isdigit() and int(n)}
        counts -= {100, 1000} | ({10} if self.mention.statement.english else set())
        times = {1, *counts, *(1 / count for count in counts)}
        true = (size * n for sizes in own for size in sizes for n in times)
        scales = 1, self.mention.figure.scale
        return bool(own) and not any(
            isclose(n, result * scale, rel_tol=0.01) for n in true for scale in scales
        )

    def _is_other_kind(self, numeral: Figure, quote: Quote) -> bool:
        """Whether code can see that these equal digits are a year or another quantity."""
        mention, said, english = self.mention, self.mention.figure, self.mention.statement.english
        if any(each.start <= numeral.start < each.end for each in quote.dates):
            return english and not mention.words & stems("year date deadline")
        read = (v.figure for v in self.values if quote.holds(v))
        stated = next((f for f in read if f.start <= numeral.start < f.end), numeral)
        if (said.kinds and stated.kinds) or (english and said.scale != stated.scale):
            return True
        if said.kinds:  # "205 degrees" may be 205 °F, and "205 customers" is not.
            return stated.noun in known.COUNTED
        # In "RTX 5070 cards", "from 7,5 to 17,3%" and "13 000 yens", the unit is said otherwise.
        if stated.name and stem(stated.name) in mention.words:
            return False
        if any(stated.kinds & other.figure.kinds for other in mention.others):
            return english and said.noun in known.COUNTED
        is_typed = stated.money or stated.percent
        is_other = is_typed or (english and said.counts_things and stated is not numeral)
        return is_other and stem(said.noun) not in stems(stated.text)

    def _counted(self) -> Ruling | None:
        """Each thing is quoted once, or all in one list."""
        said, quotes = self.mention.figure, self.quotes
        in_order = sorted(quotes, key=lambda quote: (quote.source.address, quote.start))
        overlap = any(a.source is b.source and a.end > b.start for a, b in pairwise(in_order))
        listed = len(LIST_GAP.split(quotes[0].text)) if len(quotes) == 1 else len(quotes)
        # Nobody can have counted more of them than their own source says there are.
        noun = stem(self.mention.statement.counted(said))
        addresses = {quote.source.address for quote in quotes}
        theirs = (v.figure for v in self.values if v.proofs[0].address in addresses)
        most = max((f.value for f in theirs if noun and noun == stem(f.noun)), default=listed)
        is_right = listed == said.value <= most and not (said.kinds or overlap)
        return self._proved(f"{listed} counted") if is_right else None

    def _time_between(self) -> Ruling | None:
        """Dates and times of day go into no sum, so code counts from first to last, or to today."""
        said = self.mention.figure
        moments = {day.toordinal() * _DAY: str(day) for day in self.published}
        for stated in (each for quote in self.quotes for each in quote.dates):
            with suppress(ValueError):
                day = date(stated.year, stated.month or 1, stated.day or 1)
                moments[day.toordinal() * _DAY] = str(day)
        if len(moments) == 1 and self.expression:
            moments[self.today.toordinal() * _DAY] = str(self.today)
        for clock in _CLOCK.finditer("" if moments else " ".join(q.text for q in self.quotes)):
            hour = int(clock[1]) % 12 + 12 * (clock[3] in "pP") if clock[3] else int(clock[1])
            moments[3600 * hour + 60 * int(clock[2] or 0)] = clock[0].strip()
        if len(moments) < 2 or not said.is_duration:
            return None
        first, last = min(moments), max(moments)
        length = (last - first) / said.size / (1 if "time" in said.kinds else 30.44 * _DAY)
        # An age is rounded down.
        fits = said.rounds(length) or said.value == int(length) or _is_bound(said, length)
        return self._proved(f"{moments[first]} to {moments[last]}") if fits else None

    def _example(self) -> Ruling | None:
        """The four of "four passes cost $120": a source's price times it gives that total."""
        said = self.mention.figure
        if said.money or said.percent:
            return None
        # A column's heading, such as "Twelve months", says what is worked out under it.
        if self.mention.statement.sentence.claim.kind == "header" and _may_be_example(self.mention):
            return Ruling("proved", working="A column's own term")
        totals = [v.figure.value for v in self.beside if v.figure.money and v.working]
        totals += [m.figure.value for m in self.mention.claimed if m.figure.money]
        for price in self.values if said.value > 1 and _may_be_example(self.mention) else ():
            product = price.figure.value * said.value
            yearly = 12 * product if price.figure.period == "month" else product
            if price.figure.money and any(isclose(t, n) for t in totals for n in (product, yearly)):
                working = f"{written(said.value)} × {price.figure.text} = {written(product)}"
                return Ruling("proved", "", price.proofs, working)
        return None

    def _recomputed(self) -> dict[Mention, Ruling]:
        mention, said, expression = self.mention, self.mention.figure, _bare(self.expression)
        try:
            result = float(evaluate(expression))
        except BadExpression:
            return {}
        stated = [*self._quoted, *self.beside, *self._unread()]
        stated.sort(key=lambda value: not said.same_unit(value.figure))
        examples = [Value(m.figure) for m in mention.claimed if _may_be_example(m)]
        given = stated + examples
        factors = self._factors([value.figure for value in given])
        used, missing = operands_of(expression, given, factors)
        if len(missing) == 1 and not mention.statement.english:  # A count in words, such as "dix".
            used, missing = operands_of(expression, given, factors | set(range(21)))
        # "A family of four" may go in as two and two.
        if parted := [e for e in examples if missing[1:] and e.figure.value == sum(missing) < 13]:
            used, missing = used + parted, []
        # What is left of the whole or of an hour, and where Fahrenheit starts.
        origins: dict[float, object] = {
            100: said.percent,
            60: said.is_duration,
            32: said.kinds & _TEMPERATURE,
        }
        is_sourced = all(map(origins.get, missing)) and set(used) & set(stated)
        if not is_sourced or _is_padded(expression, used, given):
            return {}
        if self._is_misconverted(used, expression, result):
            return {}
        if not (self._comes_to(result, used) and self._is_about_it(used, expression)):
            return {}
        proofs = tuple(dict.fromkeys(proof for value in used for proof in value.proofs))
        ruling = Ruling("proved", "", proofs, f"{expression} = {written(result)}", Value(said))
        supposed = [e for e in examples if any(e.figure.same_number(v.figure) for v in used)]
        return with_examples(mention, ruling, supposed)

    def _comes_to(self, result: float, used: Sequence[Value]) -> bool:
        """A sum may be in millions, and a percentage may be left as a fraction."""
        said = self.mention.figure
        is_scaled = any(value.figure.scale > 1 for value in used)
        scales = {1, said.scale if is_scaled else 1, 100 if said.percent else 1}
        fits = any(self._is_near(abs(result) * scale) for scale in scales)
        # It takes 9 visits to cover the price of 8.3.
        fits |= not said.kinds and result > 1 and said.value in (floor(result), ceil(result))
        return fits and not said.direction > 0 > result

    def _is_near(self, exact: float) -> bool:
        said = self.mention.figure
        # Beyond English, code knows few of the words for "about".
        hedge = said.hedge or ("" if self.mention.statement.english else "about")
        loose = replace(said, hedge=hedge)
        return said.rounds(exact) or loose.rounds(exact) or _is_bound(said, exact)

    def _unread(self) -> Iterator[Value]:
        """The quotes' other numbers, as in "30ct". A year can give only a time or a count."""
        said, read = self.mention.figure, self._quoted
        # Any value may go in as the sentence would write it: an hour as 60, $300M as 0.3.
        for value in (value for value in read if value.figure.kinds & said.kinds):
            reading = value.figure.readings[0].times(value.figure.size / said.size / said.scale)
            yield replace(value, figure=replace(value.figure, readings=(reading,)))
        for quote in self.quotes:
            for numeral in quote.numerals:
                is_date = any(each.start <= numeral.start < each.end for each in quote.dates)
                is_read = any(v.figure.start <= numeral.start < v.figure.end for v in read)
                if not (is_read or (is_date and (said.money or said.percent))):
                    yield Value(numeral, (quote.proof,))

    def _factors(self, given: Sequence[Figure]) -> set[float]:
        """What it may multiply or divide by with no source, as far as its words call for that."""
        said, statement = self.mention.figure, self.mention.statement
        words, foreign = self.mention.words | statement.context, not statement.english
        # A column such as "Cost per 100 mg" says what its cells are worked out with.
        per = re.findall(r"(?:\bper |/)[\d,]+", statement.text)
        factors = {figure.value for figure in numerals_in(" ; ".join([statement.headers, *per]))}
        factors |= {2} if words & _TWOFOLD else set()
        factors |= {100} if any(f.percent or f.size == 0.01 for f in (said, *given)) else set()
        units = {(value.figure.kinds, value.figure.size) for value in self._quoted}
        is_same = said.kinds and units == {(said.kinds, said.size)}
        converts = not (is_same or said.money or said.percent)
        if foreign or said.period or words & _OF_TIME or (converts and said.is_duration):
            factors |= CALENDAR | {2, 5, 10, 26, 52 / 12, 365.25 / 12, 3600}
        if converts and not said.is_duration and (foreign or said.kinds or not said.counts_things):
            factors |= _POWERS_OF_TEN | _CONVERSIONS | {1 / factor for factor in _CONVERSIONS}
        for _, old, _ in self._measures() if self._units else ():
            factors |= {b / a for k, a in self._units for kind, b in old if k == kind}
        factors |= {1.8, 5, 9} if said.kinds & _TEMPERATURE else set()
        # Such as "a dozen", which by itself is no figure to check.
        checked = {mention.figure.value for mention in statement.mentions}
        factors |= {figure.value for figure in figures_in(statement.text)} - checked
        # The years between two that the sentence or the quotes name.
        marks = words.union(*(value.labels.time for value in self._quoted))
        years = [int(word[2:]) for word in marks if word[:2] == "@y"]
        return factors | {abs(one - other) for one in years for other in years if one != other}

    def _is_about_it(self, used: Sequence[Value], expression: str) -> bool:
        """No sum of prices is a headcount, and one plan's price does not give another's."""
        said = self.mention.figure
        alike = [value for value in dict.fromkeys(used) if said.same_unit(value.figure)]
        is_anothers = len(alike) == 1 and self._is_anothers(alike[0])
        is_ratio = said.in_points and alike[1:] and re.search(r"/ ?(?!100\b)\d\d", expression)
        if is_anothers or is_ratio or against_comparison(self.mention, alike):
            return False
        if said.kinds & _TEMPERATURE or not (said.kinds or self.mention.statement.english):
            return True
        bare = (v for v in used if not (v.figure.kinds or v.figure.counts_things) and v.proofs)
        fitting = {*alike, *bare}
        if not re.search(r"[*×/÷^]", expression):
            return fitting >= set(used)
        weights = {value for value, old, sizes in self._measures() if old and sizes}
        prices = {value for value in used if value.figure.money} - weights
        if not said.money:
            return bool(alike or re.search(r"[/÷]", expression) or not prices)
        # A rate of exchange, as in "€1 is $1.10", states the other currency.
        is_rate = len(prices) > 1 and any(said.same_unit(v.figure) for v in self._quoted)
        return bool(alike or is_rate or (fitting and not prices))

    def _is_anothers(self, value: Value) -> bool:
        """Whether the sentence could not have given this value itself, for its subject."""
        mention = Mention(self.mention.statement, value.figure, self.mention.clause)
        mention.near, mention.words, mention.way = self.mention.near, self.mention.words, 0
        is_plain = value.is_headed and not self.mention.way
        return is_plain and displacement(mention, value, self.values)[0] is Doubt.CERTAIN


def _bare(expression: str) -> str:
    """Without what people add to a sum: its result, separators and signs of currency."""
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£¥]|\s*[=≈].*", "", expression)
    return re.sub(r"([\d.]+) ?%", r"(\1 / 100)", text).replace(" x ", " * ")


def _is_bound(said: Figure, exact: float) -> bool:
    """$299 is "under $500", but a bound that is further off than twice says too little."""
    if said.hedge in ("over", "at least"):
        return said.value <= exact <= 2 * said.value
    return said.hedge == "under" and said.value / 2 <= exact < said.value


def _may_be_example(mention: Mention) -> bool:
    """In a table's labels and beyond English, no words say that a quantity is supposed."""
    said, statement = mention.figure, mention.statement
    is_small = said.text[0].isalpha() and said.value <= 12
    is_label = statement.sentence.column is not None and said.noun not in known.COUNTED
    unworded = (is_label or not statement.english) and not (said.money or said.percent)
    is_given = not said.percent and _GIVEN.search(mention.before)
    return bool(mention.is_supposed or is_small or unworded or is_given)


def _is_padded(expression: str, used: Sequence[Value], given: Sequence[Value]) -> bool:
    """With enough of 49/49 anything could be worked out, and 59 + 49 - 49 is only 59."""
    supply = Counter(value.figure.value for value in given)
    is_repeated = any(n > 2 * supply[value.figure.value] for value, n in Counter(used).items())
    if is_repeated and re.search("[-/÷]", expression):
        return True
    for number in set(NUMBER.findall(expression)) - {"1", "100"}:
        nudged = re.sub(rf"(?<![\d.]){re.escape(number)}(?![\d.])", f"({number} * 2)", expression)
        with suppress(BadExpression):
            if evaluate(nudged) == evaluate(expression):
                return True
    return False
