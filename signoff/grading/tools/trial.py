"""Which planted faults a rubric lets through."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Literal

from signoff.core.draft import Draft
from signoff.core.snapshot import Snapshot
from signoff.core.verdict import Verdict
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge, Scratchpad
from signoff.grading.mutations import PLANTERS, Fault
from signoff.grading.rubric import Rubric

PLACES_PER_FAULT = 3

Fate = Literal["caught", "let_through", "ungraded", "not_planted"]
_FATES: dict[str, Fate] = {
    "needs_revision": "caught",
    "satisfied": "let_through",
    "failed": "ungraded",
}
REMEDIES = {
    "changed figure": "Add `check: figures`.",
    "altered quote": "Add `check: citations`.",
    "dead link": "Add `check: citations`.",
    "dropped section": "Add `check: sections`, naming each section.",
    "swapped citation": "Add `check: support`.",
    "hedge": "Add `check: banned_phrases` with words such as might and seems.",
    "swapped subject": "Add `check: figures` and `check: support`.",
    "wrong date": "Add `check: figures`.",
    "lost qualifier": "Add `check: figures` and `check: support`.",
    "uncited invention": "Add `check: names` and `check: support`.",
    "overstated headline": "Add `check: support`.",
}


@dataclass(frozen=True)
class Planted:
    fault: str
    status: Fate
    line: int | None = None
    change: str = ""
    # The criteria that fail it and did not fail the good draft.
    noticed_by: tuple[str, ...] = ()


class Trial:
    """Grades one good draft, and then copies of it with one fault each."""

    def __init__(self, text: str, rubric: Rubric, evidence: Evidence, judge: Judge | None) -> None:
        self.text, self.rubric, self.evidence = text, rubric, evidence
        # A claim that a fault leaves alone is judged once.
        self.judge = judge and replace(judge, memory=Scratchpad())
        self.baseline = self._grade(text)

    def plant_all(self) -> list[Planted]:
        draft = Draft.parse(self.text)
        chosen = [
            (name, fault)
            for name, planter in PLANTERS.items()
            for fault in _spread(list(planter(draft))) or [None]
        ]
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda pair: self._plant(*pair), chosen))

    def _plant(self, name: str, fault: Fault | None) -> Planted:
        if not fault:
            return Planted(name, "not_planted")
        evidence = self.evidence
        if fault.dead_link:
            # Some sites answer every path, and none should be sent a made-up one.
            evidence = evidence.beside(Snapshot(address=fault.dead_link, problem="HTTP 404"))
        verdict = grader.grade(fault.planted_in(self.text), self.rubric, evidence, self.judge)
        before = {finding.id for finding in self.baseline.marked("fail")}
        noticed = tuple(f.id for f in verdict.marked("fail") if f.id not in before)
        old, new = (part.strip().partition("\n")[0] for part in (fault.old, fault.new))
        change = f"{old} -> {new}" if old and new else f"removed {old}" if old else f"added {new}"
        return Planted(name, _FATES[verdict.result], fault.line, change, noticed)

    def _grade(self, text: str) -> Verdict:
        return grader.grade(text, self.rubric, self.evidence, self.judge)


def _spread(faults: list[Fault]) -> list[Fault | None]:
    """The first, the last and some between: one catch may be luck."""
    steps = range(PLACES_PER_FAULT if faults else 0)
    picked = {step * (len(faults) - 1) // (PLACES_PER_FAULT - 1) for step in steps}
    return [faults[index] for index in sorted(picked)]
