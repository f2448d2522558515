"""One draft's sentences, from the questions about them to their standings."""

from collections.abc import Mapping, Sequence
from itertools import chain

from signoff.core.draft import Draft, Sentence
from signoff.core.draft.titles import names_sources
from signoff.core.verdict import Finding, SentenceProof
from signoff.grading.checks.support import Support
from signoff.grading.criterion import Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.fact_check import FactCheck
from signoff.grading.facts.fact import Fact, Working
from signoff.grading.questions import NO_JUDGE, Answer, Question
from signoff.grading.sentences.asking import REPORT, Asker
from signoff.grading.sentences.standings import Ruled, ruled
from signoff.grading.statements import Statement, statements_in

_NO_LIVE_PAGE = Answer(status="fail", reason="It cites no page that can be read.")


class Examination:
    """Serves `support`, `figures` and `names` with one question for each statement."""

    def __init__(self, draft: Draft, evidence: Evidence, criteria: Sequence[Criterion]) -> None:
        from signoff.grading.facts.audit import audit

        self._draft, self._evidence = draft, evidence
        self._supports = [c for c in criteria if isinstance(c, Support)]
        self._fact_checks = {
            c: set(c.sentences(draft)) for c in criteria if isinstance(c, FactCheck)
        }
        self._supported = set(chain(*(check.sentences(draft) for check in self._supports)))
        self._audit = audit(draft, evidence)
        self._statements = list(statements_in(draft))
        self._asker = Asker(draft, evidence, self._statements, self._facts)
        self._name = [*self._supports, *self._fact_checks][0].id

    def questions(self) -> dict[Statement, Question]:
        """Those that cite the same pages are neighbours, so that one call serves them."""
        asked = [(n, s) for n, s in enumerate(self._statements, 1) if self._needs_judge(s)]
        asked.sort(key=lambda pair: [p.snapshot.address for p in self._asker.cited_by(pair[1])])
        return {s: self._asker.question(f"{self._name}.{n}", s) for n, s in asked}

    def conclude(
        self, answers: Mapping[Statement, Answer] | None
    ) -> tuple[list[Finding], tuple[SentenceProof, ...]]:
        """`answers` is None where there is no judge."""
        heard = {one: a for s, a in (answers or {}).items() for one in s.sentences}
        findings = [self._fact_finding(check, heard) for check in self._fact_checks]
        if not self._supports:
            return findings, ()
        rulings: dict[Sentence, Ruled] = {}
        # Cited statements come first, since the others may follow from them.
        for statement in sorted(self._statements, key=lambda statement: not statement.covered):
            rulings |= self._rule(statement, answers, rulings)
        findings += [check.rule(self._draft, rulings) for check in self._supports]
        return findings, tuple(rulings[sentence].proof for sentence in self._draft.sentences)

    def _facts(self, sentence: Sentence, answer: Answer | None) -> list[Fact]:
        """Those that the rubric's checks answer for."""
        kinds = {
            k for check, own in self._fact_checks.items() if sentence in own for k in check.kinds
        }
        if not kinds:
            return []
        facts = self._audit.facts(sentence, self._workings(sentence, answer))
        return [fact for fact in facts if fact.kind in kinds]

    def _workings(self, sentence: Sentence, answer: Answer | None) -> list[Working]:
        """Plain evidence may hold an open figure or date.

        Only a working can vouch for a name, or for a value that code has found a rival to.
        """
        if not (answer and answer.status == "pass"):
            return []
        given = {working.item for working in answer.workings}
        # A sum may start from what the judge has quoted only as evidence.
        sums = [
            working.model_copy(update={"quotes": (*working.quotes, *answer.evidence)})
            for working in answer.workings
            if any(sign in working.expression for sign in "+-*/")
        ]
        return [*answer.workings, *sums] + [
            Working(item=fact.text, quotes=answer.evidence)
            for fact in self._audit.facts(sentence)
            if fact.state == "open" and fact.kind != "name"
            if not fact.proofs and fact.text not in given
        ]

    def _states(self, statement: Statement) -> set[str]:
        return {fact.state for one in statement.sentences for fact in self._facts(one, None)}

    def _needs_judge(self, statement: Statement) -> bool:
        states, claim = self._states(statement), statement.claim
        refuted = "contradicted" in states and not claim.cells
        if refuted or self._is_dead(statement):
            return False
        heads_sources = claim.kind == "heading" and names_sources(claim.text)
        return "open" in states or (statement.sentences[0] in self._supported and not heads_sources)

    def _is_dead(self, statement: Statement) -> bool:
        """Marks that another tool left with no list of sources point to those that were given."""
        unlisted = self._evidence.given and not self._draft.citations
        return statement.covered and not unlisted and not self._asker.cited_by(statement)

    def _fact_finding(self, check: FactCheck, heard: Mapping[Sentence, Answer]) -> Finding:
        """What is open only because the judge was down must not cost a revision."""
        own = self._fact_checks[check]
        unproved = [
            (fact, heard.get(sentence))
            for sentence in own
            for fact in self._facts(sentence, heard.get(sentence))
            if fact.state != "proved" and fact.kind in check.kinds
        ]
        waiting = [
            a for fact, a in unproved if fact.state == "open" and a and a.status == "ungraded"
        ]
        if waiting and len(waiting) == len(unproved):
            return check.finding("ungraded", min(answer.reason for answer in waiting))
        workings = {one: self._workings(one, answer) for one, answer in heard.items()}
        return check.run(self._draft, self._evidence, workings)

    def _unless_factual(self, statement: Statement, opinion: Answer) -> Answer:
        """An unbacked figure, date or name is no opinion, even where no check looks for it."""
        checked = {kind for check in self._fact_checks for kind in check.kinds}
        facts = (fact for sentence in statement.sentences for fact in self._audit.facts(sentence))
        unbacked = [f for f in facts if f.state != "proved" and f.kind not in checked]
        if not unbacked:
            return opinion
        return Answer(status="fail", reason=f'No source gives "{unbacked[0].text}".')

    def _rule(
        self,
        statement: Statement,
        answers: Mapping[Statement, Answer] | None,
        earlier: Mapping[Sentence, Ruled],
    ) -> dict[Sentence, Ruled]:
        answer = (answers or {}).get(statement)
        if statement.sentences[0] in self._supported and self._is_dead(statement):
            answer = _NO_LIVE_PAGE
        elif answer and answer.status == "pass" and not answer.evidence:
            answer = self._unless_factual(statement, answer)
        found = (self._asker.find(text, statement) for text in (answer.evidence if answer else ()))
        quotes = list(filter(None, found))
        premises = [
            earlier[sentence].proof.standing
            for quote in quotes
            if quote.address == REPORT and not statement.covered
            for sentence in self._asker.premises(quote.text)[0].sentences
        ]
        rulings = {}
        for sentence in statement.sentences:
            facts, said = self._facts(sentence, answer), answer
            settled = any(fact.state != "proved" for fact in facts)
            if answers is None and not said and not settled and self._needs_judge(statement):
                said = NO_JUDGE
            ruling = ruled(sentence, statement, facts, said, quotes, self._evidence)
            rulings[sentence] = ruling.resting_on(premises)
        return rulings
