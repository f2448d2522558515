"""The ledger as a whole: starting runs and finding them."""

from datetime import datetime
from typing import Any

from sqlmodel import col, func, select

from signoff.core.errors import UserError
from signoff.core.outcome import Mode, Status
from signoff.core.text import digest
from signoff.ledger.database import Database
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import FlowRun, RubricVersion, Run

RECENT_REPORTS = 4


class Ledger(Database):
    def start(self, run: Run) -> RunRecord:
        with self.write() as session:
            session.add(run)
        return RunRecord(self, run.id)

    def find(self, run_id: str) -> RunRecord:
        """The run with this id, or the only one whose id starts with it."""
        found = self.runs(col(Run.id).startswith(run_id, autoescape=True), limit=2)
        if len(found) != 1 or not run_id:
            cause = "More than one run matches" if found else "No run has the id"
            raise UserError(f'{cause} "{run_id}".', "`signoff runs` lists them.")
        return RunRecord(self, found[0].id)

    def runs(self, *conditions: Any, limit: int | None = None) -> list[Run]:
        """Newest first."""
        query = select(Run).where(*conditions).order_by(col(Run.started_at).desc()).limit(limit)
        with self.read() as session:
            return list(session.exec(query))

    def delivered(self, deployment: str, limit: int, *conditions: Any) -> list[RunRecord]:
        """The runs whose reports reached the readers, newest first."""
        sent = (Run.deployment == deployment, Run.mode == Mode.LIVE, Run.status == Status.DELIVERED)
        return [RunRecord(self, run.id) for run in self.runs(*sent, *conditions, limit=limit)]

    def reports(self, deployment: str, *conditions: Any) -> list[str]:
        """What the readers have lately been told, newest first."""
        drafts = (run.best() for run in self.delivered(deployment, RECENT_REPORTS, *conditions))
        return [draft.text for draft in drafts if draft]

    def reports_before(self, run: Run) -> list[str]:
        if run.mode is Mode.EVAL:
            return []
        return self.reports(run.deployment, Run.started_at < run.started_at)

    def of_flow_run(self, flow_run_id: str) -> RunRecord | None:
        with self.read() as session:
            known = session.get(FlowRun, flow_run_id)
        return RunRecord(self, known.run_id) if known else None

    def last_tick(self, deployment: str) -> datetime | None:
        latest = select(func.max(Run.tick)).where(Run.deployment == deployment)
        with self.read() as session:
            return session.exec(latest).one()

    def keep_rubric(self, path: str, text: str) -> str:
        """Store a rubric's text under the hash of that text."""
        version = RubricVersion(hash=digest(text), path=path, text=text)
        with self.write(lock="rubric") as session:
            session.merge(version)
        return version.hash

    def rubric(self, rubric_hash: str) -> RubricVersion:
        with self.read() as session:
            return session.get_one(RubricVersion, rubric_hash)
