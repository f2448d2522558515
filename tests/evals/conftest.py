from datetime import timedelta

import pytest

from signoff.core.clock import now
from signoff.core.verdict import Finding, Verdict
from signoff.ledger.tables import Run, StoredDraft


@pytest.fixture
def past(sandbox):
    """Adds a finished run. Each argument is one draft: its status on the criterion `priced`."""

    def add(*drafts, score=5, text="# Brief", days_ago=0, minutes=0, **fields):
        ledger, passed = sandbox.ledger, drafts[-1:] == ("pass",)
        rubric = ledger.keep_rubric("rubrics/brief.yaml", "criteria: []")
        defaults = {
            "deployment": "brief",
            "status": "delivered" if passed else "escalated",
            "result": "satisfied" if passed else "stalled",
            "started_at": now() - timedelta(days=days_ago, minutes=minutes),
            "cost_usd": 0.5,
        }
        run = ledger.start(Run(**defaults | fields))
        for number, status in enumerate(drafts, 1):
            run.add(StoredDraft(run_id=run.id, number=number, round=1, text=text))
            findings = (
                Finding(id="priced", status=status, reason=""),
                Finding(id="tone", status="pass", reason="", weight=1, score=score),
            )
            run.add_verdict(number, Verdict(findings=findings), rubric, run.attempts())
        return run

    return add
