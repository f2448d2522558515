"""Running heads, running feet and page numbers."""

import re
from collections import Counter
from collections.abc import Hashable

from signoff.sources.pdf.phrases import Line, Phrase, joined, lines_of

# An inch and a bit, in points.
_MARGIN = 80
_NUMBER = re.compile(r"\d{1,9}")
_PAGE_NUMBER = re.compile(r"page \d+(?: of \d+)?", re.I)


def running_lines(pages: list[list[Phrase]], heights: list[float]) -> list[list[Line]]:
    """For each page, the lines in its margins that other pages repeat."""
    edges = [_at_edges(lines_of(page), height) for page, height in zip(pages, heights, strict=True)]
    seen = Counter(
        form for n, lines in enumerate(edges) for line in lines for form in _forms(line, n)
    )

    def runs(line: Line, n: int) -> bool:
        repeats = max(seen[form] for form in _forms(line, n))
        enough = repeats >= max(2, min(3, len(pages)))
        return enough or bool(_PAGE_NUMBER.fullmatch(joined(line).text))

    return [[line for line in lines if runs(line, n)] for n, lines in enumerate(edges)]


def _at_edges(lines: list[Line], height: float) -> list[Line]:
    """Set off from the text, unlike the header that a long table repeats."""
    found: list[Line] = []
    for inwards in (lines, lines[::-1]):
        for count in (3, 2, 1):
            outer, rest = inwards[:count], inwards[count : count + 1]
            if not rest or any(_MARGIN < line[0].baseline < height - _MARGIN for line in outer):
                continue
            gap = abs(rest[0][0].baseline - outer[-1][0].baseline)
            is_row = len(outer[-1]) > 1 and len(outer[-1]) == len(rest[0])
            if gap > (3.6 if is_row else 1.8) * outer[-1][0].size:
                found += (line for line in outer if len(line) <= 4 and line not in found)
                break
    return found


def _forms(line: Line, page: int) -> set[Hashable]:
    """What stays the same from page to page: its text, but for a number that counts the pages."""
    text, height = joined(line).text, round(line[0].baseline / 6)
    counted = (
        (height, text[: found.start()], int(found[0]) - page, text[found.end() :])
        for found in _NUMBER.finditer(text)
    )
    return {(height, text), *counted}
