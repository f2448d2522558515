"""Holds each number in a model's arithmetic to a value that it could stand for."""

import re
from collections.abc import Collection, Iterator, Sequence
from math import isclose

from signoff.grading.facts.figure import Figure
from signoff.grading.facts.value import Value

CALENDAR = frozenset({3, 4, 7, 12, 24, 30, 52, 60, 365})
NUMBER = re.compile(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_DECIMAL_PLACES = re.compile(r",\s*-?\d\s*(?=\))")


def operands_of(
    expression: str, values: Sequence[Value], factors: Collection[float]
) -> tuple[list[Value], list[float]]:
    """The values that an expression's numbers stand for, and the numbers that stand for none.

    It may also multiply or divide by about one of `factors`, and divide by the number of its terms.
    """
    bare = _DECIMAL_PLACES.sub("", expression) if "round" in expression else expression
    numbers = list(NUMBER.finditer(bare))
    used, missing = [], []
    for found in numbers:
        number = float(found[0].replace("_", ""))
        before, after = bare[: found.start()].rstrip()[-1:], bare[found.end() :].lstrip()[:1]
        scales = bool({before, after} & set("*×/÷"))
        is_factor = scales and any(_is_about(number, factor) for factor in factors)
        is_mean = before in ("/", "÷") and number == len(numbers) - 1 and "+" in bare
        # The whole, as in "1 - 49/59" and "1 + 0.2", or the 1 of a root.
        is_whole = number == 1 and bool(re.search(r"[/÷]|\b0\.\d", bare))
        meant = (v for v in values if any(isclose(number, form) for form in _forms(v.figure)))
        if value := next(meant, None):
            used.append(value)
        elif not (is_whole or is_mean or is_factor):
            missing.append(number)
    return used, missing


def _is_about(number: float, factor: float) -> bool:
    """A mile is 1.6 km or 1.609, but a year is not 364 days."""
    return isclose(number, factor, rel_tol=0.01 if round(factor, 6) % 1 else 1e-9)


def _forms(figure: Figure) -> Iterator[float]:
    """20% goes into a sum as 0.2, 0.8 or 1.2, 30 cents as 0.3, and $1.2M may go in as 1.2."""
    for value, _ in figure.readings:
        yield from (value, value / figure.scale)
        if figure.money:
            yield value * figure.size
        if figure.percent:
            yield from (value / 100, 1 + value / 100, 1 - value / 100)
