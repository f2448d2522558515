"""The shipped rubric, on a briefing that meets it and on ones that do not."""

from datetime import date
from pathlib import Path

import pytest

from signoff.core.snapshot import Snapshot
from signoff.grading.evidence import Evidence
from signoff.grading.grader import grade
from signoff.sources.library import Library
from signoff.workspace.rubric_file import RubricFile

ROOT = Path(__file__).parents[3]
PAGE = Snapshot(
    address="https://globex.example/news",
    text="Team now costs $59 per seat, up from $49. Audit logs are live. 40% of buyers want SSO.",
    published=date(2027, 1, 1),
)
BRIEFING = f"""# Competitor scan
## Market Shifts
- Prices are rising: Globex went from $49 to $59, up 20% [1].
- Audit logs are becoming standard [1].
- 40 percent of buyers want SSO [1].
## Competitor Moves
- Globex charges $59 per seat [1].
## Audience Signals
No data: the forum could not be read.
## Risk Flags
- We lack audit logs, which Globex has [1].
## 3 Ship-Now Actions
1. ACTION: Email leads | OWNER: Sales | DEADLINE: Monday | EXPECTED IMPACT: 15 demos
2. ACTION: Update the price page | OWNER: Web | DEADLINE: Tuesday | EXPECTED IMPACT: 5% more trials
3. ACTION: Scope audit logs | OWNER: Product | DEADLINE: Friday | EXPECTED IMPACT: A plan
## Sources
[1] "Team now costs $59 per seat" - News - {PAGE.address}
"""


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        ("## Risk Flags", "## Other", ["sections", "complete"]),
        ("standard [1]", "standard", ["shifts-cited"]),
        ("OWNER: Web", "OWNER: TBD", ["action-fields"]),
        ("up 20%", "up 30%", ["figures"]),
        ("Prices are", "Prices might be", ["no-speculation"]),
        ("- Audit logs are becoming standard [1].\n", "", ["complete"]),
    ],
)
def test_each_fault_fails_its_own_criterion(old, new, failed):
    rubric = RubricFile.read("rubrics/competitor-scan.yaml", ROOT).rubric
    evidence = Evidence(Library(None, [PAGE]).view(), as_of=date(2027, 1, 4))
    verdict = grade(BRIEFING.replace(old, new), rubric, evidence, verify=True)
    assert [finding.id for finding in verdict.marked("fail")] == failed
    assert [f.id for f in verdict.marked("ungraded")] == ["specifics", "small-actions", "support"]
    assert (verdict.pass_score, verdict.max_score) == (28, 40)
