"""Values as a profile and a query's result write them."""

import math
from datetime import datetime
from decimal import Decimal

EMPTY = "(empty)"


def written(value: object) -> str:
    if value is None or value != value:
        return EMPTY
    if isinstance(value, float) and math.isfinite(value):
        # Fifteen digits are all that a float holds for certain.
        return f"{Decimal(f'{value + 0.0:.15g}'):f}"
    if isinstance(value, Decimal) and value.is_finite():
        text = f"{value:f}"
        return text.rstrip("0").removesuffix(".") if "." in text else text
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    return " ".join(str(value).split())


def share(count: int, total: int) -> float:
    """A percentage that never rounds some to none, or nearly all to all."""
    exact, places = 100 * count / (total or 1), 1
    while 0 < count < total and round(exact, places) in (0, 100):
        places += 1
    return round(exact, places)


def folded(name: str) -> str:
    """A column's name, however it is spaced and capitalised."""
    return " ".join(name.replace("_", " ").casefold().split())
