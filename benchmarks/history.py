"""A made-up but lifelike history, for timing whatever reads many runs."""

import random
from collections import defaultdict
from datetime import datetime, timedelta
from itertools import count
from typing import Any

from sqlalchemy import func, insert, select
from sqlmodel import SQLModel

from signoff.core.clock import now
from signoff.ledger.changes import StoredChange
from signoff.ledger.store import Ledger
from signoff.ledger.tables import ModelCall, Run, StoredDraft, StoredFinding, StoredVerdict

# From each criterion to the chance that a draft fails it.
CRITERIA = {
    "citations": 0.2,
    "figures": 0.1,
    "pricing": 0.08,
    "fresh": 0.05,
    "sections": 0.01,
    "support": 0.03,
    "length": 0,
    "no-hedging": 0,
}
MAX_DRAFTS = 3
_WEIGHTED = ("fresh", "no-hedging")
_REPORT = "# Weekly brief\n\n" + "The Team plan costs $49 per seat each month [1].\n\n" * 40


def seed(
    ledger: Ledger,
    runs: int,
    deployments: tuple[str, ...] = ("brief", "scan", "quality", "digest"),
    days: float = 6,
) -> None:
    """Add finished runs, spread over the last days, with drafts, verdicts and model calls."""
    with ledger.read() as session:
        last_verdict = session.scalar(select(func.max(StoredVerdict.id))) or 0
    history = _History(ledger, last_verdict)
    for index in range(runs):
        started = now() - timedelta(days=days * (1 - index / runs), minutes=10)
        history.add_run(deployments[index % len(deployments)], started, 3 * index // runs)
    with ledger.write() as session:
        for table in (Run, StoredDraft, StoredVerdict, StoredFinding, ModelCall):
            session.execute(insert(table), history.rows[table])


def seed_changes(ledger: Ledger, deployment: str, count: int) -> None:
    """A changed price for each of the deployment's latest runs."""
    rows = [
        {"deployment": deployment, "key": f"{run.id}-{count}", "run_id": run.id}
        | {"source": f"https://example.com/{n % 24}/pricing", "subject": f"Plan {n % 7}"}
        | {"kind": "figure", "was": f"${n % 90}", "now": f"${n % 90 + 5}", "price": True}
        | {"since": run.as_of - timedelta(days=7), "seen_on": run.as_of, "private": False}
        for n, run in enumerate(ledger.runs(Run.deployment == deployment, limit=count))
    ]
    with ledger.write() as session:
        session.execute(insert(StoredChange), rows)


class _History:
    def __init__(self, ledger: Ledger, last_verdict: int) -> None:
        self.rows: defaultdict[type[SQLModel], list[dict[str, Any]]] = defaultdict(list)
        self._random = random.Random(last_verdict)
        self._verdict_ids = count(last_verdict + 1)
        criteria = "".join(f"  - {{id: {name}, judge: Meets it.}}\n" for name in CRITERIA)
        self._rubrics = [
            ledger.keep_rubric("rubrics/brief.yaml", f"# Version {version}\ncriteria:\n{criteria}")
            for version in range(3)
        ]

    def add_run(self, deployment: str, started: datetime, version: int) -> None:
        run = Run(
            id=f"{self._random.getrandbits(48):012x}",
            deployment=deployment,
            task="Write this week's brief.",
            as_of=started.date(),
            category=self._random.choice(["pricing", "launches"]),
            rubric_hash=self._rubrics[version],
            started_at=started,
            max_score=10,
        )
        passed = False
        while not passed and run.iterations < MAX_DRAFTS:
            run.iterations += 1
            run.ended_at = started + timedelta(minutes=run.iterations)
            passed = self._add_draft(run)
        ending = ("delivered", "satisfied") if passed else ("escalated", "max_iterations_reached")
        self.rows[Run].append(run.model_dump() | {"status": ending[0], "result": ending[1]})

    def _add_draft(self, run: Run) -> bool:
        of_run, number = {"run_id": run.id, "at": run.ended_at}, run.iterations
        failed = {name for name, chance in CRITERIA.items() if self._random.random() < chance}
        run.score = sum(1 if name in failed else 5 for name in _WEIGHTED)
        verdict_id = next(self._verdict_ids)
        self.rows[StoredDraft].append({**of_run, "number": number, "round": 1, "text": _REPORT})
        self.rows[StoredVerdict].append(
            {
                **of_run,
                "id": verdict_id,
                "draft_number": number,
                "rubric_hash": run.rubric_hash,
                "result": "needs_revision" if failed else "satisfied",
                "score": run.score,
                "pass_score": 7,
                "citations": [],
            }
        )
        self.rows[StoredFinding] += [
            _finding(verdict_id, position, name, name in failed)
            for position, name in enumerate(CRITERIA)
        ]
        for step, model, most in (("write", "sonnet-5-6", 0.08), ("grade", "haiku-5-5", 0.01)):
            run.cost_usd += (cost := self._random.uniform(most / 4, most))
            self.rows[ModelCall].append(
                {
                    **of_run,
                    "round": 1,
                    "step": f"{step}-{number}",
                    "key": f"{step}-{verdict_id}",
                    "model": f"claude-{model}",
                    "cost_usd": cost,
                    "input_tokens": self._random.randrange(2_000, 30_000),
                    "output_tokens": self._random.randrange(200, 2_000),
                    "reply": {"content": [{"type": "text", "text": _REPORT}]},
                }
            )
        return not failed


def _finding(verdict_id: int, position: int, name: str, failed: bool) -> dict[str, Any]:
    weighted = name in _WEIGHTED
    return {
        "verdict_id": verdict_id,
        "position": position,
        "criterion": name,
        "status": "fail" if failed else "pass",
        "reason": "Line 3 falls short of this criterion." if failed else "The report meets it.",
        "weight": 1 if weighted else None,
        "score": (1 if failed else 5) if weighted else None,
        "process": False,
        "gaps": [],
        "evidence": ["The Team plan costs $49 per seat each month"],
    }
