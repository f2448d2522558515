"""What moved between two evals, and whether one change can take the credit."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from signoff.core.intervals import wilson
from signoff.evals.estimators import Count
from signoff.evals.report import EvalReport


@dataclass(frozen=True)
class Move:
    id: str
    before: Count
    after: Count
    better: bool
    # The two intervals do not overlap. A move that is not clear may be chance.
    clear: bool


@dataclass(frozen=True)
class Comparison:
    earlier: str
    # Which of rubric, instructions, tools and model differ.
    changed: list[str]
    cases: list[Move]
    criteria: list[Move]
    warnings: list[str]


def compare(earlier: EvalReport, later: EvalReport) -> Comparison:
    """Only the cases that both evals ran are compared."""
    setup = earlier.eval.setup
    changed = [part for part, version in later.eval.setup.items() if setup.get(part) != version]
    before, after = (
        {case.id: (case.passes, case.trials) for case in report.cases if case.trials}
        for report in (earlier, later)
    )
    shared = [name for name in later.criteria if name in earlier.criteria]
    criteria = (_total(report.criteria[name] for name in shared) for report in (earlier, later))
    warnings = []
    if len(changed) > 1:
        warnings.append(
            f"More than one thing changed ({', '.join(changed)}), so no move can be put down to "
            "any one of them. Change one at a time."
        )
    if unmatched := sorted(before.keys() ^ after.keys()):
        warnings.append(f"Only one of the two evals has results for: {', '.join(unmatched)}.")
    return Comparison(earlier.eval.id, changed, _moves(before, after), _moves(*criteria), warnings)


def _moves(before: Mapping[str, Count], after: Mapping[str, Count]) -> list[Move]:
    moves = []
    for name, new in after.items():
        old = before.get(name, new)
        if gain := new[0] * old[1] - old[0] * new[1]:
            lower, higher = sorted([wilson(*old), wilson(*new)])
            moves.append(Move(name, old, new, better=gain > 0, clear=lower[1] < higher[0]))
    return moves


def _total(cases: Iterable[Mapping[str, Count]]) -> dict[str, Count]:
    total: dict[str, Count] = {}
    for criteria in cases:
        for name, (passes, trials) in criteria.items():
            so_far = total.get(name, (0, 0))
            total[name] = (so_far[0] + passes, so_far[1] + trials)
    return total
