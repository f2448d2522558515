"""Checks of how the writer worked, over its recorded tool calls."""

import json
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, model_validator

from signoff.core.draft import Draft
from signoff.core.snapshot import ToolUse
from signoff.core.text import plural
from signoff.core.verdict import Finding
from signoff.grading.criterion import NOT_FROM_A_RUN, Check
from signoff.grading.evidence import Evidence


class ProcessCheck(Check):
    process: ClassVar[bool] = True

    def run(self, draft: Draft, evidence: Evidence) -> Finding:
        if evidence.tool_uses is None:
            return self.finding("ungraded", NOT_FROM_A_RUN)
        return self.conclude(self.gaps(evidence.tool_uses, draft, evidence), self.describe())

    @abstractmethod
    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]: ...


class ToolCalled(ProcessCheck):
    """A required tool was called, and did not fail."""

    check: Literal["tool_called"] = "tool_called"
    tool: str = Field(min_length=1, description="The tool's name.")

    def describe(self) -> str:
        return f"The writer calls {self.tool}."

    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]:
        calls = [use for use in uses if use.name == self.tool]
        if any(not use.failed for use in calls):
            return []
        fault = f"Every call to {self.tool} failed" if calls else f"{self.tool} was never called"
        return [f"{fault}. Call it, and base the report on its result."]


class ToolOrder(ProcessCheck):
    """These tools were called in this order, with success. Other calls may come between."""

    check: Literal["tool_order"] = "tool_order"
    tools: tuple[str, ...] = Field(min_length=2, description="The tools' names, first to last.")

    def describe(self) -> str:
        return f"The writer calls {', then '.join(self.tools)}."

    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]:
        later = (use.name for use in uses if not use.failed)
        for index, tool in enumerate(self.tools):
            if tool not in later:
                after = f" after {self.tools[index - 1]}" if index else ""
                return [f"{tool} was not called{after}. Call {', then '.join(self.tools[index:])}."]
        return []


class NoRepeatedCalls(ProcessCheck):
    """No tool was called twice with the same input. Trying again after a failure is fine."""

    check: Literal["no_repeated_calls"] = "no_repeated_calls"

    def describe(self) -> str:
        return "The writer never repeats a call that worked."

    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]:
        calls = Counter(
            (use.name, json.dumps(use.input, sort_keys=True, ensure_ascii=False))
            for use in uses
            if not use.failed
        )
        return [
            f"{name} was called {count} times with {given[:200]}. Use the first result."
            for (name, given), count in calls.items()
            if count > 1
        ]


class WithinLimits(ProcessCheck):
    """The run's tool calls and cost, up to this grading, are within a limit."""

    check: Literal["within_limits"] = "within_limits"
    calls: NonNegativeInt | None = Field(None, description="The most tool calls, failed or not.")
    usd: NonNegativeFloat | None = Field(None, description="The most dollars spent on models.")

    @model_validator(mode="after")
    def _sets_a_limit(self) -> Self:
        if self.calls is None and self.usd is None:
            raise ValueError("within_limits sets no limit. Give it `calls`, `usd` or both.")
        return self

    def describe(self) -> str:
        limits = [] if self.calls is None else [plural(self.calls, "tool call")]
        limits += [] if self.usd is None else [f"${self.usd:g}"]
        return f"The run takes at most {' and '.join(limits)}."

    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]:
        gaps = []
        if self.calls is not None and len(uses) > self.calls:
            gaps.append(f"{plural(len(uses), 'tool call')}, over the limit of {self.calls}.")
        if self.usd is not None and evidence.cost_usd > self.usd:
            gaps.append(f"${evidence.cost_usd:.4f} was spent, over the limit of ${self.usd:g}.")
        return gaps


class FiguresObserved(ProcessCheck):
    """Every figure in the report appeared in a tool's result or in a source that was read."""

    check: Literal["figures_observed"] = "figures_observed"

    def describe(self) -> str:
        return "Every figure comes from a tool's result or a source."

    def gaps(self, uses: Sequence[ToolUse], draft: Draft, evidence: Evidence) -> list[str]:
        from signoff.grading.facts.audit import audit_against

        read = [snapshot for snapshot in evidence.library.snapshots if snapshot.live]
        found = audit_against(draft, read, evidence)
        facts = (fact for sentence in draft.sentences for fact in found.facts(sentence))
        return [fact.gap for fact in facts if fact.kind == "figure" and fact.gap]
