"""Criteria that take a model to decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol

from pydantic import BaseModel, Field, ValidationError

from signoff.claude.spec import ModelSpec
from signoff.core.draft import Draft
from signoff.core.errors import Outage
from signoff.core.markup import fenced
from signoff.core.quotes import locate
from signoff.core.verdict import Finding
from signoff.grading.criterion import Criterion
from signoff.grading.evidence import Evidence

if TYPE_CHECKING:
    from signoff.claude.client import Claude

MAX_ASKS = 3

_SYSTEM = """You grade a report against criteria. Reply with JSON alone:
{"findings": [{"id", "evidence": [exact text from the draft], "reason", "passed", "score"}]}"""


class Memory(Protocol):
    """Answers that this run has already been given."""

    def get(self, key: str) -> object: ...

    def set(self, key: str, value: object) -> None: ...


class Judged(Criterion):
    """A sentence that the judge holds the draft to."""

    judge: str = Field(min_length=1, description="What must be true of the report.")

    needs_judge: ClassVar[bool] = True

    def describe(self) -> str:
        return self.judge


class _Answer(BaseModel):
    id: str
    evidence: list[str]
    reason: str
    passed: bool
    score: int | None = None


class _Answers(BaseModel):
    findings: list[_Answer]


@dataclass
class Judge:
    claude: "Claude"
    spec: ModelSpec
    step: str = "grade"
    memory: Memory | None = None
    # Set once a call has failed because the service was down.
    outage: bool = False

    def grade(self, criteria: Sequence[Judged], draft: Draft, evidence: Evidence) -> list[Finding]:
        asked = "\n".join(f"- {criterion.id}: {criterion.judge}" for criterion in criteria)
        prompt = "\n\n".join(
            [fenced("task", evidence.task), fenced("criteria", asked), fenced("draft", draft.text)]
        )
        problem = "The judge's replies could not be used."
        for again in range(MAX_ASKS):
            messages = [{"role": "user", "content": prompt}]
            try:
                reply = self.claude.ask(
                    self.spec, self.step, again=again, system=_SYSTEM, messages=messages
                )
                answers = _Answers.model_validate_json(reply.text).findings
            except Outage as outage:
                problem, self.outage = str(outage), True
                break
            except ValidationError:
                continue
            by_id = {answer.id: answer for answer in answers}
            whole = sorted(a.id for a in answers) == sorted(c.id for c in criteria)
            proved = all(
                a.evidence and all(locate(quote, draft.text) for quote in a.evidence)
                for a in answers
                if a.passed
            )
            if reply.finished and whole and proved:
                return [
                    c.finding("pass" if by_id[c.id].passed else "fail", by_id[c.id].reason)
                    for c in criteria
                ]
        return [criterion.finding("ungraded", problem) for criterion in criteria]
