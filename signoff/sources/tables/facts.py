"""A profile in quotable sentences."""

from collections.abc import Iterator

from signoff.core.text import plural
from signoff.sources.tables.profile import ColumnProfile, Profile
from signoff.sources.tables.words import share, written


def portion(count: int, noun: str, rows: int) -> str:
    """Such as `3 empty cells (1.5%)`."""
    return f"{plural(count, noun)} ({written(share(count, rows))}%)"


def profile_facts(profile: Profile) -> Iterator[str]:
    rows, width = profile.rows, len(profile.columns)
    yield f"The table has {plural(rows, 'row')} and {plural(width, 'column')}."
    yield f"The table has {portion(profile.duplicate_rows, 'duplicate row', rows)}."
    if profile.blank_rows:
        blank = portion(profile.blank_rows, "blank row", rows)
        yield f"The table has {blank}, counted as rows of empty cells."
    for name, column in profile.columns.items():
        yield from (f"Column {name} {said}." for said in _about(column, rows))


def _about(column: ColumnProfile, rows: int) -> Iterator[str]:
    unit = f" (in {column.unit})" if column.unit else ""
    yield f"is of type {column.type}{unit}, with {plural(column.distinct, 'distinct value')}"
    yield f"has {portion(column.nulls, 'empty cell', rows)}"
    if column.misfits:
        misfits = portion(column.misfits, "cell", rows)
        yield f"has {misfits} holding something other than a {column.type}"
    if column.min is not None:
        yield f"ranges from {written(column.min)} to {written(column.max)}"
    if column.median is not None and column.mean is not None:
        yield f"has a median of {written(column.median)} and a mean of {written(column.mean)}"
    if column.outliers:
        yield f"has {portion(column.outliers, 'outlier', rows)}"
    for value, count in column.commonest.items():
        yield f"is '{value}' in {portion(count, 'row', rows)}"
