"""A tool's result is evidence, but not for a number that the writer put into it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from signoff.core.snapshot import Snapshot
from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.reader import fold, read_figures, read_pieces
from signoff.grading.numbers.stated import Stated
from signoff.grading.numbers.vocabulary import PERCENT

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OPERAND = re.compile(r"(?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")
_DECIMAL_PLACES = re.compile(r"(?<=,)\s*-?\d\s*(?=\))")
# Days, weeks and months in a year and the like, which no source needs to state.
_CALENDAR = {7, 12, 24, 52, 60, 365}
_FOR_RATIOS = {1, 100}
_FACTOR = re.compile(r"[*×/÷]\s*(\d+)|(\d+)(?=\s*[*×])")
_TIMES_100 = re.compile(r"[*×]\s*100\b|\b100(?:\.0)?\s*[*×]")

_SELECT = re.compile(r"\s*\(?\s*(?:select|with|values)\b", re.I)
_CONDITION = re.compile(
    r"\b(?:where|having|when|limit|offset|(?:order|group)\s+by)\b(?:(?!\b(?:select|then)\b)[^()])*",
    re.I,
)
_TYPED_ARITHMETIC = re.compile(r"\d['\s)]{0,9}(?:[-+*/^%]|\|\|)['\s(]{0,9}\d")


class ToolResult(Stated):
    """Less what merely echoes the input."""

    def filtered_by(self, figure: Figure) -> bool:
        """The $500 in "12 orders are over $500" is the query's question, not its answer."""
        conditions = " ".join(found for sql in self._sql for found in _CONDITION.findall(sql))
        return bool(figure.hedge) and any(map(figure.same_number, _typed(conditions)))

    @cached_property
    def figures(self) -> list[Figure]:
        shown = [_DATE.sub("", _CONDITION.sub("", sql)) for sql in self._sql]
        for sql in shown:
            if not re.search(r"\bfrom\s+[\"`\w]", sql, re.I) or _TYPED_ARITHMETIC.search(sql):
                return []
        others = [value for value in _values(self._input) if value not in self._sql]
        echoes = {r.value for f in _typed("\n".join(shown + others)) for r in f.readings}
        echoes |= {value * 100 for value in echoes if value < 10}
        return [f for f in Stated(self.snapshot).figures if f.value not in echoes]

    @property
    def _input(self) -> object:
        return self.snapshot.facts.get("input", "")

    @cached_property
    def _sql(self) -> list[str]:
        return [value for value in _values(self._input) if _SELECT.match(value)]


class Calculation(Stated):
    """Grounded only if its operands are."""

    def __init__(self, snapshot: Snapshot, known: Callable[[float, "Calculation"], bool]) -> None:
        super().__init__(snapshot)
        self._known = known
        self._expression = " ".join(_values(snapshot.facts.get("input", "")))

    @cached_property
    def figures(self) -> list[Figure]:
        result = [] if self.flaw else Stated(self.snapshot).figures
        # Multiplying by 100 makes a percentage. It must not make $4,900 of $49.
        if result and _TIMES_100.search(self._expression) and not self._known(100, self):
            return [replace(figure, kinds=PERCENT) for figure in result[:1]]
        return result

    @cached_property
    def flaw(self) -> str | None:
        """Why the result grounds nothing, as a clause."""
        dates = _DATE.findall(self._expression)
        bare = _DATE.sub("", self._expression)
        if "round" in bare:
            bare = _DECIMAL_PLACES.sub("", bare)
        operands = [float(found.replace("_", "")) for found in _OPERAND.findall(bare)]
        if len(operands) + len(dates) < 2:
            return "only repeats its input"
        # Three terms to a mean make the 3 a count of the terms, and no figure.
        factors = {float(a or b) for a, b in _FACTOR.findall(bare)} & _CALENDAR
        free = factors | (_FOR_RATIOS | {len(operands) - 1} if "/" in bare else set())
        if any(0 < operand < 1 for operand in operands):
            free |= {1}
        needed = [operand for operand in operands if operand not in free]
        if missing := [operand for operand in needed if not self._known(operand, self)]:
            return f"starts from {missing[0]:,.10g}, which no cited source states"
        if not (needed or dates or any(self._known(operand, self) for operand in operands)):
            return "starts from no figure that a cited source states"
        return None


def _typed(text: str) -> list[Figure]:
    text = fold(text)
    return [*read_figures(text), *read_pieces(text), *read_figures(text.replace("_", ""))]


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield value if isinstance(value, str) else json.dumps(value, default=str)
