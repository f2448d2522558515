"""The question that is put to the judge about one statement."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from signoff.core.change import LIST_ADDRESS
from signoff.core.draft import Draft, Sentence
from signoff.core.markup import fenced
from signoff.core.passages import Index
from signoff.core.quotes import locate
from signoff.core.same import Same
from signoff.core.text import digest
from signoff.core.verdict import Quote
from signoff.grading import excerpts
from signoff.grading.evidence import Evidence
from signoff.grading.facts.fact import WORKINGS_PROMPT, Fact
from signoff.grading.questions import Answer, OpinionRule, Question, not_found
from signoff.grading.sentences.changes import ChangeList
from signoff.grading.sentences.showing import Page, Pages, as_one, pages_of
from signoff.grading.statements import Statement

REPORT, TASK = "report", "task"
# Of a longer report, a summary is shown the cited statements that are most like it.
_REPORT_STATEMENTS = 80
# Of more sources than this, a report that cites none is shown the passages that match.
_GIVEN_SHOWN = 5
# "Neither gives a price" and "the pages do not say" speak of every source.
_OF_ALL_SOURCES = re.compile(
    r"\b(?:neither|none|keine[rs]? der|aucune?|ningun[oa]?|(?:no|any) (?:\w+ )?(?:source|page)s?"
    r"|(?:sources|pages|articles|sites) (?:\w+ )?(?:no|not|don.t|never|nothing|omit))\b",
    re.I,
)

_INSTRUCTIONS = f"""\
You check a report against its sources. Each criterion is one sentence, heading or table row. \
"under" and "after" only tell you what it refers to; do not check them. Use only the task, today's \
date and the passages at the addresses that it cites, never your own knowledge. The address \
"report" holds the report's cited sentences, which a summary, a headline or a total may rest on.

Pass it if every fact in it is stated or plainly follows. Rewording, translating, rounding, \
arithmetic and fair summary are fine. Give a quote for each fact, in the source's language. A \
tag's "published" date is evidence of when its page appeared: quote the date alone.

Fail it, and say what the source says, if:
- a fact is missing or contradicted, or is about another subject or time;
- it overstates: it drops "up to", "plans to" or a condition, or turns some into all;
- it says that something happened recently or just now, and no date puts that in the task's period \
or the last three months. Plain "new" is fine for what a source announces or calls new, unless \
that is dated over a year ago;
- it takes a value from a third party or an old page, while the subject's own site or a newer page \
(see the "other" tags too) gives a different value for the same thing, and it does not say so.

If it states no fact (a label, a topic heading, advice, a view, or a true note on what the sources \
leave out), pass it with no evidence and add "opinion": true. Advice may name whom or what to ask \
about, and how many to ask for. A fact inside advice or a heading, such as a source's figure, \
still needs a quote. A note on what the sources leave out must hold for each that it speaks of.

{WORKINGS_PROMPT}"""

# A sentence's facts, given the judge's answer if there is one yet.
FactsOf = Callable[[Sentence, Answer | None], Sequence[Fact]]


class Asker:
    def __init__(
        self, draft: Draft, evidence: Evidence, statements: Sequence[Statement], facts: FactsOf
    ) -> None:
        self._draft, self._evidence, self._facts = draft, evidence, facts
        opened = evidence.library.open_all(citation.address for citation in draft.citations)
        opened |= {snapshot.address: snapshot for snapshot in evidence.given}
        read = [*opened.values(), *evidence.library.snapshots]
        live = {snapshot.address: snapshot for snapshot in read if snapshot.live}
        pages = pages_of(tuple(Same(live[address]) for address in sorted(live)))
        self._pages = {written: pages[s.address] for written, s in opened.items() if s.live}
        self._cited = as_one(*dict.fromkeys(self._pages.values()))
        self._read = as_one(*pages.values())
        self._changes = ChangeList(evidence.library.get(LIST_ADDRESS))
        self._premises = [statement for statement in statements if statement.covered]

    def cited_by(self, statement: Statement) -> list[Page]:
        """The live pages that its block cites."""
        cited = (self._pages.get(c.address) for c in self._draft.cited_by(statement.claim))
        return list(dict.fromkeys(filter(None, cited)))

    def question(self, name: str, statement: Statement) -> Question:
        """Its key holds no line or mark number, so an edit elsewhere leaves its answer standing."""
        facts = [fact for sentence in statement.sentences for fact in self._facts(sentence, None)]
        query = " ".join([statement.text, *statement.under[-1:], *statement.after[-1:]])
        cited, occasion = self.cited_by(statement), excerpts.occasion(self._evidence)
        occasion = [*occasion, *self._changes.shown([page.snapshot.address for page in cited])]
        own = [text for page in cited for text in self._shown(page, statement, query, facts)]
        if cited and any(map(str.isdigit, statement.text)):
            own += self._read.rivals(statement.text, statement.under, cited)
        addresses = [page.snapshot.address for page in cited]
        around = [] if cited else self._uncited(statement, query, facts)
        if others := [page for page in self._spoken_of(statement) if page not in cited]:
            few = len(others) <= _GIVEN_SHOWN
            own += (
                t for p in others for t in (p.shown(query) if few else Pages([p]).matching(query))
            )
        if self._premises and (not statement.covered or self._builds_on_report(statement)):
            around.append(self._report(query, statement))
            addresses.append(REPORT)
        if others or not cited:
            addresses += (page.snapshot.address for page in self._pages.values())
        if not addresses and self._evidence.task:
            around.append(fenced("passage", self._evidence.task, address=TASK))
            addresses.append(TASK)
        doubtful = _listed([fact for fact in facts if fact.state == "open"])
        notes = f"{statement.context}{f' (open: {doubtful})' * bool(doubtful)}"
        return Question(
            name,
            f"{statement.text} {notes} (cites: {' '.join(dict.fromkeys(addresses))})",
            _INSTRUCTIONS,
            (*occasion, *own, *around),
            lambda quote: self.find(quote, statement) is not None,
            key=digest([statement.text, statement.under, statement.after[-1:], occasion, own]),
            opinion=_opinion_rule(statement, facts),
            takes_values=True,
            doubts=lambda answer: self._doubts(statement, answer),
        )

    def find(self, quote: str, statement: Statement) -> Quote | None:
        """Where a quote stands, among the texts that this statement may rest on."""
        pages = self.cited_by(statement) + self._spoken_of(statement) or self._pages.values()
        if found := next(filter(None, (page.find(quote) for page in pages)), None):
            return found
        others = [premise for premise in self.premises(quote) if premise != statement]
        if others and (not statement.covered or self._builds_on_report(statement)):
            return Quote(text=quote, address=REPORT)
        if locate(quote, self._evidence.task):
            return Quote(text=quote, address=TASK, private=True)
        return self._changes.find(quote)

    def premises(self, quote: str) -> list[Statement]:
        """The cited statements that hold this quote."""
        holds = (s for s in self._premises if locate(quote, s.text) or f"{quote} " in f"{s.text} ")
        return list(holds)

    def _spoken_of(self, statement: Statement) -> list[Page]:
        """All that are cited, for a sentence with no mark that says what none of them has."""
        of_all = not statement.marked and _OF_ALL_SOURCES.search(statement.text)
        return list(dict.fromkeys(self._pages.values())) if of_all else []

    def _builds_on_report(self, statement: Statement) -> bool:
        """A total may add what it cites to a figure that is cited elsewhere."""
        facts = (fact for sentence in statement.sentences for fact in self._facts(sentence, None))
        is_open = any(fact.kind == "figure" and fact.state == "open" for fact in facts)
        return is_open and len(self._premises) > 1

    def _shown(self, page: Page, statement: Statement, query: str, facts: list[Fact]) -> list[str]:
        citations = self._draft.cited_by(statement.claim)
        quotes = [c.quote for c in citations if c.quote and self._pages.get(c.address) is page]
        proofs = (p for fact in facts for p in fact.proofs if p.address == page.snapshot.address)
        shown = page.shown(query, [*quotes, *(proof.text[:200] for proof in proofs)])
        return [*shown, *excerpts.query_behind(page.snapshot)]

    def _uncited(self, statement: Statement, query: str, facts: list[Fact]) -> list[str]:
        """The pages that are cited beside it or hold its figures, and what matches in the rest."""
        beside = [s for s in self._premises if s.claim.headings == statement.claim.headings]
        pages = [page for other in beside for page in self.cited_by(other)]
        proving = {p.address for fact in facts if fact.kind == "figure" for p in fact.proofs}
        pages = [] if statement.claim.kind in ("heading", "header") else pages
        pages += [page for page in self._pages.values() if page.snapshot.address in proving]
        if len(given := self._evidence.given) <= _GIVEN_SHOWN:
            pages += [self._pages[snapshot.address] for snapshot in given]
        whole = (self._shown(page, statement, query, facts) for page in dict.fromkeys(pages))
        return [*(text for shown in whole for text in shown), *self._cited.matching(query)]

    def _report(self, query: str, besides: Statement) -> str:
        shown = self._premises
        if len(shown) > _REPORT_STATEMENTS:
            best = [at for at, _ in self._premise_index.ranked(query)] or range(len(shown))
            shown = [shown[at] for at in sorted(best[:_REPORT_STATEMENTS])]
        return fenced("passage", "\n".join(s.text for s in shown if s != besides), address=REPORT)

    @cached_property
    def _premise_index(self) -> Index:
        return Index([statement.text for statement in self._premises])

    def _doubts(self, statement: Statement, answer: Answer) -> str:
        from signoff.grading.facts.workings import why_refused

        facts = (fact for sentence in statement.sentences for fact in self._facts(sentence, answer))
        if still_open := [fact for fact in facts if fact.state == "open"]:
            lost = [q for w in answer.workings for q in w.quotes if not self.find(q, statement)]
            each = (f'"{f.text}" ({why_refused(f, answer.workings)})' for f in still_open)
            what = f"{_listed(still_open)} ({not_found(lost)})" if lost else ", ".join(each)
            return (
                f"code could not confirm {what}: give a working for each, whose quotes "
                "are copied from a passage and hold every number that it starts from, or fail it"
            )
        return ""


def _opinion_rule(statement: Statement, facts: Sequence[Fact]) -> OpinionRule:
    """A figure from a source is a fact. Any other may be a target that the writer proposes.

    A lone word, as in "ask for two references", is on most pages by chance.
    """
    stated = (f for f in facts if f.kind == "figure" and f.state == "proved" and f.proofs)
    if statement.covered and any(not fact.text.isalpha() for fact in stated):
        return "never"
    return "if_said" if statement.marked else "always"


def _listed(facts: Sequence[Fact]) -> str:
    return ", ".join(dict.fromkeys(f'"{fact.text}"' for fact in facts))
