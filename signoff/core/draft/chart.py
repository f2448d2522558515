"""A table read as the chart that it asks for. A chart holds nothing but the table's cells."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from math import isclose

import regex
from dateutil import parser

from signoff.core.draft import tree
from signoff.core.draft.words import plain_text

MAX_SERIES = 4
MAX_ROWS: dict[tree.Chart, int] = {"bar": 30, "line": 400}

_ROUNDING = 0.02
# Columns with no unit that are further apart, such as revenue and orders, count different things.
_TIMES_APART = 10

_SCALES = {"k": 1e3, "m": 1e6, "mn": 1e6, "b": 1e9, "bn": 1e9, "tn": 1e12}
_SCALES |= {"thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_FIGURE = regex.compile(
    rf"""[~≈]?(?P<sign>[-+−–(]?)\s?(?P<currency>[A-Z]{{0,2}}\p{{Sc}}|[A-Z]{{3}}|)\s?(?P<late>[-+−]?)
    (?P<digits>[0-9](?:[0-9., '’]{{0,30}}[0-9])?)
    (?:\s?(?P<scale>(?i:{"|".join(_SCALES)}))\b)?(?P<unit>\D{{0,60}})""",
    regex.X,
)
_WITH_POINT = regex.compile(r"(?:[1-9]\d{0,2}(?:,\d\d)*(?:[, '’]\d{3})+|\d+)(?:\.\d+)?")
_WITH_COMMA = regex.compile(r"(?:[1-9]\d{0,2}(?:[. '’]\d{3})+|\d+)(?:,\d+)?")
_NO_VALUE = regex.compile(r"[-–—]?|n/?a", regex.I)
_DECLARED = regex.compile(r"[%\p{Sc}]\w*|(?<=\()\D+(?=\))")
_TOTAL = regex.compile(r"(?:grand )?total\b.*|all|overall", regex.I)


class NotDrawable(Exception):
    """Its text is a gap for the writer."""

    def __init__(self, line: int, why: str) -> None:
        mend = "Fix the table, or remove the chart comment above it."
        super().__init__(f"Line {line}: the table cannot be drawn: {why}. {mend}")


@dataclass(frozen=True)
class Series:
    name: str
    # None for an empty cell, which is not a zero.
    values: tuple[float | None, ...]
    # Each value as its cell spells it.
    cells: tuple[str, ...]
    currency: str
    unit: str


@dataclass(frozen=True)
class Chart:
    kind: tree.Chart
    # The first column: its header, and its cells.
    axis: str
    labels: tuple[str, ...]
    # Where each label stands along a line. Dates stand as far apart as they are.
    places: tuple[float, ...]
    series: tuple[Series, ...]

    @property
    def title(self) -> str:
        """In the table's own words, whatever their language."""
        return ", ".join(series.name for series in self.series)

    @property
    def description(self) -> str:
        """For someone who cannot see it. The table beside it has every value."""
        ranges = []
        for series in self.series:
            rows = zip(series.values, series.cells, self.labels, strict=True)
            known = sorted(row for row in rows if row[0] is not None)
            low, high = (f"{cell} ({label})" for _, cell, label in (known[0], known[-1]))
            ranges.append(f"{series.name}: lowest {low}, highest {high}.")
        by = f" by {self.axis}" if self.axis else ""
        return " ".join([f"{self.kind.capitalize()} chart of {self.title}{by}.", *ranges])


def read_chart(table: tree.Table) -> Chart:
    """The first column of figures is drawn, with those after it that measure the same thing."""
    kind, line, rows = table.chart or "bar", table.header.line, _without_total(table)
    if not 2 <= len(rows) <= MAX_ROWS[kind]:
        raise NotDrawable(line, f"a {kind} chart takes 2 to {MAX_ROWS[kind]} rows")
    axis, *names = (plain_text([cell]) for cell in table.header.children)
    labels = tuple(plain_text(row.children[:1]) for row in rows)
    for at, label in enumerate(labels):
        if not label or label in labels[:at]:
            raise NotDrawable(rows[at].line, "its first column must give each row its own label")
    drawn: list[Series] = []
    for column, name in enumerate(names, 1):
        cells = [_cell_text(row.children[column]) for row in rows]
        filled = [cell for cell in cells if not _NO_VALUE.fullmatch(cell)]
        if 2 * sum(bool(_FIGURE.fullmatch(cell)) for cell in filled) < max(len(filled), 1):
            continue
        try:
            series = _series(name, cells, [row.line for row in rows])
        except NotDrawable:
            if drawn:
                continue
            raise
        if not drawn or _share_an_axis(series, drawn[0]):
            drawn.append(series)
    if not drawn:
        raise NotDrawable(line, "no column after the first holds one plain figure in each cell")
    if len(drawn) > MAX_SERIES:
        raise NotDrawable(line, f"a chart takes at most {MAX_SERIES} columns of one unit")
    return Chart(kind, axis, labels, _places(labels), tuple(drawn))


def _without_total(table: tree.Table) -> tuple[tree.Row, ...]:
    """A bar is left out only if it adds up, since "Total Security" may be a plan."""
    named = [row for row in table.rows if _TOTAL.fullmatch(plain_text(row.children[:1]))]
    parts = [row for row in table.rows if row not in named]
    totals = [row for row in named if table.chart == "line" or _adds_up(row, parts)]
    return tuple(row for row in table.rows if row not in totals)


def _adds_up(total: tree.Row, parts: list[tree.Row]) -> bool:
    for column in list(zip(*(row.children for row in (total, *parts)), strict=True))[1:]:
        cells = list(map(_cell_text, column))
        if _FIGURE.fullmatch(cells[0]):
            with suppress(NotDrawable):
                whole, *values = (
                    value or 0 for value in _series("", cells, [0] * len(cells)).values
                )
                if isclose(whole, sum(values), rel_tol=_ROUNDING):
                    return True
    return False


def _cell_text(cell: tree.Cell) -> str:
    struck = any(isinstance(n, tree.Emphasis) and n.style == "struck" for n in tree.walk([cell]))
    return f"~~{plain_text([cell])}~~" if struck else plain_text([cell])


def _series(name: str, cells: list[str], lines: list[int]) -> Series:
    figures: dict[int, regex.Match[str]] = {}
    for at, cell in enumerate(cells):
        if figure := _FIGURE.fullmatch(cell):
            figures[at] = figure
        elif not _NO_VALUE.fullmatch(cell):
            raise NotDrawable(lines[at], f'"{cell}" is not one plain figure, or "n/a"')
    first = next(iter(figures.values()))
    for at, figure in figures.items():
        if _unit(figure) != _unit(first):
            raise NotDrawable(lines[at], f'"{figure[0]}" and "{first[0]}" are in different units')
    if not (sizes := _sizes([figure["digits"] for figure in figures.values()])):
        raise NotDrawable(lines[0], f'write the figures under "{name}" in the form 1,234.5')
    values = {
        at: size
        * _SCALES.get((figure["scale"] or "").lower(), 1)
        * (-1 if (figure["sign"] + figure["late"]).strip("+") else 1)
        for (at, figure), size in zip(figures.items(), sizes, strict=True)
    }
    in_order = tuple(map(values.get, range(len(cells))))
    return Series(name, in_order, tuple(cells), first["currency"], first["unit"].strip(" )"))


def _unit(figure: regex.Match[str]) -> tuple[str, str, bool]:
    # With no currency, 5m may be minutes or metres, so it is compared only with its like.
    unsure = figure["scale"] == "m" and not figure["currency"]
    return figure["currency"], figure["unit"].strip(" )").removesuffix("s").casefold(), unsure


def _sizes(numerals: list[str]) -> list[float] | None:
    """A column is read by one convention. None if "1.200" beside "950" leaves it open."""
    point = comma = None
    if all(map(_WITH_POINT.fullmatch, numerals)):
        point = [float(regex.sub(r"[^\d.]", "", numeral)) for numeral in numerals]
    if all(map(_WITH_COMMA.fullmatch, numerals)):
        comma = [float(regex.sub(r"[^\d,]", "", numeral).replace(",", ".")) for numeral in numerals]
    if point and comma and any("." in numeral for numeral in numerals):
        alike = all(isclose(1000 * a, b) for a, b in zip(point, comma, strict=True))
        return point if alike else None
    return point or comma


def _share_an_axis(one: Series, other: Series) -> bool:
    if _measure(one) != _measure(other):
        return False
    low, high = sorted(max(abs(value or 0) for value in each.values) for each in (one, other))
    has_unit = one.currency or one.unit or _DECLARED.search(one.name)
    return bool(has_unit) or not low or high <= _TIMES_APART * low


def _measure(series: Series) -> tuple[object, ...]:
    """A change is not a level."""
    is_change = any(cell.startswith("+") for cell in series.cells)
    return series.currency, series.unit, _DECLARED.findall(series.name), is_change


def _places(labels: tuple[str, ...]) -> tuple[float, ...]:
    days = [day for label in labels if (day := _day(label))]
    if len(set(days)) == len(labels):
        return tuple(days)
    return tuple(range(len(labels)))[:: -1 if _newest_first(labels) else 1]


def _newest_first(labels: tuple[str, ...]) -> bool:
    """Such as W52, W51, W50. Two alone may be a year's last and the next one's first."""
    times = list(map(_time, labels))
    return len(times) > 2 and all(times) and all(a > b for a, b in pairwise(times))


def _time(label: str) -> list[int]:
    """Its year, month and other numbers, as far as it has them."""
    numbers = regex.findall(r"[0-9]{1,9}", label)
    years = [int(number) for number in numbers if len(number) == 4]
    months = filter(None, map(parser.parserinfo().month, regex.findall(r"\p{L}+", label)))
    rest = [int(number) for number in numbers if len(number) != 4]
    # In 03/12 either may be the month.
    return [*years, *months, *rest] if len(rest) < 2 else []


def _day(label: str) -> int | None:
    """Only a date that has its year, and whose day cannot be taken for its month."""
    if not regex.search(r"\b\d{4}\b", label) or regex.search(r"\b\d\d?[/.-]\d\d?[/.-]\d{4}", label):
        return None
    try:
        return parser.parse(label, default=datetime.min, ignoretz=True).toordinal()  # noqa: DTZ901
    except (ValueError, OverflowError):
        return None
