"""Redoes a judge's arithmetic, and holds each of its numbers to a source."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import isclose

from signoff.core.arithmetic import BadExpression, evaluate
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.fact import Ruling
from signoff.grading.facts.figure import Figure, Reading, written
from signoff.grading.facts.numerals import DIGITS, read_digits
from signoff.grading.facts.source import Entry
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.steps import is_supposed

CALENDAR = frozenset({3, 4, 7, 12, 24, 30, 52, 60, 365})
_TEMPERATURE = {1.8, 5, 9, 32}
_SPELLED_COUNTS = set(range(2, 21))
_NUMBER = re.compile(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_GROUPING = re.compile(r"(?<=\d),(?=\d{3}\b)|[$€£]")
_DECIMAL_PLACES = re.compile(r",\s*-?\d\s*(?=\))")


def is_arithmetic(expression: str) -> bool:
    return len(_NUMBER.findall(expression)) > 1


def recomputed(
    mention: Mention,
    expression: str,
    quoted: Sequence[Entry],
    beside: Sequence[Figure],
    quoted_years: Sequence[int],
) -> dict[Mention, Ruling]:
    said, expression = mention.figure, _GROUPING.sub("", expression)
    try:
        value = float(evaluate(expression))
    except BadExpression:
        return {}
    examples = {m.figure: m for m in mention.others if _may_be_example(m)}
    stated = [*(entry.figure for entry in quoted), *beside]
    if not (said.money or said.percent):  # So many years after.
        stated += [replace(said, readings=(Reading(year, 1),)) for year in quoted_years]
    figures = [*stated, *examples]
    factors: set[float] = {100} if said.percent or any(f.percent for f in figures) else set()
    if any(f.period not in ("", said.period) or f.kinds & {"time", "months"} for f in figures):
        factors |= CALENDAR
    if not mention.statement.english and not said.kinds:  # A scale word that code does not know.
        factors |= {1e3, 1e4, 1e6, 1e8, 1e9}
    if any(f.kinds == said.kinds != frozenset() and f.size != said.size for f in stated):
        factors |= {f.size / said.size for f in stated} | {said.size / f.size for f in stated}
    # A column such as "Cost per 100 mg" says what its cells are worked out with.
    factors |= {read_digits(n, False)[0].value for n in DIGITS.findall(mention.statement.headers)}
    # The years between two that the sentence or the quoted values name.
    marks = {word for entry in quoted for label in entry.labels for word in label.words}
    years = [int(word[2:]) for word in marks | mention.words if word[:2] == "@y"]
    factors |= {later - earlier for later in years for earlier in years if later > earlier}
    used, missing = operands_of(expression, figures, factors)
    if not mention.statement.english and len(missing) == 1:  # A count in words, such as "dix".
        used, missing = operands_of(expression, figures, factors | _SPELLED_COUNTS)
    if said.kinds & {"celsius", "fahrenheit"}:
        missing = [number for number in missing if number not in _TEMPERATURE]
    elif said.percent:  # What is left of the whole.
        missing = [number for number in missing if number != 100]
    scales = {figure.scale for figure in used if not (said.percent or said.kinds == known.TIMES)}
    results = [abs(value) * scale for scale in {1, *scales & {said.scale}}]
    results += [abs(value) * 100] if said.percent else []
    if missing or not any(map(said.rounds, results)) or not set(used) & set(stated):
        return {}
    if said.direction > 0 > value or not _yields(said, used, stated, expression):
        return {}
    # With enough of 49/49, anything could be worked out.
    supply = Counter(figure.value for figure in figures)
    if _cancels(expression) or any(n > 2 * supply[f.value] for f, n in Counter(used).items()):
        return {}
    proofs = tuple(entry.proof for entry in quoted if entry.figure in used)
    ruling = Ruling("proved", "", proofs, f"{expression} = {written(value)}", said)
    return {examples[f]: replace(ruling, exact=f) for f in used if f in examples} | {
        mention: ruling
    }


def operands_of(
    expression: str, figures: Sequence[Figure], factors: Collection[float]
) -> tuple[list[Figure], list[float]]:
    """The figures that an expression's numbers stand for, and the numbers that stand for none.

    It may also multiply or divide by `factors`, and divide by the number of its terms.
    """
    bare = _DECIMAL_PLACES.sub("", expression) if "round" in expression else expression
    numbers = list(_NUMBER.finditer(bare))
    used, missing = [], []
    for number in numbers:
        value = float(number[0].replace("_", ""))
        before, after = bare[: number.start()].rstrip()[-1:], bare[number.end() :].lstrip()[:1]
        scales = bool({before, after} & set("*×/÷"))
        is_mean = before in ("/", "÷") and value == len(numbers) - 1 and "+" in bare
        # The whole, as in "1 - 49/59" and "1 + 0.2", or the 1 of a root.
        is_whole = value == 1 and bool(re.search(r"[/÷]|\b0\.\d", bare))
        if figure := next((f for f in figures if any(isclose(value, v) for v in _forms(f))), None):
            used.append(figure)
        elif not (is_whole or is_mean or (scales and value in factors)):
            missing.append(value)
    return used, missing


def _forms(figure: Figure) -> Iterator[float]:
    """20% goes into a sum as 0.2, 0.8 or 1.2, 30 cents as 0.3, and $1.2M may go in as 1.2."""
    for value, _ in figure.readings:
        yield from (value, value / figure.scale)
        if figure.money:
            yield value * figure.size
        if figure.percent:
            yield from (value / 100, 1 + value / 100, 1 - value / 100)


def _may_be_example(mention: Mention) -> bool:
    """Beyond English, code cannot read the words that would say so."""
    said = mention.figure
    in_words = said.text[0].isalpha() and said.value <= 12
    unreadable = not mention.statement.english and not said.kinds
    return is_supposed(mention) or in_words or unreadable


def _cancels(expression: str) -> bool:
    """Whether one of its numbers makes no difference, as in 59 + 49 - 49."""
    for number in set(_NUMBER.findall(expression)):
        nudged = re.sub(rf"(?<![\d.]){re.escape(number)}(?![\d.])", f"({number} * 2)", expression)
        with suppress(BadExpression):
            if evaluate(nudged) == evaluate(expression):
                return True
    return False


def _yields(
    said: Figure, used: Sequence[Figure], stated: Sequence[Figure], expression: str
) -> bool:
    """Whether such operands can give a result in this unit: no sum of prices is a headcount."""
    if said.kinds & {"celsius", "fahrenheit"}:
        return True
    if not re.search(r"[*×/÷^]", expression):
        return all(map(said.same_unit, used))
    # A rate of exchange, as in "€1 is $1.10", states the other currency.
    converts = (
        said.money and sum(f.money for f in set(used)) > 1 and any(map(said.same_unit, stated))
    )
    return (
        converts
        or any(map(said.same_unit, used))
        or bool(re.search(r"[/÷]", expression) and not said.money)
    )
