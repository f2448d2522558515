"""A long text in pieces of about a paragraph, and the pieces that best answer a query."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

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


def best_matches(query: str, text: str, limit: int) -> list[str]:
    """Best first. A passage that shares no word with the query is never a match."""
    candidates, counts = _indexed(text)
    return [candidates[index] for index, _ in _ranked(query, counts)[:limit]]


def ranked(query: str, candidates: Sequence[str]) -> list[tuple[int, float]]:
    """The position and Okapi BM25 score of each candidate that matches, best first."""
    return _ranked(query, [Counter(_terms(candidate)) for candidate in candidates])


@lru_cache(maxsize=32)
def _indexed(text: str) -> tuple[list[str], list[Counter[str]]]:
    """A page is searched once for each claim that cites it, in every draft."""
    found = passages(text)
    return found, [Counter(_terms(passage)) for passage in found]


def _ranked(query: str, counts: Sequence[Counter[str]]) -> list[tuple[int, float]]:
    wanted = set(_terms(query))
    hits = [{term: n for term, n in own.items() if term in wanted} for own in counts]
    holders = Counter(term for own in hits for term in own)
    rarity = {t: math.log(1 + (len(hits) - n + 0.5) / (n + 0.5)) for t, n in holders.items()}
    mean_length = sum(own.total() for own in counts) / max(len(counts), 1)

    def score(index: int) -> float:
        damping = 0.3 + 0.9 * counts[index].total() / mean_length
        return sum(rarity[term] * n / (n + damping) for term, n in hits[index].items())

    scored = ((index, score(index)) for index, own in enumerate(hits) if own)
    return sorted(scored, key=lambda match: match[1], reverse=True)


def _terms(text: str) -> list[str]:
    terms = _TERM.findall(text.casefold().replace("\u00ad", ""))
    return [term.removesuffix("s") or term for term in terms]


def _break_in(line: str, earliest: int, latest: int) -> int:
    for marks in _BREAKS:
        if (found := max(line.rfind(mark, earliest, latest) for mark in marks)) > 0:
            return found + 1
    return latest
