"""Signoff's side: the real flow, with default settings, in a workspace of its own."""

import json
import os
import time
from math import isclose
from pathlib import Path

from benchmarks.peer.brief import CRITERIA, TASK, Brief
from benchmarks.peer.cases import Case
from benchmarks.peer.meter import GRADER, WRITER, Bill, Meter
from benchmarks.peer.models import Models
from benchmarks.peer.pages import Page
from signoff.core.outcome import Status
from signoff.workspace.folder import Workspace


def set_up(root: Path, case: Case, pages: list[Page]) -> None:
    deployment = {
        "task": TASK,
        "rubric": "rubrics/brief.yaml",
        "sources": [{"url": page.url} for page in pages],
        "writer": {"model": WRITER, "web_search": case.searches},
        "grader": {"model": GRADER},
        "when_unchanged": case.when_unchanged,
    }
    rubric = {"criteria": list(CRITERIA.values())}
    for folder, content in (("deployments", deployment), ("rubrics", rubric)):
        (root / folder).mkdir(parents=True)
        (root / folder / "brief.yaml").write_text(json.dumps(content))


def run(root: Path, case: Case, brief: Brief, settle: float) -> Bill:
    from signoff.flows.produce import produce  # Prefect must be told of its server first.

    models = Models(case, brief, "edits")
    with Meter(settle) as meter:
        meter.writer.replies, meter.judge.replies = [models.write], [models.judge_for_signoff]
        os.environ.update(meter.environment, SIGNOFF_WORKSPACE=str(root))
        started = time.process_time()
        produce("brief", return_state=True)
        bill = Bill(meter.calls, time.process_time() - started)
    if models.starved:
        raise models.starved
    ledger = Workspace(root).ledger
    [row] = ledger.runs(limit=1)
    assert isclose(row.cost_usd, bill.cost, abs_tol=1e-6), (row.cost_usd, bill.cost)
    if row.status is not Status.SKIPPED:
        attempts = ledger.find(row.id).attempts()
        assert row.status is Status.DELIVERED, (
            row.reason,
            [a.verdict.shortfalls for a in attempts],
        )
        faults = brief.faults[: case.revisions]
        planned = [brief.with_faults(faults[mended:]) for mended in range(case.revisions + 1)]
        assert [attempt.text for attempt in attempts] == planned
    return bill
