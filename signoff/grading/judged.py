"""Criteria that are written as a sentence, for a model to decide."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from pydantic import Field

from signoff.core.draft import Draft
from signoff.core.markup import fenced
from signoff.core.spec import Words
from signoff.core.verdict import Finding
from signoff.grading import excerpts
from signoff.grading.criterion import NOT_FROM_A_RUN, Criterion
from signoff.grading.evidence import Evidence
from signoff.grading.questions import Answer, Question

_OF_THE_REPORT = """\
You grade a draft against criteria. Pass a criterion only if the draft itself meets all of it; \
saying that it does is not enough. Quote evidence from the draft. For "contains no X", quote the \
passage nearest to breaking the rule. Each source tag shows what a cited address really is: \
trust it over the draft's label. An undated page does not show that anything is recent. \
If no report could meet both the task and the criteria, add a \
"contradiction" key that says why. Otherwise leave it out: it is not for faults of the draft."""

_OF_THE_PROCESS = """\
You grade how a writer worked, from its tool calls and their results, in order. You do not see \
what it wrote. Pass a criterion only if the calls show that all of it was met. Quote evidence \
from the calls. For "never does X", quote the call nearest to breaking the rule."""


class AsksJudge(Criterion):
    """A criterion that puts questions to the judge, and rules on the answers in code."""

    needs_judge: ClassVar[bool] = True

    @abstractmethod
    def questions(self, draft: Draft, evidence: Evidence, guidance: str) -> list[Question]: ...

    @abstractmethod
    def rule(
        self, draft: Draft, evidence: Evidence, answers: Mapping[Question, Answer]
    ) -> Finding: ...


class Judged(AsksJudge):
    """A sentence that the judge holds the report to. A pass must quote the report."""

    judge: Words = Field(description="What must be true of the report.")
    context: str = Field("", description="The heading that it stands under, if it needs one.")

    def describe(self) -> str:
        return f"{self.context}: {self.judge}" if self.context else self.judge

    def questions(self, draft: Draft, evidence: Evidence, guidance: str) -> list[Question]:
        shown = (
            *excerpts.occasion(evidence),
            *excerpts.present(guidance=guidance),
            *excerpts.sources_of(draft, evidence),
            fenced("draft", draft.text),
        )
        return [
            Question(
                self.id,
                self.describe(),
                _OF_THE_REPORT,
                shown,
                excerpts.quoting_markdown(draft.text),
                scored=bool(self.weight),
                compares_task=True,
            )
        ]

    def rule(self, draft: Draft, evidence: Evidence, answers: Mapping[Question, Answer]) -> Finding:
        [answer] = answers.values()
        return self.finding(
            answer.status, answer.reason, evidence=answer.evidence, score=answer.score
        )


class ProcessJudged(Judged):
    """A sentence that a judge of its own holds the tool calls to. It never sees the report."""

    judge: Words = Field(description="What must be true of the tool calls.")

    process: ClassVar[bool] = True

    def questions(self, draft: Draft, evidence: Evidence, guidance: str) -> list[Question]:
        if evidence.tool_uses is None:
            return []
        calls = [
            f"Call {number}: {use.name} {json.dumps(use.input, ensure_ascii=False)}\n"
            f"{'Failed' if use.failed else 'Result'}: {use.output}"
            for number, use in enumerate(evidence.tool_uses, 1)
        ] or ["No tool was called."]
        # One tag for each, so that a result cannot pose as a further call.
        shown = (*excerpts.occasion(evidence), *(fenced("call", call) for call in calls))
        holds = excerpts.quoting("\n".join(calls))
        return [
            Question(self.id, self.describe(), _OF_THE_PROCESS, shown, holds, bool(self.weight))
        ]

    def rule(self, draft: Draft, evidence: Evidence, answers: Mapping[Question, Answer]) -> Finding:
        if evidence.tool_uses is None:
            return self.finding("ungraded", NOT_FROM_A_RUN)
        return super().rule(draft, evidence, answers)
