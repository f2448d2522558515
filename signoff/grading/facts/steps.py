"""One plain step from proved figures: the change, share, sum or product that the wording asks for.

Only the nearest figures are tried, since each further result is one that a wrong number could hit.
Anything longer is for the judge to work out.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.dates import in_order
from signoff.grading.facts.figure import Figure, Reading, written
from signoff.grading.facts.statement import WAY, Mention
from signoff.grading.facts.subjects import named_values
from signoff.grading.facts.value import Ruling, Value, worked
from signoff.grading.facts.words import stems

_PER_YEAR = {"year": 1, "quarter": 4, "month": 12, "week": 52, "day": 365}
_THAN = re.compile(rf" (?:{WAY.pattern}) than ([\w' ]+)")
_MOVED = re.compile(rf"\b({known.any_of(known.DIRECTIONS)}) (from|(?<!up )(?<!down )to) \Z", re.I)
_FROM = re.compile(r"\b(?:from|von) (?:\w+ )?\Z", re.I)
_TO = re.compile(r"(?:\b(?:to|auf)|→) (?:\w+ )?\Z", re.I)
_CHANGE = "({1} / {0} - 1) × 100"

# A formula, and its operands.
_Step = tuple[str, Sequence[Value]]


def against_direction(mention: Mention, values: Sequence[Value]) -> Ruling | None:
    """Such as "fell from $49 to $59", which is wrong whatever a source says."""
    said, text = mention.figure, mention.statement.text
    old = next((m for m in mention.others if text[m.figure.end : said.start] == " to "), None)
    if not (verb := _MOVED.search((old or mention).before)) or (verb[2] == "from") != bool(old):
        return None
    pair = [Value(old.figure), Value(said)] if old and old.figure.alike(said) else []
    # "Cables grew to $11M in 2019" leaves the old value to the row.
    if not mention.others and len(mention.statement.dates) < 2:
        pair = _in_row(mention, values)
    if not pair or not said.restates(pair[1].figure) or any(v.figure.negative for v in pair):
        return None
    rise = worked("{1} - {0}", said, *_in_one_unit(said, pair))
    is_wrong = known.DIRECTIONS.get(verb[1].lower(), 0) * rise.figure.signed < 0
    return _refuted(f'does not go with "{verb[1]}"', rise) if is_wrong else None


def against_comparison(mention: Mention, operands: Sequence[Value]) -> Ruling | None:
    """Such as "$40 less than Starter", where Starter's is the lower price."""
    than = _THAN.match(mention.statement.text, mention.figure.end)
    if not than or len(operands) != 2 or not operands[0].figure.alike(operands[1].figure):
        return None
    ordered = sorted(operands, key=lambda each: mention.way * each.figure.value * each.figure.size)
    right, wrong = (stems(" ".join(w for p in v.proofs for w in p.labels)) for v in ordered)
    if not stems(than[1]) & (wrong - right) or stems(than[1]) & (right - wrong):
        return None
    fault = (
        f"goes the other way: {than[1]} has the {'higher' if mention.way > 0 else 'lower'} value."
    )
    return Ruling("contradicted", fault, (*ordered[0].proofs, *ordered[1].proofs))


def follow(
    mention: Mention, proved: Mapping[Mention, Value], values: Sequence[Value]
) -> dict[Mention, Ruling]:
    """The ruling on this figure, and on any example that it uses. Empty if no step applies.

    `proved` are the exact values behind the other figures of its paragraph, item or row.
    """
    said = mention.figure
    nearest = sorted(proved.keys() - {mention}, key=lambda other: _distance(mention, other))
    exact = _in_one_unit(said, [_exact(other.figure, proved[other]) for other in nearest])
    if ruling := _by_change(mention, dict(zip(nearest, exact, strict=True)), values):
        return {mention: ruling}
    # "$40 more than Starter" leaves Starter's price unsaid.
    named = _amounts(mention, values) if mention.worked_out or said.period else []
    unsaid = {value.figure.value: value for value in named if value.layout != "metric"}
    stated = {value.figure.value for value in exact}
    exact += [v for number, v in unsaid.items() if number not in stated and len(unsaid) < 3]
    examples = [Value(m.figure) for m in mention.others if m.is_supposed and m not in proved]
    for formula, operands in _steps(mention, exact, examples):
        periods = (each.figure.period for each in operands if said.same_unit(each.figure))
        result = worked(formula, replace(said, period=said.period or next(periods, "")), *operands)
        if said.rounds(result.figure.value):
            ruling = against_comparison(mention, operands) or result.proves()
            return with_examples(mention, ruling, operands)
    return {}


def with_examples(
    mention: Mention, ruling: Ruling, operands: Sequence[Value]
) -> dict[Mention, Ruling]:
    """A quantity that the sentence only supposes stands with the sum that uses it."""
    used = ((m, v) for m in mention.claimed for v in operands if v.figure is m.figure)
    return {m: replace(ruling, exact=value) for m, value in used} | {mention: ruling}


def _distance(mention: Mention, other: Mention) -> tuple[bool, int, int]:
    here, there = (m.statement.sentence.start + m.figure.start for m in (mention, other))
    return other.statement is not mention.statement, abs(here - there), there


def _exact(said: Figure, value: Value) -> Value:
    """The source's value, not the sentence's rounded one, with the unit that either gives."""
    stated = value.figure
    reading = next((r for r in stated.readings if said.rounds(r.value)), stated.readings[0])
    size = said.size if said.kinds else stated.size
    reading = reading.times(stated.size / size if stated.kinds else 1)
    kinds, period = said.kinds or stated.kinds, said.period or stated.period
    figure = replace(said, readings=(reading,), kinds=kinds, size=size, period=period)
    return replace(value, figure=figure)


def _in_one_unit(said: Figure, values: Sequence[Value]) -> list[Value]:
    sizes, converted = {said.kinds: said.size}, []
    for value, figure in ((value, value.figure) for value in values):
        size = sizes.setdefault(figure.kinds, figure.size) if not figure.money else said.size
        readings = (figure.readings[0].times(figure.size / size),)
        converted.append(replace(value, figure=replace(figure, readings=readings, size=size)))
    return converted


def _amounts(mention: Mention, values: Sequence[Value]) -> list[Value]:
    """Those of the subjects that it names, for a difference or a ratio."""
    like = replace(mention.figure, period="")
    if like.percent or like.kinds == known.TIMES:
        like = replace(like, kinds=frozenset(), open_to=known.CODES)
    named = named_values(mention, values, like)
    return [value for value in named if value.figure.money and value.layout == "card"] or named


def _in_row(mention: Mention, values: Sequence[Value]) -> list[Value]:
    """The old and the new value, from the dated columns of the row that it names."""
    named = _amounts(mention, values)
    rows = {(value.group, value.labels[:2]) for value in named if value.layout == "cell"}
    its = (v for v in values if len(rows) == 1 and (v.group, v.labels[:2]) in rows)
    row = {in_order(value.labels.time): value for value in its}
    years = {int(word[2:]) for word in mention.words if word[:2] == "@y"}
    times = sorted(time for time in row if time and (not years or time[0] <= max(years)))
    times = [time for time in times if len(years) < 2 or time[0] in years]
    return [row[time] for time in times[-2:]] if times[1:] else []


def _by_change(
    mention: Mention, proved: Mapping[Mention, Value], values: Sequence[Value]
) -> Ruling | None:
    """Between the figures after "from" and "to", or else a row's."""
    said, own = mention.figure, [m for m in proved if m.statement is mention.statement]
    ends = [m for m in own if _FROM.search(m.before)][:1]
    later = (*(m for m in own if _TO.search(m.before)), *proved)
    ends += [m for m in later if ends and m is not ends[0] and ends[0].figure.alike(m.figure)][:1]
    pair = [proved[m] for m in ends] or (_in_row(mention, values) if said.direction else [])
    if len(pair) < 2 or any(each.figure.signed <= 0 for each in pair):
        return None
    formulas = ["{1} - {0}"] * (said.alike(pair[0].figure) and bool(said.direction or said.percent))
    formulas += [_CHANGE] * (said.percent and not said.in_points)
    for formula in formulas:
        change = worked(formula, said, *pair)
        if said.rounds(change.figure.value):
            is_right = said.direction * change.figure.signed >= 0
            return change.proves() if is_right else _refuted("goes the other way", change)
    is_change = said.percent and formulas and (said.direction or said.in_points)
    if is_change and ends and ends[0].figure.value:
        # It is worked out from the rounded figures, from the wrong end, or as a ratio for points.
        rounded = worked(_CHANGE, said, *(Value(m.figure) for m in ends))
        if any(said.rounds(v.figure.value) for v in (rounded, worked(_CHANGE, said, *pair[::-1]))):
            right = worked(formulas[-1], said, *pair)
            return _refuted("is not the change between the source's exact values", right)
    return None


def _steps(mention: Mention, operands: Sequence[Value], examples: list[Value]) -> Iterator[_Step]:
    said, wording = mention.figure, mention.wording.lower()
    precise = said.is_precise
    if (said.percent and not said.in_points) or said.kinds == known.TIMES:
        amounts = [each for each in operands if each.figure.value and not each.figure.percent]
        # "From $49 to $59, $10 or 20% more" compares the prices, not the $10.
        amounts.sort(key=lambda each: bool(each.working))
        for pair in _pairs(amounts[:4])[: 6 if precise else 1]:
            yield from _ratios(mention, pair)
    same = [each for each in operands if replace(said, period="").alike(each.figure)]
    wanted = _PER_YEAR.get(said.period or ("year" if re.search("year|annual", wording) else ""))
    counts = [each for each in (*operands, *examples) if not each.figure.money][:3] * said.money
    for price, count in product(same[: 3 if precise else 2], [None, *counts]):
        given = _PER_YEAR.get(price.figure.period)
        converted = f" × {given} / {wanted}" if given and wanted and given != wanted else ""
        if not count:
            yield from [("{}" + converted, [price])] * bool(converted)
        elif count.figure.percent:
            yield from ((f, [price, count]) for f in ("{} × {} / 100", "{} × (1 - {} / 100)"))
        elif count.figure.value > 1:
            yield "{} × {}" + converted * bool(said.period), [count, price]
    same = [each for each in same if said.alike(each.figure) and mention.worked_out]
    yield from (("{1} - {0}", pair) for pair in _pairs(same[:3])[: 3 if precise else 1])
    for n in range(2, len(same) + 1):
        if re.search(r"\b(?:averag\w+|mean)\b", wording):
            yield f"({' + '.join(['{}'] * n)}) / {n}", same[:n][::-1]
        elif not said.direction:
            yield " + ".join(["{}"] * n), same[:n][::-1]


def _pairs(values: Sequence[Value]) -> list[list[Value]]:
    """The lower one first."""
    pairs = (pair for pair in combinations(values, 2) if pair[0].figure.alike(pair[1].figure))
    return [sorted(pair, key=lambda each: each.figure.value) for pair in pairs]


def _ratios(mention: Mention, pair: list[Value]) -> Iterator[_Step]:
    """A rise is measured from the lower figure, and a cut from the higher."""
    said, statement = mention.figure, mention.statement
    if not said.percent:
        yield "{1} / {0}", pair
        return
    word = WAY.search(mention.wording)
    way = mention.way or (known.WAYS.get(word[0].lower(), 0) if word else 0)
    formulas = {1: _CHANGE, -1: "(1 - {0} / {1}) × 100", 0: "{0} / {1} × 100"}
    unsaid = not way and statement.headers and (mention.worked_out or not statement.english)
    yield from ((formula, pair) for key, formula in formulas.items() if unsaid or key == way)
    if way >= 0 and re.search(r"CAGR|compound|annual|(?:a|per) year", mention.wording, re.I):
        years = [date.year for date in statement.dates if date.year] or [0]
        terms = (m.figure for m in mention.others if "months" in m.figure.kinds)
        term = next(terms, replace(said, readings=(Reading(max(years) - min(years), 1),), size=12))
        if (span := term.value * term.size / 12) >= 1:
            yield f"(({{1}} / {{0}}) ** (1 / {span:g}) - 1) × 100", [*pair, Value(term)]


def _refuted(fault: str, change: Value) -> Ruling:
    figure = change.figure
    unit = " points" if "/" not in change.working else "%"
    size = f"{figure.value:.1f}{unit}" if figure.percent else written(figure.value)
    fault = f"{fault}: {change.working} is a {'fall' if figure.negative else 'rise'} of {size}."
    return Ruling("contradicted", fault, change.proofs)
