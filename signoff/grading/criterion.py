"""One line of a rubric."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from pydantic import Field, PositiveFloat

from signoff.core.draft import Draft
from signoff.core.spec import Spec
from signoff.core.verdict import TOP_SCORE, Finding, Grade
from signoff.grading.evidence import Evidence

NOT_FROM_A_RUN = "It grades a run's tool calls, and this draft came from no run."


class Criterion(Spec):
    """One thing that a report must do."""

    id: str = Field(pattern=r"^\w[\w.-]*$", max_length=80, description="Its name in verdicts.")
    weight: PositiveFloat | None = Field(
        default=None,
        description="Scores it from 1 to 5, times this. With no weight, it is blocking.",
    )

    # It belongs under a rubric's `process`, and grades the tool calls.
    process: ClassVar[bool] = False
    # It cannot be graded without a model.
    needs_judge: ClassVar[bool] = False

    @abstractmethod
    def describe(self) -> str:
        """What it takes to pass, in words for the writer."""

    def finding(self, status: Grade, reason: str, **details: Any) -> Finding:
        if self.weight is None or status == "ungraded":
            details["score"] = None
        else:
            details.setdefault("score", TOP_SCORE if status == "pass" else 1)
        return Finding(
            id=self.id,
            status=status,
            reason=reason,
            weight=self.weight,
            process=self.process,
            **details,
        )

    def conclude(self, gaps: Sequence[str], passed: str) -> Finding:
        """Fail on any gap; otherwise pass, for the reason given."""
        gaps = list(dict.fromkeys(gaps))
        if not gaps:
            return self.finding("pass", passed)
        return self.finding("fail", " ".join(gaps), gaps=tuple(gaps))


class Check(Criterion):
    """A criterion that code decides. Any subclass in `checks/` is known by its `check`."""

    # One that is made in Python needs none.
    check: str = Field(default="", description="The check's name.")

    @abstractmethod
    def run(self, draft: Draft, evidence: Evidence) -> Finding: ...
