"""Stored drafts and verdicts as values, for many runs in three queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlmodel import col, select

from signoff.core.loop import Attempt
from signoff.core.verdict import Finding, Verdict
from signoff.ledger.database import Database
from signoff.ledger.tables import StoredDraft, StoredFinding, StoredVerdict


@dataclass(frozen=True)
class Gradings:
    """One run's, oldest first. Superseded verdicts are among them."""

    drafts: list[StoredDraft] = field(default_factory=list)
    verdicts: list[tuple[StoredVerdict, Verdict]] = field(default_factory=list)

    def attempts(self, *, regraded: bool = False) -> list[Attempt]:
        """The graded drafts, as the run itself graded them unless regrades are asked for."""
        latest = {
            row.draft_number: verdict
            for row, verdict in self.verdicts
            if regraded or not row.regrade
        }
        return [
            Attempt(draft.number, draft.text, latest[draft.number], draft.round)
            for draft in self.drafts
            if draft.number in latest
        ]


def gradings_of(database: Database, run_ids: Sequence[str]) -> dict[str, Gradings]:
    found = {run_id: Gradings() for run_id in run_ids}
    theirs = col(StoredVerdict.run_id).in_(run_ids)
    with database.read() as session:
        # Verdicts come first, so that one saved meanwhile is never without its draft or findings.
        stored = session.exec(select(StoredVerdict).where(theirs).order_by(col(StoredVerdict.id)))
        verdicts = stored.all()
        query = select(StoredFinding).join(StoredVerdict).where(theirs)
        query = query.order_by(col(StoredFinding.position))
        findings = defaultdict(list)
        # As plain rows, which load several times faster than objects.
        for row in session.connection().execute(query).mappings():
            findings[row["verdict_id"]].append(Finding(id=row["criterion"], **row))
        drafts = select(StoredDraft).where(col(StoredDraft.run_id).in_(run_ids))
        for draft in session.exec(drafts.order_by(col(StoredDraft.number))):
            found[draft.run_id].drafts.append(draft)
    for verdict in verdicts:
        found[verdict.run_id].verdicts.append((verdict, _value(verdict, findings[verdict.id])))
    return found


def _value(row: StoredVerdict, findings: list[Finding]) -> Verdict:
    kept = {key: getattr(row, key) for key in Verdict.model_fields if key != "findings"}
    return Verdict(findings=tuple(findings), **kept)
