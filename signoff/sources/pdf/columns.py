"""The order in which a page is read: down one column, then the next."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from signoff.sources.pdf.phrases import Phrase, joined, lines_of

_MOST_GUTTERS = 12


def flows(phrases: list[Phrase]) -> Iterator[list[Phrase]]:
    """The parts of a page that each read from top to bottom, in order. A table stays whole."""
    waiting = [phrases]
    while waiting:
        part = waiting.pop()
        candidates = sorted(_side_by_side(part), key=lambda pair: -len(pair[0]) - len(pair[1]))
        left, right = next((pair for pair in candidates if _are_columns(*pair)), ([], []))
        if not left:
            yield part
            continue
        inside, top = {*left, *right}, min(phrase.baseline for phrase in left + right)
        above = [phrase for phrase in part if phrase not in inside and phrase.baseline <= top]
        below = [phrase for phrase in part if phrase not in inside and phrase.baseline > top]
        waiting += filter(None, [below, right, left, above])


def _side_by_side(phrases: list[Phrase]) -> Iterator[tuple[list[Phrase], list[Phrase]]]:
    """What lies to the left and right of each empty strip, for as far down as it stays empty."""
    edges = Counter(round(phrase.left) for phrase in phrases if _is_wordy(phrase, 2))
    for edge, count in edges.most_common(_MOST_GUTTERS):
        if count < 2:
            break
        x = edge - 2
        walls = sorted(p.baseline for p in phrases if p.left < x < p.right)
        bands: defaultdict[int, list[Phrase]] = defaultdict(list)
        for phrase in phrases:
            band = bisect(walls, phrase.baseline + 1)
            if not band or phrase.baseline - walls[band - 1] > 1:
                bands[band].append(phrase)
        for stretch in (part for band in bands.values() for part in _between_tables(band, x)):
            left, right = _trimmed(*_sides(stretch, x))
            if min(len(left), len(right)) >= 2:
                yield left, right


def _sides(phrases: list[Phrase], x: float) -> tuple[list[Phrase], list[Phrase]]:
    return [p for p in phrases if p.left < x], [p for p in phrases if p.left >= x]


def _between_tables(band: list[Phrase], x: float) -> list[list[Phrase]]:
    """The rest of a band, since a table may happen to have a gap at the same place."""
    slabs: list[list[Phrase]] = []
    for phrase in sorted(band, key=lambda phrase: phrase.baseline):
        if not slabs or phrase.baseline - slabs[-1][-1].baseline > 2.2 * phrase.size:
            slabs.append([])
        slabs[-1].append(phrase)
    runs = groupby(
        slabs, lambda slab: _crossings(slab, x) > 2 and not _are_columns(*_sides(slab, x))
    )
    stretches = [list(run) for is_table, run in runs if not is_table]
    for stretch in stretches:
        # Short labels on both sides, below the text, head a table.
        while len(stretch) > 1 and all(_sides(stretch[-1], x)):
            if any(_is_wordy(phrase, 4) for phrase in stretch[-1]):
                break
            stretch.pop()
    return [[phrase for slab in stretch for phrase in slab] for stretch in stretches]


def _crossings(phrases: list[Phrase], x: float) -> int:
    """How often the drawing went from one side to the other."""
    sides = (phrase.left >= x for phrase in sorted(phrases, key=lambda phrase: phrase.drawn))
    return sum(a != b for a, b in pairwise(sides))


def _trimmed(left: list[Phrase], right: list[Phrase]) -> tuple[list[Phrase], list[Phrase]]:
    """Without what only follows the columns: lower than the right one, and drawn after it."""
    if not right:
        return left, right
    bottom, last = max(p.baseline for p in right), max(p.drawn for p in right)
    beside = [phrase for phrase in left if phrase.baseline <= bottom + 1]
    if not beside or min(phrase.drawn for phrase in beside) > last:
        return left, right
    kept = [phrase for phrase in left if phrase.baseline <= bottom + 1 or phrase.drawn < last]
    return kept, right


def _are_columns(left: list[Phrase], right: list[Phrase]) -> bool:
    """As opposed to a table's columns, which belong together row by row."""
    crossings = _crossings(left + right, min(phrase.left for phrase in right))
    near_left, near_right = lines_of(left), lines_of(right)
    prose = (
        _is_prose([line[-1] for line in near_left]),
        _is_prose([line[0] for line in near_right]),
    )
    fewer = min(len(near_left), len(near_right))
    if crossings > 3 or crossings >= fewer:
        # Drawn row by row, as tables are. Only text that runs on down both sides says otherwise.
        return all(prose) and (crossings < fewer / 4 or crossings >= 2 * fewer - 2)
    heights = {round(line[0].baseline) + slip for line in near_left for slip in (-1, 0, 1)}
    level = sum(round(line[0].baseline) in heights for line in near_right)
    figures = [line[0] for line in near_right if _is_figure(line[0])]
    if not prose[0] and sum(round(f.baseline) in heights for f in figures) > len(figures) / 2 > 0.5:
        return False
    wordy = all(
        sum(_is_wordy(joined(line), 4) for line in lines) > len(lines) / 2
        for lines in (near_left, near_right)
    )
    return any(prose) or wordy or level < 0.6 * fewer


def _is_prose(lines: list[Phrase]) -> bool:
    """Sentences run on from one full line to the next."""
    if len(lines) < 2:
        return False
    usual = median(line.right - line.left for line in lines)
    runs_on = sum(
        _is_wordy(above, 3)
        and above.right - above.left > 0.8 * usual
        and below.text[0].isalpha()
        and not below.text[0].isupper()
        for above, below in pairwise(lines)
    )
    return runs_on >= 0.3 * (len(lines) - 1)


def _is_figure(phrase: Phrase) -> bool:
    return sum(map(str.isdigit, phrase.text)) >= max(sum(map(str.isalpha, phrase.text)), 1)


def _is_wordy(phrase: Phrase, words: int) -> bool:
    """By its width, since not every script has spaces."""
    wide = phrase.right - phrase.left > 2.5 * words * phrase.size
    return wide and sum(map(str.isalpha, phrase.text)) > len(phrase.text) / 2
