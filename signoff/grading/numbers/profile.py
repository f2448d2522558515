"""A table's profile, where a number counts only for the column that the claim names."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from signoff.grading.numbers.figure import Figure
from signoff.grading.numbers.not_figures import without_dates
from signoff.grading.numbers.reader import read_figures
from signoff.grading.numbers.stated import Stated
from signoff.grading.numbers.vocabulary import CODES, PERCENT

_LISTING = re.compile(r"[\s,/&]*(?:(?:and|or)\s+)?")
_SENTENCE_END = re.compile(r"[.!?]\s")
_CLAUSE_END = re.compile(r"[.!?;,]\s|\s(?:and|but|while|whereas|versus|against)\s")
# What follows, or stands before, a number that can only be about the whole table.
_TABLE_COUNT = (
    r"(?:(?:exact|full|fully|broken|failed|failing) )?(?:columns|rules?"
    r"|(?:duplicated?|repeated|identical|blank) (?:row|record)s?|rows are (?:\w+ )?duplicate[sd])"
)
_OF_THE_TABLE = re.compile(rf" {_TABLE_COUNT}\b")
_ITS_SHARE = re.compile(rf"\d {_TABLE_COUNT},? (?:\(|or )\Z")
_OUT_OF = re.compile(r"(?:\b(?:of|across|among)|/|(?:%\)?|\d \w+) in) ?(?:the |its |all )?\Z")
_TABLE_WORDS = re.compile(
    r"\b(?:table|file|data ?set|export|row count|number of rows|(?:duplicate|blank) rows?"
    r"|rows (?:rose|fell|grew|dropped|went))\b",
    re.I,
)


@dataclass
class _Mention:
    """Columns that are named together, as in "email and phone"."""

    start: int
    end: int
    columns: list[str]


class Profile(Stated):
    def states_in(self, figure: Figure, text: str, context: Sequence[str]) -> bool:
        """`context` is what the claim stands under, nearest first."""
        columns = self.columns_for(figure, text, context)
        if not columns:
            return self.states(figure)
        own = (found for column in columns for found in self._by_column[column])
        return any(map(figure.borne_out_by, (*own, *self._whole_for(figure, text))))

    def _whole_for(self, figure: Figure, text: str) -> list[Figure]:
        """Beside a column, the table's own numbers count only where they are said of the table."""
        before = text[max(figure.start - 200, 0) : figure.start]
        if _OF_THE_TABLE.match(text, figure.end) or _ITS_SHARE.search(before):
            return self._whole
        opening = _CLAUSE_END.split(before)[-1]
        clause = opening + _CLAUSE_END.split(text[figure.start : figure.end + 200])[0]
        apart = not self._mentions(clause)
        if apart and _TABLE_WORDS.search(clause):
            return self._whole
        rows = self.snapshot.facts.get("profile", {}).get("rows")
        is_size = _OUT_OF.search(before) or (
            apart and figure.noun in ("rows", "records") and not opening.endswith("in ")
        )
        return [found for found in self._whole if is_size and found.value == rows]

    def columns_for(self, figure: Figure, text: str, context: Sequence[str]) -> list[str]:
        """Those named in the figure's clause, or else nearest to it."""
        mentions = self._mentions(text)
        for boundary in (_CLAUSE_END, _SENTENCE_END):
            before = [m for m in mentions if m.end <= figure.start][-1:]
            after = [m for m in mentions if m.start >= figure.end][:1]
            near = [m for m in before if not boundary.search(text, m.end, figure.start)]
            if not near or boundary is _CLAUSE_END:
                near += [m for m in after if not boundary.search(text, figure.end, m.start)]
            if near:
                return [column for mention in near for column in mention.columns]
        outer = next(filter(None, map(self._mentions, context)), [])
        return [column for mention in before or after or outer for column in mention.columns]

    def names_at(self, figure: Figure, text: str) -> bool:
        """Whether the number is part of a column's name."""
        return any(m.start <= figure.start < m.end for m in self._mentions(text))

    @cached_property
    def figures(self) -> list[Figure]:
        return [*self._whole, *(f for found in self._by_column.values() for f in found)]

    @cached_property
    def _whole(self) -> list[Figure]:
        numbers = self.snapshot.facts["figures"].get("table", ())
        lines = self.snapshot.text.splitlines()
        return _typed(numbers, (line for line in lines if not line.startswith(("Column", "Row "))))

    @cached_property
    def _by_column(self) -> dict[str, list[Figure]]:
        lines = [line for line in self.snapshot.text.splitlines() if not line.startswith("Row ")]
        return {
            column: _typed(numbers, (line for line in lines if column in line))
            for column, numbers in self.snapshot.facts["figures"].get("columns", {}).items()
        }

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for column in self._by_column:
            for name in {_key(column), _key(re.sub(r"\(.*\)", "", column))} - {""}:
                spellings.setdefault(name, []).append(column)
        return spellings

    @cached_property
    def _names(self) -> re.Pattern[str]:
        longest_first = sorted(self._spellings, key=len, reverse=True)
        names = "|".join(name.replace(" ", r"[\W_]{0,3}") for name in longest_first) or "(?!)"
        return re.compile(rf"(?<!\w)({names})(?:e?s)?(?!\w)\)?", re.I)

    def _mentions(self, text: str) -> list[_Mention]:
        mentions: list[_Mention] = []
        for found in self._names.finditer(text):
            squeezed = _key(found[1]).replace(" ", "")
            columns = self._squeezed.get(squeezed, [])
            if mentions and _LISTING.fullmatch(text, mentions[-1].end, found.start()):
                mentions[-1].end = found.end()
                mentions[-1].columns += columns
            elif not squeezed.isdigit():
                mentions.append(_Mention(*found.span(), list(columns)))
        return mentions

    @cached_property
    def _squeezed(self) -> dict[str, list[str]]:
        return {name.replace(" ", ""): columns for name, columns in self._spellings.items()}


def _typed(numbers: Iterable[float], sentences: Iterable[str]) -> list[Figure]:
    """The facts list the numbers, and the profile's sentences show which are percentages."""
    text = without_dates("\n".join(sentences))
    shown = read_figures(text, grouping=False, spelled=False)
    # A column of text may have digits for values, which the profile quotes.
    quoted = map(float, re.findall(r"'(\d{1,18})'", text))
    percentages = [figure for figure in shown if figure.percent]
    plain = {figure.value for figure in shown if not figure.percent}
    typed = []
    for figure in map(Figure.exactly, {*numbers, *quoted}):
        if is_percentage := any(map(figure.same_number, percentages)):
            typed.append(replace(figure, kinds=PERCENT))
        if figure.value in plain or not is_percentage:
            typed.append(replace(figure, open_to=CODES))
    return typed


def _key(name: str) -> str:
    """One spelling for orderDate, order_date and Order date."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))
