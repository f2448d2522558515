"""One plain step from proved figures: the change, share, sum or product that the wording asks for.

Only the nearest figures are tried, since each further result is one that a wrong number could hit.
Anything longer is for the judge to work out.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.fact import Proof, Ruling
from signoff.grading.facts.figure import Figure, Reading, written
from signoff.grading.facts.source import Entry, alike
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.subjects import named_values
from signoff.grading.facts.words import stems

PER_YEAR = {"year": 1, "quarter": 4, "month": 12, "week": 52, "day": 365}
_COMPARED = re.compile(
    r"\b(?:(more|higher|above|dearer|larger|bigger|premium|markup|ahead)"
    r"|less|lower|below|cheaper|smaller|fewer|off|discount|sav\w+)\b",
    re.I,
)
_THAN = re.compile(
    r" (?:(more|higher|dearer|larger|bigger)|less|lower|cheaper|smaller) than (?P<base>[\w' ]+)"
)
_MEAN = re.compile(r"\b(?:averag\w+|mean)\b", re.I)
_COMPOUND = re.compile(r"CAGR|compound|annual|a year|per year", re.I)
_YEARLY = re.compile(r"\b(?:year|annual)", re.I)
_FROM = re.compile(r"\b(?:from|von) (?:\w+ )?\Z", re.I)
_MOVED_FROM = re.compile(rf"\b({known.any_of(known.DIRECTIONS)}) from \Z", re.I)
_MOVED_TO = re.compile(rf"\b(?!up|down)({known.any_of(known.DIRECTIONS)}) to \Z", re.I)
_TO = re.compile(r"(?:\b(?:to|auf)|→) (?:\w+ )?\Z", re.I)
_SUPPOSED = re.compile(
    r"(?:\b(?:for|an?|of|so|if|over|across|on|say|für|pour|para|\w+ing)|[x×*]) ?(?:just )?\Z", re.I
)
_WOULD_COST = re.compile(r"(?: [a-z]+){0,3} (?:would|will|costs?|comes? to|runs?|totals?)\b")


class Operand(NamedTuple):
    # The source's exact value, not the sentence's rounded one.
    figure: Figure
    proofs: tuple[Proof, ...] = ()
    mention: Mention | None = None

    @property
    def value(self) -> float:
        return self.figure.value * self.figure.size

    def __str__(self) -> str:
        return written(self.figure.value)


class Step(NamedTuple):
    value: float
    working: str
    operands: Sequence[Operand]


def is_supposed(mention: Mention) -> bool:
    """An example, such as the 10 in "for 10 seats that is $490". It reports nothing."""
    figure = mention.figure
    lead_in = _SUPPOSED.search(mention.statement.text, max(figure.start - 20, 0), figure.start)
    would = _WOULD_COST.match(mention.statement.text, figure.end)
    return bool(lead_in or would) and not figure.percent


def against_direction(mention: Mention, entries: Sequence[Entry]) -> Ruling | None:
    """Such as "fell from $49 to $59", which is wrong whatever a source says."""
    said, text = mention.figure, mention.statement.text
    for old in (other.figure for other in mention.others if alike(other.figure, said)):
        verb = _MOVED_FROM.search(text, max(old.start - 30, 0), old.start)
        if verb and text[old.end : said.start] == " to " and not (old.negative or said.negative):
            rise = said.value * said.size - old.value * old.size
            if known.DIRECTIONS[verb[1].lower()] * rise < 0:
                way = "rise" if rise > 0 else "fall"
                return Ruling("contradicted", f'after {old.text} is a {way}, not "{verb[1]}".')
    # "Cables grew to $11M in 2019" leaves the old value to the row.
    verb = None if mention.others else _MOVED_TO.search(mention.before)
    if verb and len(mention.statement.dates) < 2 and (row := _in_row(mention, entries)):
        was, now = (each.figure for each in row)
        agreement = known.DIRECTIONS[verb[1].lower()] * (now.value - was.value)
        if agreement < 0 and said.restates(now) and not (was.negative or now.negative):
            step = Step(now.value - was.value, f"{row[1]} - {row[0]}", row)
            return _refuted(f'does not go with "{verb[1]}"', step)
    return None


def follow(
    mention: Mention, proved: Mapping[Mention, Ruling], entries: Sequence[Entry]
) -> dict[Mention, Ruling]:
    """The ruling on this figure, and on any example that it uses. Empty if no step applies.

    `proved` is what has been proved in its paragraph, item or row.
    """
    said = mention.figure
    operands = [
        Operand(_exact(other, ruling.exact), ruling.proofs, other)
        for other, ruling in proved.items()
        if other is not mention and ruling.exact
    ]
    operands.sort(key=lambda operand: _distance(mention, operand))
    change = _change(mention, operands, entries)
    if change and (ruling := _by_change(mention, *change)):
        return {mention: ruling}
    # "$40 more than Starter" leaves Starter's price unsaid.
    named = _named(mention, entries, mention.words) if mention.worked_out or said.period else []
    unsaid = {entry.figure.value: entry for entry in named}
    stated = {operand.figure.value for operand in operands}
    implied = [Operand(e.figure, (e.proof,)) for value, e in unsaid.items() if value not in stated]
    for step in _steps(mention, operands + implied if len(unsaid) < 3 else operands):
        if said.rounds(step.value / said.size):
            if reverse := _against_comparison(mention, step):
                return {mention: reverse}
            used = (operand.mention for operand in step.operands)
            ruling = _proved(said, step)
            examples = {m: replace(ruling, exact=m.figure) for m in used if m and m not in proved}
            return examples | {mention: ruling}
    return {}


def _against_comparison(mention: Mention, step: Step) -> Ruling | None:
    """Such as "$40 less than Starter", where Starter's is the lower price."""
    than = _THAN.match(mention.statement.text, mention.figure.end)
    if not than or len(step.operands) != 2 or not alike(*(each.figure for each in step.operands)):
        return None
    low, high = (
        stems(" ".join(label for proof in each.proofs for label in proof.labels))
        for each in sorted(step.operands, key=lambda each: each.value)
    )
    right, wrong = (low, high) if than[1] else (high, low)
    base = stems(than["base"])
    if base & (wrong - right) and not base & (right - wrong):
        fault = (
            f"goes the other way: {than['base']} has the {'higher' if than[1] else 'lower'} value."
        )
        return Ruling("contradicted", fault, _proofs(step))
    return None


def _exact(mention: Mention, stated: Figure) -> Figure:
    said = mention.figure
    reading = next((r for r in stated.readings if said.rounds(r.value)), stated.readings[0])
    size = stated.size if stated.kinds else said.size
    kinds, period = said.kinds or stated.kinds, said.period or stated.period
    return replace(said, readings=(reading,), kinds=kinds, size=size, period=period)


def _distance(mention: Mention, operand: Operand) -> tuple[bool, int]:
    def place(other: Mention) -> int:
        return other.statement.sentence.start + other.figure.start

    other = operand.mention or mention
    return other.statement is not mention.statement, abs(place(other) - place(mention))


def _change(
    mention: Mention, operands: Sequence[Operand], entries: Sequence[Entry]
) -> tuple[Operand, Operand] | None:
    """The old and the new value, from "from" and "to" or else from a row's dated columns."""
    if not (mention.figure.direction or mention.figure.percent):
        return None

    def after(word: re.Pattern[str]) -> Iterator[Operand]:
        for each in operands:
            other = each.mention
            if other and other.statement is mention.statement and word.search(other.before):
                yield each

    if old := next(after(_FROM), None):
        rest = (o for o in (*after(_TO), *operands) if o is not old and alike(old.figure, o.figure))
        return (old, new) if (new := next(rest, None)) else None
    return _in_row(mention, entries) if mention.figure.direction else None


def _in_row(mention: Mention, entries: Sequence[Entry]) -> tuple[Operand, Operand] | None:
    subject = mention.subject | stems(mention.statement.headers)
    row = {_when(entry): entry for entry in _named(mention, entries, subject) if entry.cell}
    years = {int(word[2:]) for word in mention.words if word[:2] == "@y"}
    times = sorted(when for when in row if when and (not years or when[0] <= max(years)))
    times = [when for when in times if len(years) < 2 or when[0] in years]
    if len(times) < 2 or len({row[when].line for when in times}) > 1:
        return None
    old, new = (Operand(row[when].figure, (row[when].proof,)) for when in times[-2:])
    return old, new


def _named(mention: Mention, entries: Sequence[Entry], words: frozenset[str]) -> list[Entry]:
    """The amounts of the subjects that these words name, for a difference or a ratio."""
    said = mention.figure
    if said.percent or said.kinds == known.TIMES:
        said = replace(said, kinds=frozenset(), open_to=known.CODES)
    subject = Mention(mention.statement, replace(said, period=""), mention.clause)
    subject.words = words
    named = named_values(subject, entries)
    prices = [entry for entry in named if entry.figure.money and entry.layout == "card"]
    return prices or named


def _when(entry: Entry) -> tuple[int, ...]:
    marks = entry.labels[1].words
    return tuple(int(m[2:]) for part in "yqmd" for m in sorted(marks) if m[:2] == f"@{part}")


def _by_change(mention: Mention, old: Operand, new: Operand) -> Ruling | None:
    said = mention.figure
    if not old.value or old.figure.negative or new.figure.negative:
        return None
    rise = new.value - old.value
    steps = [Step(rise, f"{new} - {old}", (old, new))] if alike(said, old.figure) else []
    if said.percent:
        steps.append(Step(100 * rise / old.value, f"({new} / {old} - 1) × 100", (old, new)))
    for step in steps:
        if said.rounds(abs(step.value) / said.size):
            if said.direction * rise >= 0:
                return _proved(said, step)
            return _refuted("goes the other way", step)
    if said.percent and said.direction and old.mention and new.mention and old.mention.figure.value:
        rounded = 100 * abs(new.mention.figure.value / old.mention.figure.value - 1)
        if said.rounds(rounded) or said.rounds(100 * abs(rise) / (new.value or 1)):
            return _refuted("is not the change between the source's exact values", steps[-1])
    return None


def _steps(mention: Mention, operands: Sequence[Operand]) -> Iterator[Step]:
    said = mention.figure
    # A figure with three digits of its own is too exact to be hit by chance.
    precise = len(re.sub(r"\D", "", said.text).strip("0")) > 2
    if said.percent or said.kinds == known.TIMES:
        amounts = [each for each in operands if each.value and not each.figure.percent]
        # "From $49 to $59, $10 or 20% more" compares the prices, not the $10.
        amounts.sort(key=lambda each: not each.figure.readings[0].step)
        pairs = (p for p in combinations(amounts[:4], 2) if alike(p[0].figure, p[1].figure))
        for pair in list(pairs)[: 6 if precise else 1]:
            yield from _ratios(mention, *sorted(pair, key=lambda each: each.value))
    same = [each for each in operands if alike(replace(said, period=""), each.figure)]
    for each in same[:2]:
        period = said.period or ("year" if _YEARLY.search(mention.wording) else "")
        given, wanted = PER_YEAR.get(each.figure.period), PER_YEAR.get(period)
        if given and wanted and given != wanted:
            yield Step(each.value * given / wanted, f"{each} × {given} / {wanted}", [each])
    if said.money:
        yield from _prices(mention, same[: 3 if precise else 2], operands)
    same = [each for each in same if alike(said, each.figure)]
    if mention.worked_out:
        for a, b in list(combinations(same[:3], 2))[: 3 if precise else 1]:
            low, high = sorted((a, b), key=lambda each: each.value)
            yield Step(high.value - low.value, f"{high} - {low}", (high, low))
        for terms in (same[:n] for n in range(2, len(same) + 1)):
            total, added = sum(term.value for term in terms), " + ".join(map(str, terms[::-1]))
            if _MEAN.search(mention.wording):
                yield Step(total / len(terms), f"({added}) / {len(terms)}", terms)
            elif not said.direction:
                yield Step(total, added, terms)


def _prices(
    mention: Mention, prices: Sequence[Operand], operands: Sequence[Operand]
) -> Iterator[Step]:
    """A price for so many, for one of so many, or with a discount."""
    supposed = [Operand(m.figure, (), m) for m in mention.others if is_supposed(m)]
    others = [each for each in (*operands, *supposed) if not each.figure.money]
    for price, other in product(prices, others[:3]):
        number, used = other.figure.value, (price, other)
        given, wanted = PER_YEAR.get(price.figure.period), PER_YEAR.get(mention.figure.period)
        if other.figure.percent:
            yield Step(price.value * number / 100, f"{price} × {other}%", used)
            yield Step(price.value * (1 - number / 100), f"{price} × (1 - {other}%)", used)
        elif given and wanted and given != wanted:
            working = f"{other} × {price} × {given} / {wanted}"
            yield Step(number * price.value * given / wanted, working, used)
        elif number > 1:
            yield Step(number * price.value, f"{other} × {price}", used)
            if other.proofs:
                yield Step(price.value / number, f"{price} / {other}", used)


def _ratios(mention: Mention, low: Operand, high: Operand) -> Iterator[Step]:
    """A rise is measured from the lower figure, and a cut from the higher."""
    said, pair, ratio = mention.figure, (low, high), high.value / low.value
    wording = mention.wording
    compared = _COMPARED.search(wording)
    way = said.direction or (0 if not compared else 1 if compared[1] else -1)
    if not said.percent:
        yield Step(ratio, f"{high} / {low}", pair)
        return
    unsaid = not way and (mention.worked_out or not mention.statement.english)
    if way > 0 or (unsaid and mention.statement.headers):
        yield Step(100 * (ratio - 1), f"({high} / {low} - 1) × 100", pair)
    if way < 0 or (unsaid and mention.statement.headers):
        yield Step(100 * (1 - 1 / ratio), f"(1 - {low} / {high}) × 100", pair)
    if not way:
        yield Step(100 / ratio, f"{low} / {high} × 100", pair)
    if way >= 0 and _COMPOUND.search(wording):
        spans = [(m.figure.value * m.figure.size / 12, m) for m in mention.others]
        years = [(span, m) for span, m in spans if "months" in m.figure.kinds]
        dated = [date.year for date in mention.statement.dates if date.year]
        for span, term in years[:1] or [(max(dated, default=0) - min(dated, default=0), mention)]:
            if span >= 1:
                working = f"(({high} / {low}) ** (1 / {written(span)}) - 1) × 100"
                used = (*pair, Operand(term.figure, (), term))
                yield Step(100 * (ratio ** (1 / span) - 1), working, used)


def _proved(said: Figure, step: Step) -> Ruling:
    periods = (each.figure.period for each in step.operands if said.same_unit(each.figure))
    reading = Reading(abs(step.value) / said.size, 0)
    exact = replace(said, readings=(reading,), period=said.period or next(periods, ""))
    return Ruling("proved", "", _proofs(step), f"{step.working} = {written(step.value)}", exact)


def _refuted(fault: str, step: Step) -> Ruling:
    way = "rise" if step.value > 0 else "fall"
    size = f"{abs(step.value):.1f}%" if "100" in step.working[-3:] else written(abs(step.value))
    return Ruling("contradicted", f"{fault}: {step.working} is a {way} of {size}.", _proofs(step))


def _proofs(step: Step) -> tuple[Proof, ...]:
    return tuple(dict.fromkeys(proof for operand in step.operands for proof in operand.proofs))
