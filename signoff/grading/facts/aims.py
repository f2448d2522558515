"""Which rows and columns each part of a sentence speaks of, by where their names stand."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import product

from signoff.core.document import Span
from signoff.core.period import Period
from signoff.grading.facts import vocabulary as known
from signoff.grading.facts.labels import Labels, Name
from signoff.grading.facts.metrics import MONEY, TOTAL, WHOLE, Metric, Subject
from signoff.grading.facts.periods import Naming, namings
from signoff.grading.facts.statement import Statement
from signoff.grading.facts.timing import RELATIVE
from signoff.grading.facts.words import stems

WAYS = known.DIRECTIONS | known.table(
    {
        "higher more above ahead larger soared advanced rebounded added climbs jumps "
        "adding adds gaining climbing ▲ ↑": 1,
        "lower less fewer below behind smaller slid eased tumbled slumped lost shed dip slip "
        "dips slips slides contracted softened weakened shrinks losing dropping "
        "declining slipping shrinking ▼ ↓": -1,
    }
)
WAY = re.compile(rf"(?<!\w)(?:{known.any_of(WAYS)})(?![a-z])", re.I)
BREAK = re.compile(
    r"[,;:()—–|]\s|[()—]|\b(?:and|but|while|whereas|although|though|as|with)\b", re.I
)

# Something else than the previous period is compared with, or a part of the period is meant.
_ELSEWHERE = re.compile(
    r"\b(?:target|budget|plan|forecast|goal|expect\w*|year|yoy|ytd|annual\w*|weekend|daily|peak"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day(?!,? \d|,? \w+ \d)|next|would|could|if)s?\b",
    re.I,
)
_ALL_BUT = re.compile(r"(?:excluding|without|outside|apart from)\b", re.I)
_OWNED_BY = re.compile(
    r"(?: [a-z]+){0,4}? (?:in|from|for|at|of|by|across|via|through) (?:the )?| \(?", re.I
)
_OPENS = re.compile(
    r"(?:^|[,;:—]|\b(?:and|but|while|whereas|with|by|then))\s*(?:in |the )?\Z", re.I
)
_TURN = re.compile(r",|\b(?:but|while|whereas|though|although)\b")
_LIST = re.compile(r",? (?:and )?")
_ALL = re.compile(r"\b(?:total\w*|overall|company\w*|combined|altogether|all|across)\b", re.I)
# These add nothing to who, what, when and which way.
_FILLER = stems(
    "came comes stood stands reached hit made brought posted recorded generated totalled totaled "
    "totalling totaling closed ended finished took saw slightly sharply modestly marginally again "
    "strongly only just about around roughly nearly almost day week weekly month monthly quarter "
    "quarterly period over than versus vs against compared wow edged ticked went region channel"
)
_MOST_SUBJECTS = 24


class Aims:
    """One sentence or cell, against the labels and metrics of the tables that a report cites."""

    def __init__(
        self,
        statement: Statement,
        labels: Labels,
        metrics: Sequence[Metric],
        period: Period | None,
    ) -> None:
        self.statement, self.text = statement, statement.text
        self._labels, self._metrics, self.period = labels, metrics, period
        self._figures = [(m.figure.start, m.figure.end) for m in statement.mentions]
        self.names = self._labels.in_(self.text)
        self.measures = MONEY.union(*(metric.words for metric in metrics))

    @cached_property
    def namings(self) -> list[Naming]:
        return namings(self.text, self.period) if self.period else []

    def clause(self, span: Span) -> Span:
        """The words around it, up to a comma or conjunction that is not part of a date or name."""
        kept = [*((n.start, n.end) for n in self.namings), *(name[:2] for name in self.names)]
        breaks = [
            b for b in BREAK.finditer(self.text) if not any(s < b.start() < e for s, e in kept)
        ]
        start = max((b.end() for b in breaks if b.end() <= span[0]), default=0)
        return start, min(
            (b.start() for b in breaks if b.start() >= span[1]), default=len(self.text)
        )

    def subjects(self, span: Span) -> tuple[list[Subject], bool]:
        """Those that it may be said of, the likeliest first, and whether the text names any."""
        sentence = self.statement.sentence
        claim = sentence.claim
        if sentence.column is not None and not self.names:
            cells = [self.statement.headers, *(c for c in claim.cells if not re.search(r"\d", c))]
            own = self._combined([name.label for name in self._labels.in_(" | ".join(cells))])
            if own:
                return own[:1], True
        elif labels := self._owners(span):
            together = [frozenset(labels)] * (len(labels) > 1)
            return self._combined(labels) + together + [WHOLE] * self._may_be_whole(span), True
        words = stems(f"{self.statement.headers} {self.text[slice(*self.clause(span))]}")
        return [*self._combined(self._context), WHOLE], bool(words & TOTAL and not self._context)

    def metrics(
        self, span: Span, among: Sequence[Metric], shown: Collection[Metric]
    ) -> list[Metric]:
        """Those that its words name, or else that the sentence was speaking of, or else all."""
        start, end = self.clause(span)
        words = stems(f"{self.statement.headers} {self.text[start:end]}")
        if named := self._named(words, among):
            return named
        earlier = {*self._named(stems(self.text[:start]), among), *shown}.intersection(among)
        if earlier and (self.statement.headers or self.is_plain((start, end))):
            return [metric for metric in among if metric in earlier or metric.is_change]
        return list(among)

    def listed(self, span: Span) -> list[Subject]:
        """Those of "NA and EMEA rose" or "rose in NA and EMEA", of which it is said one by one."""
        runs: list[list[Name]] = []
        for name in self.names:
            if runs and _LIST.fullmatch(self.text, runs[-1][-1].end, name.start):
                runs[-1].append(name)
            else:
                runs.append([name])
        for run in runs:
            leads = not run[0].start and re.fullmatch(
                r" (?:both |all )?", self.text[run[-1].end : span[0]]
            )
            ends = re.match(r"\.|, (?:but|while)|\Z", self.text[run[-1].end :].lstrip())
            if leads or (ends and run[0] == self._after(span)):
                return [frozenset([name.label]) for name in run]
        return []

    def is_plain(self, span: Span) -> bool:
        """Whether these words say nothing but who, what, when and which way."""
        text = self.text[: span[1]]
        blanks = [*self._figures, *(name[:2] for name in self.names), (0, span[0])]
        for start, end in [*blanks, *((n.start, n.end) for n in self.namings)]:
            text = text[:start] + " " * (end - start) + text[end:]
        words = stems(WAY.sub(" ", re.sub(r"\w+ly\b", " ", RELATIVE.sub(" ", text))))
        return words <= _FILLER | TOTAL | self.measures

    @cached_property
    def is_all_plain(self) -> bool:
        """Then with no row named it speaks of the whole, as a row "Europe" does not."""
        label = self.statement.sentence.claim.cells[:1] if self.statement.headers else ()
        known = stems(RELATIVE.sub(" ", " ".join(label))) <= _FILLER | TOTAL | self.measures
        return known and self.is_plain((0, len(self.text)))

    def is_elsewhere(self, span: Span) -> bool:
        """It is about a target, another year or one day, of which the metrics know nothing."""
        start, end = self.clause(span)
        period = self.period
        days = (n for n in self.namings if start <= n.start < end)
        partial = period and any(not n.is_as_long_as(period) and n.end - n.start > 4 for n in days)
        return bool(
            partial
            or _ALL_BUT.match(self.text)
            or _ELSEWHERE.search(f"{self.statement.headers} {self.text[start:end]}")
        )

    def _named(self, words: frozenset[str], among: Sequence[Metric]) -> list[Metric]:
        named = [metric for metric in among if metric.words & words]
        if words & MONEY and not any(metric.words & words & MONEY for metric in named):
            named += [m for m in among if m.words & MONEY or not (m.words or m.is_change)]
        return named and named + [
            metric for metric in among if not metric.words and metric.is_change
        ]

    @cached_property
    def _context(self) -> list[str]:
        sentence = self.statement.sentence
        earlier = sentence.claim.text[: sentence.start] if sentence.column is None else ""
        labels = [name.label for name in self._labels.in_(earlier)][::-1]
        above = self.statement.above
        every = sorted({label for metric in self._metrics for label in metric.labels})
        return labels + [label for label in every if stems(label) and stems(label) <= above]

    def _owners(self, span: Span) -> list[str]:
        """The labels that go with this place: that of "$586k in EMEA", or the nearest before."""
        taken = {figure: name for figure in {*self._figures, span} if (name := self._after(figure))}
        before = [n for n in self.names if n.end <= span[0] and n not in taken.values()]
        start, end = self.clause(span)
        later = [name for figure, name in taken.items() if span <= figure and figure[0] < end]
        if later:
            return [later[0].label, *(name.label for name in before if name.start >= start)]
        if not before and re.fullmatch(r"(?:At|With) (?:\w+ )?", self.text[: span[0]]):
            return [name.label for name in self.names if 0 <= name.start - end < 7]
        if not before:
            return [n.label for n in self.names if n.end <= span[0]][-1:]
        run = [before.pop()]
        while before and _LIST.fullmatch(self.text, before[-1].end, run[0].start):
            run.insert(0, before.pop())
        # "EMEA and APAC rose 3% and 1%".
        figures = sorted(figure for figure in self._figures if figure[0] >= run[-1].end)[: len(run)]
        in_turn = len(figures) == len(run) > 1 and span in figures
        if in_turn and _LIST.fullmatch(self.text, figures[0][1], figures[1][0]):
            return [run[figures.index(span)].label]
        # In "EMEA beat APAC, with $586k", the nearest name is not the one spoken of.
        adjacent = re.fullmatch(r"(?:'s|:| at)? \(?", self.text[run[-1].end : span[0]])
        beside = before and not self.text[before[-1].end : run[0].start].strip()
        while before and (beside or not (adjacent or _OPENS.search(self.text, 0, run[0].start))):
            run.insert(0, before.pop())
            beside = False
        return [name.label for name in reversed(run)]

    def _after(self, span: Span) -> Name | None:
        name = next((name for name in self.names if name.start >= span[1]), None)
        if not name or not (link := _OWNED_BY.fullmatch(self.text, span[1], name.start)):
            return None
        closed = link[0] != " (" or self.text.startswith(")", name.end)
        is_next = re.match(r"(?:'s| at)? \(?[$€£\d]", self.text[name.end :])
        idiom = re.search(r"\b(?:ahead of|(?:led|driven|followed|offset) by)", link[0])
        return (
            name if closed and not (is_next or idiom or BREAK.search(link[0].rstrip("("))) else None
        )

    def _may_be_whole(self, span: Span) -> bool:
        """As in "30% of $1.98M", and "EMEA's gain lifted revenue to $1.98M"."""
        start, end = self.clause(span)
        last = max((name.end for name in self.names if name.end <= span[0]), default=0)
        since = self.text[last : span[0]]
        if _ALL.search(self.text, max(start, last), end) or re.search(
            r"% of (?:\S+ ){0,3}\Z", since
        ):
            return True
        words = re.findall(r"[\w']+", re.split(r"\d", since)[-1])
        at = next((at for at, word in enumerate(words) if stems(word) & self.measures), 0)
        # "Although APAC fell, revenue grew", but not "In APAC, revenue grew".
        opening = stems(self.text[start : span[0]].strip().partition(" ")[0])
        if last and opening & self.measures and _TURN.search(self.text, last, start):
            return not self.text[:start].rstrip().endswith(("with", "("))
        return bool(last and stems(" ".join(words[:at])) - _FILLER - stems(" ".join(WAYS)))

    def _combined(self, labels: Sequence[str]) -> list[Subject]:
        """Labels of one column are alternatives, and those of two narrow each other."""
        labels = list(dict.fromkeys(labels))[:_MOST_SUBJECTS]
        rows = {subject for metric in self._metrics for subject, *_ in metric.cells}
        pairs = (frozenset(pair) for pair in product(labels, labels) if pair[0] != pair[1])
        narrowed = list(dict.fromkeys(p for p in pairs if any(p <= row for row in rows)))
        alone = (label for label in labels if not any(label in pair for pair in narrowed))
        return narrowed + [frozenset([label]) for label in alone]
