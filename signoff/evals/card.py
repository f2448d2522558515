"""What a scorecard holds."""

from dataclasses import dataclass
from typing import Literal

NoGrades = Literal["no criteria", "no finished run", "grader unavailable"]


@dataclass(frozen=True)
class Totals:
    """The live runs of one deployment or category. None means that there is nothing to go on."""

    runs: int
    turns: int
    tokens: int
    spend_usd: float
    graded: int
    successes: int
    hit_rate: float | None
    first_draft_rate: float | None
    deliveries: int
    cost_per_delivery: float | None
    value_usd: float | None
    minutes_returned: float | None
    outages: int
    # Sent by a person without having passed.
    overruled: int
    # Mended by hand, so no success.
    edited: int
    # Reports that a reader marked useful.
    useful: int
    # Reports that passed, and that a reader marked wrong or the owner rejected.
    misses: int


@dataclass(frozen=True)
class Apart:
    """Runs that cost money and count towards nothing else."""

    runs: int
    spend_usd: float


@dataclass(frozen=True)
class CriterionRecord:
    """One criterion's troubles, each counted in runs."""

    id: str
    process: bool
    runs: int
    # It failed on at least one draft.
    failed: int
    # It still failed when the run ended.
    unmended: int
    # It failed in a run where a tool call had failed too.
    with_tool_errors: int
    ungraded: int


@dataclass(frozen=True)
class Advice:
    change: Literal["rubric", "tools", "runbook"]
    why: str


@dataclass(frozen=True)
class DeploymentCard:
    name: str
    totals: Totals
    categories: dict[str, Totals]
    tags: dict[str, tuple[str, ...]]
    evals: Apart
    dry_runs: Apart
    month_usd: float | None
    month_spent_usd: float
    why_ungraded: NoGrades | None
    # The most frequent first.
    failing: list[CriterionRecord]
    never_failing: list[str]
    # The newest of the runs counted in `totals.misses`.
    missed_runs: list[str]
    advice: list[Advice]
    # Why the deployment's file could not be used.
    problem: str | None


@dataclass(frozen=True)
class Scorecard:
    days: int
    deployments: list[DeploymentCard]
