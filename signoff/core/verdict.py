"""Findings, and the rule that turns them into a verdict."""

from collections import Counter
from typing import Literal, get_args

from pydantic import BaseModel

TOP_SCORE = 5

Grade = Literal["pass", "fail", "ungraded"]
Ruling = Literal["satisfied", "needs_revision", "failed"]
Standing = Literal["backed", "opinion", "unbacked", "ungraded"]

_AS_GRADE: dict[Ruling, Grade] = {
    "satisfied": "pass",
    "needs_revision": "fail",
    "failed": "ungraded",
}
_DISAGREEMENTS: dict[tuple[Grade | None, Grade | None], str] = {
    ("pass", "fail"): "The report passed but the process failed: it may be a lucky guess.",
    ("fail", "pass"): "The process passed but the report failed: the slip is in the result.",
}


class Finding(BaseModel, frozen=True):
    """How one draft did on one criterion."""

    id: str
    status: Grade
    reason: str
    # Each names a place, what is wrong there and how to mend it.
    gaps: tuple[str, ...] = ()
    # None makes the criterion blocking.
    weight: float | None = None
    # From 1 to 5, for a weighted criterion that was graded.
    score: int | None = None
    evidence: tuple[str, ...] = ()
    # About how the writer worked, rather than what it wrote.
    process: bool = False

    @property
    def blocking(self) -> bool:
        return self.weight is None

    @property
    def points(self) -> float:
        return (self.weight or 0) * (self.score or 0)

    @property
    def to_mend(self) -> tuple[str, ...]:
        return self.gaps or (self.reason,)


class CitationProof(BaseModel, frozen=True):
    """What code found when it followed one entry under Sources."""

    n: int
    url: str
    live: bool
    quote: Literal["match", "not_found", "none"]
    # False where the quote is missing though required, or is too short or too long to count.
    accepted: bool = True

    @property
    def verified(self) -> bool:
        return self.live and self.accepted and self.quote != "not_found"


class Quote(BaseModel, frozen=True):
    """Words that code found."""

    text: str
    # A source's address, or "task" or "report".
    address: str
    # Readers may not see the source.
    private: bool = False
    # For a value: the words on each side of it, and its row and column or its card.
    before: str = ""
    after: str = ""
    labels: tuple[str, ...] = ()


class FactProof(BaseModel, frozen=True):
    """What code found for one figure, date or name."""

    kind: str
    text: str
    # Where it starts in its sentence.
    start: int
    state: Literal["proved", "contradicted", "open"]
    # Where it, its operands or the right value stand.
    found: tuple[Quote, ...] = ()
    working: str = ""


class SentenceProof(BaseModel, frozen=True):
    """The standing of one sentence, heading or table cell."""

    line: int
    text: str
    standing: Standing
    quotes: tuple[Quote, ...] = ()
    facts: tuple[FactProof, ...] = ()
    # Why it is not backed.
    reason: str = ""
    # A heading, or a column's.
    heads: bool = False
    # A cell of a table's row, which is judged as a whole.
    in_row: bool = False

    @property
    def evidence(self) -> list[str]:
        return [quote.text for quote in self.quotes]


class Verdict(BaseModel, frozen=True):
    """Every finding on one draft. The result is computed here, never by a model."""

    findings: tuple[Finding, ...]
    pass_score: float = 0
    # Each is empty unless its check, `citations` or `support`, ran.
    citations: tuple[CitationProof, ...] = ()
    sentences: tuple[SentenceProof, ...] = ()
    # The judge's note that no draft could meet both the task and the rubric.
    contradiction: str | None = None

    def __repr_args__(self) -> list[tuple[str, object]]:
        """What a notebook shows. The fields would fill a screen, and leave out the result."""
        return [("result", self.result), ("summary", self.summary), ("gaps", self.gaps)]

    @property
    def score(self) -> float:
        return round(sum(finding.points for finding in self.findings), 6)

    @property
    def max_score(self) -> float:
        return TOP_SCORE * sum(finding.weight or 0 for finding in self.findings)

    @property
    def result(self) -> Ruling:
        ungraded = self.marked("ungraded")
        within_reach = self.score + TOP_SCORE * sum(finding.weight or 0 for finding in ungraded)
        if any(f.blocking for f in self.marked("fail")) or within_reach < self.pass_score:
            return "failed" if self.contradiction else "needs_revision"
        nothing_graded = len(ungraded) == len(self.findings)
        if nothing_graded or any(f.blocking for f in ungraded) or self.score < self.pass_score:
            return "failed"
        return "satisfied"

    @property
    def shortfalls(self) -> list[Finding]:
        """What a revision could improve, blocking criteria first."""
        short = self.marked("fail")
        if self.score < self.pass_score:
            short += [f for f in self.marked("pass") if f.score and f.score < TOP_SCORE]
        return sorted(short, key=lambda finding: not finding.blocking)

    @property
    def gaps(self) -> list[str]:
        return [gap for finding in self.shortfalls for gap in finding.to_mend]

    @property
    def gap_count(self) -> int:
        return len(self.gaps)

    @property
    def outcome(self) -> Grade | None:
        """How the report did, leaving out how it was made."""
        return self._side(process=False)

    @property
    def process(self) -> Grade | None:
        """How the tool calls did. None if the rubric does not ask."""
        return self._side(process=True)

    @property
    def disagreement(self) -> str | None:
        return _DISAGREEMENTS.get((self.outcome, self.process))

    @property
    def standings(self) -> str:
        """Such as "12 backed, 3 opinion". A heading that states nothing is nobody's opinion."""
        said = (s for s in self.sentences if not (s.heads and s.standing == "opinion"))
        counts = Counter(sentence.standing for sentence in said)
        # A wrong row is one fault, however many cells it has.
        rows = [s.line for s in self.sentences if s.in_row and s.standing == "unbacked"]
        counts["unbacked"] -= len(rows) - len(set(rows))
        shown = (s for s in get_args(Standing) if counts[s] or (self.sentences and s == "backed"))
        return ", ".join(f"{counts[standing]} {standing}" for standing in shown)

    @property
    def summary(self) -> str:
        parts = [f"Criteria {len(self.marked('pass'))}/{len(self.findings)}."]
        if self.citations:
            verified = sum(citation.verified for citation in self.citations)
            parts.append(f"Citations {verified}/{len(self.citations)} verified.")
        if self.sentences:
            parts.append(f"Sentences: {self.standings}.")
        if self.max_score:
            parts.append(f"Score {self.score:g}/{self.max_score:g}, {self.pass_score:g} to pass.")
        if self.process and self.outcome:
            parts.append(f"Outcome: {self.outcome}. Process: {self.process}.")
        return " ".join(filter(None, [*parts, self.disagreement]))

    def marked(self, status: Grade) -> list[Finding]:
        return [finding for finding in self.findings if finding.status == status]

    def _side(self, *, process: bool) -> Grade | None:
        """One side is held to its share of the pass score."""
        if not (own := tuple(f for f in self.findings if f.process == process)):
            return None
        share = TOP_SCORE * sum(f.weight or 0 for f in own) / (self.max_score or 1)
        return _AS_GRADE[Verdict(findings=own, pass_score=round(self.pass_score * share, 6)).result]
