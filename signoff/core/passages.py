"""A long text in pieces of about a paragraph, and the pieces that best answer a query."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

# A passage takes in short lines until it has this many characters.
ENOUGH = 300
_LONGEST = 1000
# Where to cut a line that is too long, best first.
_BREAKS = ((". ", "? ", "! ", "。", "？", "！"), ("; ", ", ", "，"), (" ",))
# Chinese and Japanese have no spaces, so each character is a term.
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_\u3040-\u9fff]+")


def passages(text: str) -> list[str]:
    """In order, and word for word: only the white space between passages is lost."""
    found: list[str] = []
    for line in text.split("\n"):
        for index, piece in enumerate(pieces(line)):
            if found and not index and len(found[-1]) < ENOUGH:
                found[-1] += f"\n{piece}"
            else:
                found.append(piece)
    return found


def pieces(line: str) -> Iterator[str]:
    """A line whole, or if it is long, cut where sentences end. A blank line gives nothing."""
    line, start = line.strip(), 0
    while len(line) - start > _LONGEST:
        end = _break_in(line, start + ENOUGH, start + _LONGEST)
        if piece := line[start:end].strip():
            yield piece
        start = end
    if rest := line[start:].strip():
        yield rest


class Index:
    """Texts to search many times."""

    def __init__(self, candidates: Sequence[str]) -> None:
        self._lengths: list[int] = []
        # A candidate's position, once for each time that it has the term.
        self._uses: defaultdict[str, list[int]] = defaultdict(list)
        for index, own in enumerate(map(terms, candidates)):
            self._lengths.append(len(own))
            for term in own:
                self._uses[term].append(index)
        self._mean_length = sum(self._lengths) / max(len(candidates), 1)

    def ranked(self, query: str) -> list[tuple[int, float]]:
        """The position and Okapi BM25 score of each candidate that matches, best first."""
        scores: defaultdict[int, float] = defaultdict(float)
        for term in dict.fromkeys(terms(query)):
            holders = Counter(self._uses.get(term, ()))
            rarity = math.log(1 + (len(self._lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
            for index, times in holders.items():
                damping = 0.3 + 0.9 * self._lengths[index] / self._mean_length
                scores[index] += rarity * times / (times + damping)
        return sorted(scores.items(), key=lambda match: (-match[1], match[0]))


def ranked(query: str, candidates: Sequence[str]) -> list[tuple[int, float]]:
    return Index(candidates).ranked(query)


def terms(text: str) -> list[str]:
    found = _TERM.findall(text.casefold().replace("\u00ad", ""))
    return [term.removesuffix("s") or term for term in found]


def _break_in(line: str, earliest: int, latest: int) -> int:
    for marks in _BREAKS:
        if (found := max(line.rfind(mark, earliest, latest) for mark in marks)) > 0:
            return found + 1
    return latest
