"""What the benchmarks of single claims share: the real checks, with no judge."""

import argparse
from collections.abc import Callable
from pathlib import Path

from signoff.core.markup import literal
from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.library import Library

RUBRIC = Rubric.model_validate(
    {"criteria": [{"id": name, "check": name} for name in ("figures", "names")]}
)


def measure_halves(
    description: str,
    load: Callable[[Path], list[dict]],
    measure: Callable[[list[dict], bool], bool],
) -> int:
    """The exit code. The checks were tuned on the first half, and only measured on the second."""
    halves = ("tuning", "held-out")
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--half", choices=halves)
    parser.add_argument("--list", action="store_true", help="Print claims that went wrong.")
    given = parser.parse_args()
    cases, met = load(given.corpus), []
    for start, name in enumerate(halves):
        if given.half in (None, name):
            print(f"The {name} half:")
            met.append(measure(cases[start::2], given.list))
    return int(not all(met))


def gaps(claim: str, page: Snapshot, task: str = "") -> list[str]:
    """Those of a report that is this one claim, citing this page."""
    text = f"{literal(claim)} [1]\n\n## Sources\n[1] {page.address}"
    verdict = grade(text, RUBRIC, Evidence(Library(None, [page]).view(), task=task))
    if broken := verdict.marked("ungraded"):
        raise RuntimeError(broken[0].reason)
    return [gap for finding in verdict.findings for gap in finding.gaps]


def share(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})"
