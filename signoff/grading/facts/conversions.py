"""What a measure comes to in another unit."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.figure import Figure

# What it measures, and its size in the base unit of that.
Unit = tuple[str, float]

_FOOT, _OUNCE, _GALLON, _UK_GALLON = 0.3048, 28.349523, 3.785412, 4.54609
_SQUARE = {"m": 1, "km": 1e6, "cm": 1e-4, "ft": _FOOT**2, "mi": 1609.344**2}
_BYTES = {"kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30, "tb tib": 2**40, "pb": 2**50}
# Beside the reader's units, those whose spelling it cannot be sure of: a pound may be money.
_SIZES: dict[str, dict[str, float]] = {
    "grams": {
        "pound pounds pfund livres libras libbre": 16 * _OUNCE,
        "stone": 224 * _OUNCE,
        "t ton tons tonne tonnes tonnen toneladas": 1e6,
        "ton tons": 32_000 * _OUNCE,
    },
    "litres": {
        "oz ounce ounces fl_oz fl._oz fluid_ounce fluid_ounces": _GALLON / 128,
        "l": 1,
        "cl": 0.01,
        "m³ m3 cubic_metres cubic_meters": 1e3,
        "cu_ft cu._ft cubic_feet": 1e3 * _FOOT**3,
        "cup cups": _GALLON / 16,
        "pint pints": _GALLON / 8,
        "qt quart quarts": _GALLON / 4,
        "gal gallon gallons": _GALLON,
        "pint pints imperial_pints": _UK_GALLON / 8,
        "gal gallon gallons imperial_gallons": _UK_GALLON,
    },
    "metres": {
        "m": 1,
        '" ″ in. zoll pouces pulgadas pollici': _FOOT / 12,
        "yd yard yards": 3 * _FOOT,
        "mi meilen millas": 1609.344,
        "nautical_miles": 1852,
    },
    "area": {
        **{f"{u}² {u}2 sq_{u} sq._{u} sq{u}": size for u, size in _SQUARE.items()},
        "square_metres square_meters qm quadratmeter mètres_carrés metros_cuadrados": 1,
        "square_kilometres square_kilometers": _SQUARE["km"],
        "square_feet square_foot square-foot": _SQUARE["ft"],
        "square_miles": _SQUARE["mi"],
        "acre acres": 43_560 * _SQUARE["ft"],
        "ha hectare hectares hektar hectáreas": 1e4,
    },
    "bytes": {**_BYTES, "bytes": 1, "mbit megabits": 1e6 / 8, "gbit gigabits": 1e9 / 8},
    "degrees": {
        "°c °_c degrees_celsius grad_celsius": 1,
        "°f °_f degrees_fahrenheit grad_fahrenheit": 5 / 9,
    },
}
_SPELLED = [
    (spelling.replace("_", " "), (kind, size))
    for kind, rows in _SIZES.items()
    for row, size in rows.items()
    for spelling in row.split()
] + [(s, (k, size)) for s, (kinds, size) in known.UNITS.items() for k in kinds & _SIZES.keys()]
_ALL = list(dict.fromkeys(unit for _, unit in _SPELLED))
# A number, the other end of its range, its scale, and then the unit.
_MEASURE = re.compile(
    r"(?:\d(?:[\d.,]| (?=\d{3}))*|[a-z]+(?=[ -]))(?: ?(?:[-–x×]|to|bis) ?\d[\d.,]*)?"
    rf"(?: (?:{known.any_of(known.SCALE_WORDS)}))?[ -]?"
    rf"({known.any_of({spelling for spelling, _ in _SPELLED})})(?![\w'])",
    re.I,
)


def units_at(text: str, start: int) -> list[Unit]:
    """Each that this number may be in, as an ounce is a weight or a volume. Folding loses a ²."""
    found = _MEASURE.match(re.sub(r"\s", " ", text[start : start + 80]))
    return [unit for spelling, unit in _SPELLED if found and spelling == found[1].lower()]


def converted(
    figure: Figure, old: Sequence[Unit], new: Sequence[Unit], *, difference: bool = False
) -> Iterator[float]:
    """A side with no units is in a language that code cannot read, so it may be in any."""
    for (kind, size), (other, new_size) in product(old or _ALL, new or _ALL):
        for value, _ in figure.readings if kind == other else ():
            value = -value if figure.negative else value
            # Fahrenheit's degrees are the smaller, and start from 32.
            start, end = (32 * (kind == "degrees" and s < 1) for s in (size, new_size))
            yield (value - start) * size / new_size + end
            yield from [value * size / new_size] * difference
