"""What a whole table's rows add up to, for the labels and the time that a sentence names."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from signoff.grading.facts.dates import in_order, time_parts
from signoff.grading.facts.figure import written
from signoff.grading.facts.metrics import adds_up, is_total
from signoff.grading.facts.source import Source, header_terms
from signoff.grading.facts.statement import Mention
from signoff.grading.facts.subjects import is_plain
from signoff.grading.facts.value import Labels, Ruling, Value, Words, resulting, worked
from signoff.grading.facts.vocabulary import PERCENT
from signoff.grading.facts.words import stems

_MEAN = stems("average averaged mean")
_SUM = stems("total totalled totaled together combined sold")
_MOST_WORKED = 8


@dataclass(frozen=True)
class _Pick:
    """Some rows, by their lines, and the words that picked them."""

    lines: set[int]
    words: Words
    title: str


class Subtotals:
    """A sum never contradicts a figure: a column of balances looks like one that adds up."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def rule(self, mention: Mention, held: Ruling) -> Ruling:
        """`held` is what the table's own cells and its profile say of the figure."""
        if mention.way or mention.figure.period or not self._columns:
            return held
        near, words = mention.near, mention.words
        # In "EMEA made 5 and Bolts made 7", the second is not EMEA's.
        own = words.difference(*(other.near for other in mention.others))
        nearest = self._pick(near, words, mention.statement.context)
        columns = self._named_columns(mention)
        if held.state != "proved" or (held.exact and held.exact.layout == "profile"):
            for pick in (nearest, self._pick(near, words), self._pick(near, own)):
                for result in (r for c in columns for r in self._results(mention, c, pick)):
                    if mention.figure.restates(result.figure):
                        return result.proves()
        sums = [total for column in columns if (total := self._sum(column, nearest))]
        return self._doubt(mention, held, nearest, sums) or held

    def _doubt(
        self, mention: Mention, held: Ruling, pick: _Pick, sums: Sequence[Value]
    ) -> Ruling | None:
        """Neither one of its rows nor the whole column is a subject's figure."""
        said, address = mention.figure, self._source.address
        sums = [s for s in sums if said.alike(s.figure) and is_plain(mention, s, mention.near)]
        if not sums or any(said.restates(total.figure) for total in sums):
            return None
        if held.exact:
            is_column = held.exact.layout == "profile" and pick.words & mention.near
            is_alone = not (mention.others or mention.statement.headers)
            is_row = held.exact.layout == "cell" and len(pick.lines) > 1 and pick.words and is_alone
            is_row = is_row and not self._is_latest(held.exact, pick)
            if held.proofs[0].address != address or not (is_column or is_row):
                return None
        elif len(pick.lines) == 1 or not pick.words:
            return None
        gives = f"{address} gives {'; '.join(total.shown for total in sums[:3])}"
        fix = "If you mean other rows, or only some, name them."
        return Ruling("open", f"is not what the rows that you name add up to: {gives}. {fix}")

    def _is_latest(self, cell: Value, pick: _Pick) -> bool:
        """With no time named, "headcount is 123" may speak of the newest row."""
        times = [time for time, lines in self._times.items() for n in lines if n in pick.lines]
        latest = max(times, key=in_order, default=None)
        return cell.labels.time == latest and times.count(latest) == 1 and not latest & pick.words

    def _results(self, mention: Mention, column: str, pick: _Pick) -> Iterator[Value]:
        if not (total := self._sum(column, pick)):
            return
        count = len(pick.lines & self._columns[column].keys())
        if mention.figure.percent:
            whole = self._sum(column, self._pick())
            if pick.words and whole and whole.figure.value:
                yield worked("{} / {} × 100", replace(total.figure, kinds=PERCENT), total, whole)
        elif count > 1:
            yield worked(f"{{}} / {count}", total.figure, total) if mention.near & _MEAN else total

    def _sum(self, column: str, pick: _Pick) -> Value | None:
        cells = [cell for line, cell in self._columns[column].items() if line in pick.lines]
        if not cells or not adds_up(column, cells):
            return None
        numbers, first = [cell.figure.signed for cell in cells], cells[0]
        how = f"the sum of {len(cells):,} rows"
        how = " + ".join(map(written, numbers)) if len(cells) <= _MOST_WORKED else how
        like = replace(first.figure, open_to=first.figure.open_to - PERCENT)
        return replace(
            resulting(sum(numbers), like, how * (len(cells) > 1), *cells[:_MOST_WORKED]),
            labels=Labels(pick.words, header_terms(column)),
            words=_SUM,
            title=f"{pick.title}, {column}",
            layout="cell",
        )

    def _pick(self, *scopes: Words) -> _Pick:
        """Each column of labels, and the time, goes by the nearest scope that names it."""
        lines = {line for cells in self._columns.values() for line in cells}
        words: Words = frozenset()
        titles = []
        for labels in self._labels:
            found = (
                [label for label in labels if header_terms(label) <= scope] for scope in scopes
            )
            named = next(filter(None, found), [])
            # "North America" does not name "America".
            named = [
                one for one in named if not any(header_terms(one) < header_terms(n) for n in named)
            ]
            if named:
                lines &= set().union(*(labels[label] for label in named))
                words = words.union(*map(header_terms, named))
                titles.append(" and ".join(named))
        when = next(filter(None, map(time_parts, scopes)), {})
        if when and self._times:
            lines &= {n for time, its in self._times.items() if _within(time, when) for n in its}
            words = words.union(*when.values())
            titles.append("in that period")
        return _Pick(lines, words, ", ".join(titles) or "all rows")

    def _named_columns(self, mention: Mention) -> list[str]:
        def fit(column: str) -> tuple[int, int]:
            return len(header_terms(column) & mention.near), len(
                header_terms(column) & mention.words
            )

        best = max(map(fit, self._columns))
        return [column for column in self._columns if fit(column) == best]

    @cached_property
    def _columns(self) -> dict[str, dict[int, Value]]:
        """A table with its own totals needs no more, and they would count twice."""
        has_totals = any(is_total(label) for labels in self._labels for label in labels)
        return {} if has_totals else self._source.columns

    @cached_property
    def _labels(self) -> list[dict[str, set[int]]]:
        """For each column that names rows, the lines of each name."""
        columns: dict[int, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for line, column, label in self._row_headers():
            if header_terms(label) and not time_parts(header_terms(label)):
                columns[column][label].add(line)
        return list(columns.values())

    @cached_property
    def _times(self) -> dict[Words, list[int]]:
        marks: dict[int, Words] = defaultdict(frozenset)
        for line, _, label in self._row_headers():
            marks[line] = marks[line].union(*time_parts(header_terms(label)).values())
        lines = defaultdict(list)
        for line, time in marks.items():
            lines[time].append(line)
        return lines if any(lines) else {}

    def _row_headers(self) -> Iterator[tuple[int, int, str]]:
        for line, block in enumerate(self._source.blocks):
            for cell in block.cells:
                if cell.is_header and cell.column_headers:
                    yield line, cell.column, block.text_of(cell.span)


def _within(time: Words, when: dict[str, Words]) -> bool:
    """A table may leave its year unsaid."""
    own = time_parts(time)
    asked = (marks for part, marks in when.items() if part != "y" or "y" in own)
    return bool(own) and all(time & marks for marks in asked)
