"""A profile in quotable sentences, each with the numbers that it states."""

from collections.abc import Iterator
from dataclasses import dataclass

from signoff.core.text import plural
from signoff.sources.tables.profile import ColumnProfile, Profile
from signoff.sources.tables.words import share, written


@dataclass(frozen=True)
class Fact:
    text: str
    figures: tuple[float, ...] = ()
    # Empty for a fact about the whole table.
    columns: tuple[str, ...] = ()


def about(column: str, text: str, *figures: float) -> Fact:
    return Fact(f"Column {column} {text}.", figures, (column,))


def portion(count: int, noun: str, rows: int) -> tuple[str, float, float]:
    """Such as `3 empty cells (1.5%)`, and its two numbers."""
    percent = share(count, rows)
    return f"{plural(count, noun)} ({written(percent)}%)", count, percent


def profile_facts(profile: Profile) -> Iterator[Fact]:
    rows, width = profile.rows, len(profile.columns)
    yield Fact(f"The table has {plural(rows, 'row')} and {plural(width, 'column')}.", (rows, width))
    text, *figures = portion(profile.duplicate_rows, "duplicate row", rows)
    yield Fact(f"The table has {text}.", tuple(figures))
    if profile.blank_rows:
        text, *figures = portion(profile.blank_rows, "blank row", rows)
        yield Fact(f"The table has {text}, counted as rows of empty cells.", tuple(figures))
    for name, column in profile.columns.items():
        yield from _column_facts(name, column, rows)


def _column_facts(name: str, column: ColumnProfile, rows: int) -> Iterator[Fact]:
    unit = f" (in {column.unit})" if column.unit else ""
    distinct = plural(column.distinct, "distinct value")
    yield about(name, f"is of type {column.type}{unit}, with {distinct}", column.distinct)
    text, *figures = portion(column.nulls, "empty cell", rows)
    yield about(name, f"has {text}", *figures)
    if column.misfits:
        text, *figures = portion(column.misfits, "cell", rows)
        yield about(name, f"has {text} holding something other than a {column.type}", *figures)
    if column.min is not None:
        ends = [end for end in (column.min, column.max) if isinstance(end, float)]
        yield about(name, f"ranges from {written(column.min)} to {written(column.max)}", *ends)
    if column.median is not None and column.mean is not None:
        middle = f"a median of {written(column.median)} and a mean of {written(column.mean)}"
        yield about(name, f"has {middle}", column.median, column.mean)
    if column.outliers:
        text, *figures = portion(column.outliers, "outlier", rows)
        yield about(name, f"has {text}", *figures)
    for value, count in column.commonest.items():
        text, *figures = portion(count, "row", rows)
        yield about(name, f"is '{value}' in {text}", *figures)
