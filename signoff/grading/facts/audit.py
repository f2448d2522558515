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
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.facts import tools, workings
from signoff.grading.facts.comparing import Compared, Comparer
from signoff.grading.facts.counts import count
from signoff.grading.facts.dating import hold_date
from signoff.grading.facts.fact import Fact, Kind, Ruling, Working
from signoff.grading.facts.figure import Figure
from signoff.grading.facts.holding import hold
from signoff.grading.facts.names import hold_name, is_background, is_party, names_in
from signoff.grading.facts.source import Entry, Source
from signoff.grading.facts.statement import Mention, Statement
from signoff.grading.facts.steps import against_direction, follow
from signoff.grading.facts.words import is_english

_MOST_NAMED = 3
_MEND = "Use the source's figure, cite one that states this, or remove it."
_LOCK = RLock()


def audit(draft: Draft, evidence: Evidence) -> "Audit":
    """Worked out once for a draft and its evidence, whoever asks and from whichever thread."""
    pages = evidence.library.open_all(c.address for c in draft.citations if c.address)
    pages |= {snapshot.address: snapshot for snapshot in evidence.given}
    results = [snapshot for snapshot in evidence.library.snapshots if snapshot.kind == "tool"]
    with _LOCK:
        cited = tuple((address, _source(_Same(page))) for address, page in pages.items())
        called = tuple(_source(_Same(result)) for result in results)
        return _audit(draft, cited, called, _given(evidence), evidence.as_of, evidence.period)


def audit_against(draft: Draft, snapshots: Sequence[Snapshot], evidence: Evidence) -> "Audit":
    """Against all of these, whatever the draft cites."""
    sources = [_source(_Same(snapshot)) for snapshot in snapshots]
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
        facts = self._comparer.with_names_proved(statement, facts)
        for span, ruling in self._compared(sentence.claim).trends.get(statement, ()):
            facts.append(_fact("figure", statement, span, ruling, sources))
        return tuple(sorted(dict.fromkeys(facts), key=lambda fact: fact.span))

    def _figures(
        self, statement: Statement, sources: list[Source], offered: Sequence[Working]
    ) -> Iterator[Fact]:
        rulings = dict(self._hold(statement.sentence.claim)) if statement.mentions else {}
        for mention in statement.mentions:
            figure = mention.figure
            for working in _for(offered, statement, (figure.start, figure.end)):
                if rulings[mention].state != "open":
                    break
                if example := workings.verify_example(mention, rulings, self._entries(sources)):
                    rulings[mention] = example
                    break
                # A column's heading, such as "Twelve months", says what is worked out under it.
                if statement.sentence.claim.kind == "header" and figure.kinds & {"time", "months"}:
                    rulings[mention] = Ruling("proved", working="A column's own term")
                    break
                if working.expression == "proposal":
                    clause = statement.dateless[slice(*mention.clause)]
                    clause = clause.replace(statement.dateless[figure.start : figure.end], "#")
                    rulings[mention] = (
                        workings.verify_proposal(statement, clause) or rulings[mention]
                    )
                    continue
                beside = [ruling.exact for ruling in rulings.values() if ruling.exact]
                beside += self._elsewhere(statement.sentence.claim)
                beside += [entry.figure for entry in self._task.entries]
                beside += [other.figure for other in rulings if workings.is_term(other)]
                quotes, entries = workings.find(working, sources), self._entries(sources)
                proved = workings.verify_figure(mention, working, quotes, entries, beside)
                rulings |= {m: ruling for m, ruling in proved.items() if rulings[m].state == "open"}
        for mention in statement.mentions:
            span = mention.figure.start, mention.figure.end
            yield _fact("figure", statement, span, rulings[mention], sources, mention.figure.text)

    def _elsewhere(self, claim: Claim) -> list[Figure]:
        """The figures of other cited claims, each of which must stand by itself.

        One that is still open counts only for what comes after it, so two cannot prove each other.
        """
        return [
            # The source's exact value, unless the report has put it in another unit.
            ruling.exact
            if ruling.exact and ruling.exact.size == mention.figure.size
            else mention.figure
            for other in self.draft.claims
            if other.marks and other is not claim
            for mention, ruling in self._hold(other).items()
            if ruling.state == "proved"
            or (ruling.state == "open" and (other.line < claim.line or not claim.marks))
        ]

    def _dates(
        self, statement: Statement, sources: list[Source], offered: Sequence[Working]
    ) -> Iterator[Fact]:
        for said in statement.dates:
            span = said.start, said.start + len(said.text)
            ruling = hold_date(said, statement, sources, self.today)
            for working in _for(offered, statement, span) if ruling.state == "open" else ():
                if working.expression == "proposal" and (said.year or 9999) >= self.today.year:
                    ruling = workings.verify_proposal(statement, statement.dateless) or ruling
                else:
                    ruling = workings.verify_date(said, workings.find(working, sources)) or ruling
            yield _fact("date", statement, span, ruling, sources)

    def _names(self, statement: Statement, offered: Sequence[Working]) -> Iterator[Fact]:
        """A name that one source gives may be used beside another's mark."""
        sources = list(dict.fromkeys([*self._sources(statement.sentence.claim), *self._everything]))
        german = self._language == "de"
        for span in names_in(statement, german=german):
            name = statement.text[slice(*span)]
            ruling = hold_name(name, sources, german=german)
            if ruling.state == "open" and is_background(statement, span, sources):
                continue
            for working in _for(offered, statement, span) if ruling.state == "open" else ():
                if working.expression == "proposal" and not is_party(statement, span):
                    ruling = workings.verify_proposal(statement, "") or ruling
                quotes = workings.find(working, sources)
                ruling = workings.verify_name(name, statement, quotes) or ruling
            yield _fact("name", statement, span, ruling, sources)

    def _hold(self, claim: Claim) -> dict[Mention, Ruling]:
        """A whole paragraph, item or row at once, since a step may use any of its figures."""
        if claim in self._rulings:
            return self._rulings[claim]
        sources = self._sources(claim)
        entries = self._entries(sources)
        mentions = [m for statement in self._statements[claim].values() for m in statement.mentions]
        compared = self._compared(claim).figures
        rulings = {
            m: against_direction(m, entries) or compared.get(m) or hold(m, entries)
            for m in mentions
        }
        # Twice, since one result may be the operand of another.
        for mention in [m for m in mentions if m not in compared] * 2:
            ruling = rulings[mention]
            # A change that is on the page by chance must still agree with the sentence's figures.
            unchecked = mention.figure.direction and not (ruling.exact and ruling.exact.direction)
            if unchecked or any(rulings[m].state == "open" for m in mention.statement.mentions):
                proved = {m: ruling for m, ruling in rulings.items() if ruling.state == "proved"}
                for each, found in follow(mention, proved, entries).items():
                    if rulings[each].state == "open" or (each is mention and unchecked):
                        rulings[each] = found
        for mention in mentions:
            if rulings[mention].state == "open":
                rulings[mention] = self._otherwise(mention, sources) or rulings[mention]
        return self._rulings.setdefault(claim, rulings)

    def _compared(self, claim: Claim) -> Compared:
        return self._comparer.rule(claim, self._statements[claim].values(), self._sources(claim))

    @cached_property
    def _comparer(self) -> Comparer:
        report = " ".join(claim.text for claim in self.draft.visible)
        sound = [s for s in self._everything if s not in self._results or self._results[s][0]]
        return Comparer(sound, self.period, report)

    def _otherwise(self, mention: Mention, sources: Sequence[Source]) -> Ruling | None:
        """A count, a query's threshold, or a summary's repeat of what a cited claim worked out."""
        figure = mention.figure
        if counted := count(mention, self.draft, sources):
            return counted
        for tool in (source for source in sources if source in self._results):
            if tools.filtered_by(tool, figure):
                return Ruling("proved", working=f"A condition of {tool.address}", exact=figure)
            counting, fault = self._results[tool]
            if any(figure.restates(e.figure) for e in tool.entries if e not in counting) and fault:
                return Ruling("open", fault)
        if mention.statement.sentence.claim.marks:
            return None
        shown = (r for c in self.draft.claims if c.marks for r in self._hold(c).values())
        for ruling in shown:
            exact = ruling.exact if ruling.working else None
            same = exact and figure.restates(exact) and figure.period in ("", exact.period)
            if exact and same and figure.direction * exact.direction >= 0:
                return ruling
        return None

    def _sources(self, claim: Claim) -> list[Source]:
        if not claim.marks or not self.by_marks or not self.draft.citations:
            return self._everything
        cited = (self.cited.get(citation.address) for citation in self.draft.cited_by(claim))
        return [*dict.fromkeys(s for s in cited if s and s.snapshot.live), self._task]

    def _entries(self, sources: Sequence[Source]) -> list[Entry]:
        results = self._results
        return [e for s in sources for e in (results[s][0] if s in results else s.entries)]

    @cached_property
    def _everything(self) -> list[Source]:
        return [*dict.fromkeys(s for s in self.cited.values() if s.snapshot.live), self._task]

    @cached_property
    def _results(self) -> dict[Source, tuple[list[Entry], str]]:
        """Only earlier results count as operands, so two cannot vouch for each other."""
        read = [source for source in self._everything if source.snapshot.kind != "tool"]
        known = [entry for source in read if self.called for entry in source.entries]
        results = {}
        for tool in sorted(self.called, key=lambda tool: tool.snapshot.title == "calculate"):
            results[tool] = tools.results(tool, known)
            known += results[tool][0] if tool.snapshot.live else []
        return results

    @cached_property
    def _language(self) -> str:
        return language_of(" ".join(claim.text for claim in self.draft.visible))

    @cached_property
    def _statements(self) -> dict[Claim, dict[Sentence, Statement]]:
        english = is_english(" ".join(claim.text for claim in self.draft.visible))
        above: dict[Claim, str] = {}
        parents: list[str] = []
        for claim in self.draft.visible:
            del parents[max(claim.depth - 1, 0) :]
            above[claim] = " ".join([*claim.headings[1:], *parents][-1:] or claim.headings)
            parents += [claim.text] if claim.depth else []
        statements: dict[Claim, dict[Sentence, Statement]] = defaultdict(dict)
        for each in self.draft.sentences:
            statements[each.claim][each] = Statement(each, above[each.claim], english)
        return statements


def _for(offered: Sequence[Working], statement: Statement, span: Span) -> list[Working]:
    text = statement.sentence.text[slice(*span)]
    return [w for w in offered if w.item and (w.item.startswith(text) or text in w.item.split())]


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


@dataclass(frozen=True)
class _Same:
    """A snapshot as a key, by its identity."""

    snapshot: Snapshot

    def __hash__(self) -> int:
        return id(self.snapshot)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.snapshot is self.snapshot


@lru_cache(maxsize=128)
def _source(key: _Same) -> Source:
    return Source(key.snapshot)


@lru_cache(maxsize=8)
def _audit(
    draft: Draft,
    cited: tuple[tuple[str, Source], ...],
    called: tuple[Source, ...],
    task: str,
    today: date,
    period: Period | None,
) -> Audit:
    return Audit(draft, dict(cited), called, task, today, period)
