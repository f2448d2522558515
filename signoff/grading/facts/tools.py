"""A tool's result is evidence, but not for a number that the writer put into it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from signoff.grading.facts.dates import read_dates
from signoff.grading.facts.figure import Figure, written
from signoff.grading.facts.operands import CALENDAR, operands_of
from signoff.grading.facts.reader import read_figures
from signoff.grading.facts.source import Source
from signoff.grading.facts.value import Value
from signoff.grading.facts.vocabulary import PERCENT
from signoff.grading.facts.words import fold

_SELECT = re.compile(r"\s*\(?\s*(?:select|with|values)\b", re.I)
_CONDITION = re.compile(
    r"\b(?:where|having|when|limit|offset|(?:order|group)\s+by)\b(?:(?!\b(?:select|then)\b)[^()])*",
    re.I,
)
_TYPED_ARITHMETIC = re.compile(
    r"(?:\bselect|\bthen|\belse|,)['\s(]{0,9}[\d.]+['\s]{0,9}(?:[-+*/^%]|\|\|)['\s(]{0,9}\d", re.I
)


def results(
    tool: Source, known: Sequence[Value], on_pages: Sequence[Value]
) -> tuple[list[Value], str]:
    """The values that count, and why the rest do not. A calculation must start from `known`."""
    given = list(_values(tool.snapshot.facts.get("input", "")))
    if tool.snapshot.title == "calculate":
        return _calculated(tool, " ".join(given), known)
    if "sql" in tool.snapshot.facts:  # Our own tool, which lists any number that was typed.
        return _queried(tool, on_pages)
    fault = f"comes from the input of {tool.address}. Cite a source that states it, or remove it."
    queries = [_CONDITION.sub("", value) for value in given if _SELECT.match(value)]
    for sql in queries:
        if not re.search(r"\bfrom\s+[\"`\w(]", sql, re.I) or _TYPED_ARITHMETIC.search(sql):
            return [], fault
    typed = _figures(" ; ".join([*queries, *(v for v in given if not _SELECT.match(v))]))
    echoes = {reading.value for figure in typed for reading in figure.readings}
    echoes |= {value * 100 for value in echoes if value < 10}
    return [value for value in tool.values if value.figure.value not in echoes], fault


def filtered_by(tool: Source, figure: Figure) -> bool:
    """The $500 in "12 orders are over $500" is the query's question, not its answer."""
    given = filter(_SELECT.match, _values(tool.snapshot.facts.get("input", "")))
    conditions = " ; ".join(found for sql in given for found in _CONDITION.findall(sql))
    return bool(figure.hedge) and any(map(figure.same_number, _figures(conditions)))


def _queried(tool: Source, given: Sequence[Value]) -> tuple[list[Value], str]:
    """A table has so many numbers that one of them could be the typed one by chance."""
    assumed = " * ".join(tool.snapshot.facts.get("assumed", ()))
    if not (missing := operands_of(assumed, given, {1, 100})[1]):
        return tool.values, ""
    return [], (
        f"is not proved by {tool.address}, which uses {written(missing[0])}. Neither the task nor "
        "a cited source gives that number. Cite one that does, or remove the figure."
    )


def _calculated(tool: Source, expression: str, known: Sequence[Value]) -> tuple[list[Value], str]:
    lead = f"is not proved by {tool.address}, which"
    mend = "Cite the sources of its operands, or remove the figure."
    dates, bare = (
        read_dates(expression) if re.search(r"\d{4}-\d\d-", expression) else ([], expression)
    )
    if len(re.findall(r"\d[\d_.]*(?:e\d+)?", bare)) + len(dates) < 2:
        return [], f"{lead} only repeats its input. {mend}"
    used, missing = operands_of(bare, known, CALENDAR | {100})
    if missing or not (used or dates):
        start = written(missing[0]) if missing else "a number"
        return [], f"{lead} starts from {start}, which no cited source states. {mend}"
    # Multiplying by 100 makes a percentage. It must not make $4,900 of $49.
    if re.search(r"[*×]\s*100\b|\b100\s*[*×]", bare) and all(v.figure.value != 100 for v in used):
        percent = [replace(v, figure=replace(v.figure, kinds=PERCENT)) for v in tool.values[:1]]
        return percent, f"{lead} gives a percentage. {mend}"
    return tool.values, ""


def _figures(text: str) -> list[Figure]:
    text = read_dates(fold(text))[1] + " ; " + re.sub(r"\d{4}-\d\d-\d\d", "", text).replace("_", "")
    return read_figures(text) + read_figures(text.replace(",", " ; "))


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    else:
        yield value if isinstance(value, str) else json.dumps(value, default=str)
