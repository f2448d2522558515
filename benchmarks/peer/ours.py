"""Signoff's side: the real flow, with default settings, in a workspace of its own."""

import json
import os
import time
from math import isclose
from pathlib import Path
from unittest.mock import patch

from benchmarks.peer.brief import CRITERIA, TASK, Brief
from benchmarks.peer.cases import Case
from benchmarks.peer.meter import GRADER, WRITER, Bill, Meter
from benchmarks.peer.models import Models
from benchmarks.peer.pages import Page
from signoff.core.draft import Draft
from signoff.core.outcome import Status
from signoff.workspace.folder import Workspace


def set_up(root: Path, case: Case, pages: list[Page]) -> None:
    deployment = {
        "task": TASK,
        "rubric": "rubrics/brief.yaml",
        "sources": [{"url": page.url} for page in pages],
        "writer": {"model": WRITER, "web_search": case.searches},
        "grader": {"model": GRADER},
    }
    rubric = {"criteria": list(CRITERIA.values())}
    for folder, content in (("deployments", deployment), ("rubrics", rubric)):
        (root / folder).mkdir(parents=True)
        (root / folder / "brief.yaml").write_text(json.dumps(content))


def run(root: Path, case: Case, brief: Brief, hits: list[Page], settle: float) -> Bill:
    from signoff.flows.produce import produce  # Prefect must be told of its server first.

    models = Models(case, brief, "points", hits)
    # The pages are on loopback, but stand for public ones.
    public = patch("signoff.sources.fetcher.from_public_address", return_value=True)
    with Meter(settle) as meter, public:
        meter.writer.replies, meter.judge.replies = [models.write], [models.judge_for_signoff]
        meter.reader.replies, meter.searcher.replies = [models.pick], [models.search]
        os.environ.update(meter.environment, SIGNOFF_WORKSPACE=str(root), SIGNOFF_BROWSER="none")
        started = time.process_time()
        produce("brief", return_state=True)
        bill = Bill(meter.calls, time.process_time() - started)
    if models.starved:
        raise models.starved
    ledger = Workspace(root).ledger
    [row] = ledger.runs(limit=1)
    assert isclose(row.cost_usd, bill.cost, abs_tol=1e-6), (row.cost_usd, bill.cost)
    attempts = ledger.find(row.id).attempts()
    gaps = [[f.to_mend for f in attempt.verdict.shortfalls] for attempt in attempts]
    assert (row.status, len(attempts)) == (Status.DELIVERED, case.revisions + 1), (row.reason, gaps)
    sent, planned = (Draft.parse(text) for text in (attempts[-1].text, brief.text))
    assert _said(sent) == _said(planned)
    return bill


def _said(draft: Draft) -> list[tuple[str, list[str]]]:
    return [(claim.text, [c.address for c in draft.cited_by(claim)]) for claim in draft.claims]
