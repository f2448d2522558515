"""Holds the figures, dates and names of a draft to its sources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from threading import RLock

from signoff.core.document import Document, Span
from signoff.core.draft import Claim, Draft
from signoff.core.draft.sentences import Sentence, language_of
from signoff.core.period import Period
from signoff.core.same import Same
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.facts import tools
from signoff.grading.facts.counts import count
from signoff.grading.facts.dating import hold_date, verify_date
from signoff.grading.facts.fact import Fact, Kind, Working
from signoff.grading.facts.holding import hold
from signoff.grading.facts.metrics import is_whole, with_metrics
from signoff.grading.facts.names import (
    hold_name,
    is_abbreviated,
    is_background,
    is_omitted,
    is_party,
    names_in,
    verify_name,
)
from signoff.grading.facts.proposals import verify_proposal
from signoff.grading.facts.source import Quote, Source
from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.steps import against_direction, follow
from signoff.grading.facts.subtotals import Subtotals
from signoff.grading.facts.timing import Timing
from signoff.grading.facts.trends import wrong_trends
from signoff.grading.facts.value import Ruling, Value
from signoff.grading.facts.words import fold, is_english, stems
from signoff.grading.facts.workings import Offer
from signoff.grading.statements import statements_in

_MOST_NAMED = 3
_MEND = "Use the source's figure, cite one that states this, or remove it."
_LOCK = RLock()


def audit(draft: Draft, evidence: Evidence) -> "Audit":
    """Worked out once for a draft and its evidence, whoever asks and from whichever thread."""
    pages = evidence.library.open_all(c.address for c in draft.citations if c.address)
    pages |= {snapshot.address: snapshot for snapshot in evidence.given}
    results = [snapshot for snapshot in evidence.library.snapshots if snapshot.kind == "tool"]
    cited = tuple((address, Same(page)) for address, page in pages.items())
    called = tuple(map(Same, results))
    with _LOCK:
        return _audit(draft, cited, called, _given(evidence), evidence.as_of, evidence.period)


def audit_against(draft: Draft, snapshots: Sequence[Snapshot], evidence: Evidence) -> "Audit":
    """Against all of these, whatever the draft cites."""
    sources = [_source(Same(snapshot)) for snapshot in snapshots]
    called = [source for source in sources if source.snapshot.kind == "tool"]
    by_address = {source.address: source for source in sources}
    given = _given(evidence), evidence.as_of, evidence.period
    return Audit(draft, by_address, called, *given, by_marks=False)


def _given(evidence: Evidence) -> str:
    return "\n".join([evidence.task, evidence.period.describe() if evidence.period else ""])


@dataclass(eq=False)
class Audit:
    """A cited sentence is held to what its claim cites, and any other to all that is cited."""

    draft: Draft
    # By the address under which the draft cites it.
    cited: dict[str, Source]
    # Every tool's result, in the order of the calls.
    called: Sequence[Source]
    task: str
    today: date
    period: Period | None
    by_marks: bool = True

    def __post_init__(self) -> None:
        self._task = Source(Snapshot(address="task", document=Document.from_text(self.task)))
        self._rulings: dict[Claim, dict[Mention, Ruling]] = {}
        self._facts: dict[Sentence, tuple[Fact, ...]] = {}

    def facts(self, sentence: Sentence, offered: Sequence[Working] = ()) -> tuple[Fact, ...]:
        """In the sentence's order. An open one is proved by a working that code can verify."""
        with _LOCK:
            if offered:
                return self._find(sentence, offered)
            if sentence not in self._facts:
                self._facts[sentence] = self._find(sentence, ())
            return self._facts[sentence]

    def _find(self, sentence: Sentence, offered: Sequence[Working]) -> tuple[Fact, ...]:
        statement = self._statements[sentence.claim][sentence]
        sources = self._sources(sentence.claim)
        facts = [
            *self._figures(statement, sources, offered),
            *self._dates(statement, sources, offered),
            *self._names(statement, offered),
        ]
        return tuple(sorted(dict.fromkeys(facts), key=lambda fact: fact.span))

    def _figures(
        self, statement: Statement, sources: list[Source], offered: Sequence[Working]
    ) -> Iterator[Fact]:
        claim, values = statement.sentence.claim, self._values(sources)
        rulings = dict(self._hold(claim))
        # Twice, since one result may be the operand of another.
        for mention in statement.mentions * 2:
            for working in _for(offered, mention.figure.text):
                if rulings[mention].state == "open":
                    beside = [ruling.exact for ruling in rulings.values() if ruling.exact]
                    beside += [Value(m.figure) for m, ruling in rulings.items() if ruling.exact]
                    beside += [*self._elsewhere(mention), *self._task.values]
                    found = self._offer(mention, working, sources, beside).verified()
                    rulings |= {m: r for m, r in found.items() if rulings[m].state == "open"}
        for mention in statement.mentions:
            span = mention.figure.start, mention.figure.end
            yield _fact("figure", statement, span, rulings[mention], sources, mention.figure.text)
        if all(rulings[mention].state != "contradicted" for mention in statement.mentions):
            for span, ruling in wrong_trends(statement, values):
                yield _fact("figure", statement, span, ruling, sources)

    def _offer(
        self, mention: Mention, working: Working, sources: list[Source], beside: list[Value]
    ) -> Offer:
        """A sentence that no mark covers may also quote those that one does."""
        covered, report = self._covered
        may_repeat = mention.statement.sentence not in covered
        quotes = Quote.all_of(working.quotes, sources + [report] * may_repeat)
        values = self._values(sources + [report] * any(q.source is report for q in quotes))
        days = (source.snapshot.published for source in sources)
        published = [day for day in days if day and str(day) in " ".join(working.quotes)]
        return Offer(mention, working.expression, quotes, values, beside, self.today, published)

    def _elsewhere(self, mention: Mention) -> Iterator[Value]:
        """The figures of other cited sentences, each of which must stand by itself.

        One that is still open counts only for what comes after it, so two cannot prove each other.
        """
        here = mention.statement.sentence
        for claim in (claim for claim in self.draft.claims if claim.marks):
            for other, ruling in self._hold(claim).items():
                there = other.statement.sentence
                is_earlier = (claim.line, there.start) < (here.claim.line, here.start)
                if ruling.exact:  # The source's exact value, and the report's own way to put it.
                    yield from (ruling.exact, Value(other.figure, ruling.proofs))
                elif ruling.state == "open" and (is_earlier or not here.claim.marks):
                    yield Value(other.figure, working="In the report")

    def _dates(
        self, statement: Statement, sources: list[Source], offered: Sequence[Working]
    ) -> Iterator[Fact]:
        for said in statement.dates:
            ruling = hold_date(said, statement, sources, self.today)
            for working in _for(offered, said.text) if ruling.state == "open" else ():
                if working.expression == "proposal" and (said.year or 9999) >= self.today.year:
                    ruling = verify_proposal(statement, statement.dateless) or ruling
                else:
                    quotes = Quote.all_of(working.quotes, sources)
                    ruling = verify_date(said, quotes, working.expression) or ruling
            span = said.start, said.start + len(said.text)
            # No source need spell out the report's own period.
            if any(
                start < span[1] <= end for start, end in statement.timing.own_in(statement.text)
            ):
                ruling = ruling if ruling.state == "proved" else Ruling("proved")
            yield _fact("date", statement, span, ruling, sources)

    def _names(self, statement: Statement, offered: Sequence[Working]) -> Iterator[Fact]:
        """A name that one source gives may be used beside another's mark."""
        sources = list(dict.fromkeys([*self._sources(statement.sentence.claim), *self._everything]))
        german = self._language == "de"
        for span in names_in(statement, german=german):
            name = statement.text[slice(*span)]
            ruling = hold_name(name, sources, german=german)
            if ruling.state == "open" and is_abbreviated(statement, span, sources):
                ruling = Ruling("proved")
            if ruling.state == "open" and is_background(statement, span, sources):
                continue
            for working in _for(offered, name) if ruling.state == "open" else ():
                if working.expression == "proposal" and not is_party(statement, span):
                    ruling = verify_proposal(statement, "") or ruling
                if working.expression in ("absent", "proposal") and is_omitted(statement, span):
                    ruling = Ruling("proved", working="Named as what the source leaves out")
                quotes = Quote.all_of(working.quotes, sources)
                ruling = verify_name(name, statement, quotes) or ruling
            yield _fact("name", statement, span, ruling, sources)

    def _hold(self, claim: Claim) -> dict[Mention, Ruling]:
        """A whole paragraph, item or row at once, since a step may use any of its figures."""
        if claim in self._rulings:
            return self._rulings[claim]
        sources = self._sources(claim)
        mentions = [m for statement in self._statements[claim].values() for m in statement.mentions]
        values = self._values(sources) if mentions else []
        rulings = {m: against_direction(m, values) or hold(m, values) for m in mentions}
        for table in (self._tables[s] for s in sources if mentions and s in self._tables):
            rulings = {m: table.rule(m, ruling) for m, ruling in rulings.items()}
        # Twice, since one result may be the operand of another.
        for mention in mentions * 2:
            exact = rulings[mention].exact
            # A change that is on the page by chance must still agree with the sentence's figures.
            unchecked = mention.figure.direction and not (exact and exact.figure.direction)
            if unchecked or any(rulings[m].state == "open" for m in mention.statement.mentions):
                proved = {m: ruling.exact for m, ruling in rulings.items() if ruling.exact}
                for each, found in follow(mention, proved, values).items():
                    if rulings[each].state == "open" or (each is mention and unchecked):
                        rulings[each] = found
        for mention in mentions:
            if rulings[mention].state == "open":
                rulings[mention] = self._otherwise(mention, sources) or rulings[mention]
        return self._rulings.setdefault(claim, rulings)

    def _otherwise(self, mention: Mention, sources: Sequence[Source]) -> Ruling | None:
        """A count, a query's threshold, or a summary's repeat of what a cited claim worked out."""
        said = mention.figure
        if counted := count(mention, self.draft, sources):
            return counted
        for tool in (source for source in sources if source in self._results):
            if tools.filtered_by(tool, said):
                return Ruling("proved", "", (), f"A condition of {tool.address}", Value(said))
            counting, fault = self._results[tool]
            if fault and any(said.restates(v.figure) for v in tool.values if v not in counting):
                return Ruling("open", fault)
        cited = [] if mention.statement.sentence.claim.marks else self.draft.claims
        for ruling in (r for claim in cited if claim.marks for r in self._hold(claim).values()):
            exact = ruling.exact if ruling.working else None
            if exact and exact.layout != "metric" and said.restates(exact.figure):
                same_way = said.direction * exact.figure.direction >= 0
                if same_way and said.period in ("", exact.figure.period):
                    return ruling
        return None

    def _sources(self, claim: Claim) -> list[Source]:
        if not claim.marks or not self.by_marks or not self.draft.citations:
            return self._everything
        cited = (self.cited.get(citation.address) for citation in self.draft.cited_by(claim))
        return [*dict.fromkeys(s for s in cited if s and s.snapshot.live), self._task]

    def _values(self, sources: Sequence[Source]) -> list[Value]:
        return [v for source in sources for v in self._metrics.get(source) or self._sound(source)]

    def _sound(self, source: Source) -> list[Value]:
        return self._results[source][0] if source in self._results else source.values

    @cached_property
    def _metrics(self) -> dict[Source, list[Value]]:
        data = [source for source in self._everything if source.is_data and self._sound(source)]
        return with_metrics(data, self.period, stems(self._report))

    @cached_property
    def _tables(self) -> dict[Source, Subtotals]:
        """Those that show every row, and have no periods by which they are added up already."""
        tables = (s for s in self._everything if s.snapshot.kind == "table" and is_whole(s))
        return {source: Subtotals(source) for source in tables if source not in self._metrics}

    @cached_property
    def _everything(self) -> list[Source]:
        return [*dict.fromkeys(s for s in self.cited.values() if s.snapshot.live), self._task]

    @cached_property
    def _results(self) -> dict[Source, tuple[list[Value], str]]:
        """Only earlier results count as operands, so two cannot vouch for each other."""
        read = [s for s in self._everything if self.called and s.snapshot.kind != "tool"]
        known = [value for source in read for value in source.values]
        on_pages = [value for s in read if s.snapshot.kind != "table" for value in s.values]
        results = {}
        for tool in sorted(self.called, key=lambda tool: tool.snapshot.title == "calculate"):
            results[tool] = tools.results(tool, known, on_pages)
            known += results[tool][0] if tool.snapshot.live else []
        return results

    @cached_property
    def _report(self) -> str:
        return " ".join(claim.text for claim in self.draft.visible)

    @cached_property
    def _covered(self) -> tuple[set[Sentence], Source]:
        """The sentences that must rest on sources alone, and those as the judge is shown them."""
        cited = [each for each in statements_in(self.draft) if each.covered]
        shown = Document.from_text("\n".join(each.text for each in cited))
        sentences = {sentence for each in cited for sentence in each.sentences}
        return sentences, Source(Snapshot(address="report", document=shown))

    @cached_property
    def _language(self) -> str:
        return language_of(self._report)

    @cached_property
    def _statements(self) -> dict[Claim, dict[Sentence, Statement]]:
        english, timing = is_english(self._report), Timing(self.period, self._report)
        above: dict[Claim, str] = {}
        parents: list[str] = []
        for claim in self.draft.visible:
            del parents[max(claim.depth - 1, 0) :]
            above[claim] = " ".join([*claim.headings[1:], *parents][-1:] or claim.headings)
            parents += [claim.text] if claim.depth else []
        statements: dict[Claim, dict[Sentence, Statement]] = defaultdict(dict)
        for each in self.draft.sentences:
            statements[each.claim][each] = Statement(each, above[each.claim], english, timing)
        for row in (list(cells.values()) for claim, cells in statements.items() if claim.cells):
            for cell in row:
                cell.row = row
        return statements


def _for(offered: Sequence[Working], text: str) -> list[Working]:
    """A judge may name more or less of an item than was listed."""
    return [w for w in offered if w.item and (text in fold(w.item) or fold(w.item) in text)]


def _fact(
    kind: Kind,
    statement: Statement,
    span: Span,
    ruling: Ruling,
    sources: Sequence[Source],
    shown: str = "",
) -> Fact:
    sentence = statement.sentence
    text = shown or sentence.text[slice(*span)]
    if ruling.state == "proved":
        return Fact(kind, text, span, "proved", "", ruling.proofs, ruling.working)
    addresses = [source.address for source in sources if source.address != "task"]
    where = " or ".join(addresses) if len(addresses) <= _MOST_NAMED else "any cited source"
    fault = ruling.fault.replace("{sources}", where, 1)
    if not addresses and sentence.claim.marks:
        fault = "cites nothing that can be read. Cite a live source for it, or remove it."
    elif not addresses:
        fault = "has no citation. Add the [n] of its source, or remove it."
    elif kind == "figure" and "{sources}" in ruling.fault:
        fault = f"{fault} {_MEND} If you worked it out, check it and state its inputs."
    gap = f'Line {sentence.line}: "{text}" {fault}'
    return Fact(kind, text, span, ruling.state, gap, ruling.proofs)


@lru_cache(maxsize=128)
def _source(key: Same[Snapshot]) -> Source:
    return Source(key.value)


@lru_cache(maxsize=8)
def _audit(
    draft: Draft,
    cited: tuple[tuple[str, Same[Snapshot]], ...],
    called: tuple[Same[Snapshot], ...],
    task: str,
    today: date,
    period: Period | None,
) -> Audit:
    """Keyed by snapshots, since a draft may cite more sources than `_source` keeps."""
    sources = {key: _source(key) for key in (*dict(cited).values(), *called)}
    by_address = {address: sources[key] for address, key in cited}
    return Audit(draft, by_address, [sources[key] for key in called], task, today, period)
