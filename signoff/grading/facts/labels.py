"""Finds the labels of a table's rows in a sentence."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_TWO_CAPITALS = re.compile(r"(?=\b(([A-Z][a-z]+)[ -]([A-Z][a-z]+))\b)")


class Name(NamedTuple):
    start: int
    end: int
    label: str


class Labels:
    def __init__(self, labels: Iterable[str]) -> None:
        """In lower case."""
        self._labels = {label for label in labels if any(map(str.isalpha, label))}
        # "Desks" for Desk, and "laptop" for Laptops.
        words = (label for label in self._labels if len(label) > 3)
        others = {w.removesuffix("s") if w.endswith("s") else f"{w}s": w for w in words}
        self._spelled = others | {label: label for label in self._labels}
        longest_first = map(re.escape, sorted(self._spelled, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<!\w)(?:{'|'.join(longest_first) or '(?!)'})(?!\w)", re.I)

    def in_(self, text: str) -> list[Name]:
        """A short label such as US or NA counts only in capitals."""
        found = (name for name in self._pattern.finditer(text) if name[0][2:] or name[0].isupper())
        names = [Name(*n.span(), self._spelled.get(n[0].lower(), n[0].lower())) for n in found]
        for words in _TWO_CAPITALS.finditer(text):
            start, end = words.span(1)
            label = self._short_for(words[2].lower(), words[3].lower())
            if label and not any(name.start < end and start < name.end for name in names):
                names.append(Name(start, end, label))
        return sorted(names)

    def _short_for(self, first: str, second: str) -> str:
        """As NA is for North America, and LATAM for Latin America."""
        starts = (first[:one] + second[:other] for one in (1, 2, 3) for other in (1, 2, 3))
        return next((start for start in starts if start in self._labels), "")
