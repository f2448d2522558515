"""Runs one check on a draft, against snapshots that the test supplies."""

from pathlib import Path

from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.grading.rubric import Rubric
from signoff.sources.library import Library

URL = "https://acme.example/pricing"


def finding(criterion, text, snapshots=(), **evidence):
    context = {"root": evidence.get("root", Path.cwd())}
    rubric = Rubric.model_validate({"criteria": [{"id": "it", **criterion}]}, context=context)
    return grade(text, rubric, Evidence(Library(None, snapshots).view(), **evidence)).findings[0]


def figure_gaps(body, *sources, exempt=(), **evidence):
    """Each source, a snapshot or a page's text, is listed as [1], [2] and so on."""
    snapshots = [
        source if isinstance(source, Snapshot) else Snapshot(address=f"{URL}/{n}", text=source)
        for n, source in enumerate(sources, 1)
    ]
    entries = [f'[{n}] "a b c" - Title - {s.address}' for n, s in enumerate(snapshots, 1)]
    text = "\n".join([body, "", "## Sources", *entries])
    found = finding({"check": "figures", "exempt": exempt}, text, snapshots, **evidence)
    assert found.status != "ungraded", found.reason
    return found.gaps


def flagged(body, *sources, **options):
    """The figures that the gaps name."""
    return [gap.split('"')[1] for gap in figure_gaps(body, *sources, **options)]
