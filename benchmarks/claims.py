"""What the benchmarks of single claims share: the real checks, with no judge."""

from collections.abc import Sequence
from typing import TypeVar

from signoff.core.markup import literal
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.library import Library

T = TypeVar("T")

RUBRIC = Rubric.model_validate(
    {"criteria": [{"id": name, "check": name} for name in ("figures", "names")]}
)


def halves(cases: Sequence[T]) -> dict[str, Sequence[T]]:
    """The checks were tuned on the first, and only measured on the second."""
    return {"tuning": cases[::2], "held-out": cases[1::2]}


def gaps(claim: str, page: Snapshot, task: str = "") -> list[str]:
    """Those of a report that is this one claim, citing this page."""
    text = f"{literal(claim)} [1]\n\n## Sources\n[1] {page.address}"
    verdict = grade(text, RUBRIC, Evidence(Library(None, [page]).view(), task=task))
    if broken := verdict.marked("ungraded"):
        raise RuntimeError(broken[0].reason)
    return [gap for finding in verdict.findings for gap in finding.gaps]


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})"
