"""Grading with the real client and the Messages stand-in, on pages given as values."""

import json

from signoff.claude.client import Claude
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Tally
from signoff.core.settings import Settings
from signoff.core.snapshot import Snapshot
from signoff.grading import grader
from signoff.grading.evidence import Evidence
from signoff.grading.judge import Judge
from signoff.grading.rubric import Rubric
from signoff.sources.library import Library
from signoff.testing.judge import findings_for

PRICING = Snapshot(
    address="https://acme.example/pricing",
    title="Acme pricing",
    text="Plans for every team.\nThe Team plan costs $49 per seat each month.",
)
NEWS = Snapshot(
    address="https://wire.example/acme",
    title="Press release: Acme raises funds",
    text="FOR IMMEDIATE RELEASE\nAcme has raised $20 million to open an office in Lisbon.",
)
DRAFT = f"""\
# Acme

## Pricing
- The **Team plan** costs $49 per seat [1].

## Moves
- Acme raised $20 million [2].

## Sources
[1] "The Team plan costs $49 per seat" - Pricing - {PRICING.address}
[2] "Acme has raised $20 million" - Annual filing - {NEWS.address}
"""


def a_judge(memory=None, meter=None):
    return Judge(Claude(Settings(), meter or Tally(), Deadline(60)), ModelSpec(), memory=memory)


def graded(*criteria, draft=DRAFT, pages=(PRICING, NEWS), judge=None, keys=None, **evidence):
    rubric = Rubric.model_validate({"criteria": criteria, **(keys or {})})
    seen = Evidence(Library(None, pages).view(), "Brief us on Acme.", **evidence)
    return grader.grade(draft, rubric, seen, judge or a_judge())


def saying(spoil=lambda findings: findings, extra=None, **fields):
    """A judge whose sound findings are given these fields, and then passed through `spoil`."""

    def reply(request):
        findings = spoil([finding | fields for finding in findings_for(request)])
        return json.dumps({"findings": findings, **(extra or {})})

    return reply
