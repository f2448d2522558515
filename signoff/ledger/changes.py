"""Every change that a deployment's live runs have seen. Pruning takes nothing from it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import Index
from sqlmodel import Field, SQLModel, col, insert, select

from signoff.core.change import Change
from signoff.core.text import digest
from signoff.ledger.columns import prose
from signoff.ledger.database import Database
from signoff.ledger.record import RunRecord


class StoredChange(SQLModel, table=True):
    __tablename__ = "source_change"
    __table_args__ = (Index("ix_source_change_deployment_seen_on", "deployment", "seen_on"),)

    id: int | None = Field(default=None, primary_key=True)
    deployment: str
    # Until a report is delivered each run finds the same change again, and gives it the same key.
    key: str
    # The run that saw it first.
    run_id: str = Field(foreign_key="run.id")
    source: str = prose()
    kind: str
    subject: str = prose()
    was: str = prose()
    now: str = prose()
    since: date
    seen_on: date
    price: bool
    private: bool

    @property
    def change(self) -> Change:
        return Change.model_validate(self.model_dump() | {"on": self.seen_on})


def record(run: RunRecord, changes: Sequence[Change], baselines: Mapping[str, object]) -> None:
    """`baselines` tells each source's baseline from its other ones, even those of the same day."""
    if not changes:
        return
    deployment, keyed = run.row.deployment, dict(_keyed(changes, baselines))
    recent = col(StoredChange.seen_on) >= min(change.since for change in changes)
    with run.write(lock=f"memory:{deployment}") as session:
        query = select(StoredChange.key).where(StoredChange.deployment == deployment, recent)
        known = set(session.exec(query))
        shared = {"deployment": deployment, "run_id": run.id}
        # As plain rows, since a page that was rewritten has a thousand.
        if rows := [
            shared | {"key": key, "seen_on": change.on} | change.model_dump(exclude={"on"})
            for key, change in keyed.items()
            if key not in known
        ]:
            session.connection().execute(insert(StoredChange), rows)


def recorded(
    ledger: Database, deployment: str, *conditions: Any, limit: int | None = None
) -> list[StoredChange]:
    """Oldest first. With a limit, the latest."""
    query = select(StoredChange).where(StoredChange.deployment == deployment, *conditions)
    latest = query.order_by(col(StoredChange.seen_on).desc(), col(StoredChange.id).desc())
    with ledger.read() as session:
        return list(session.exec(latest.limit(limit)))[::-1]


def _keyed(
    changes: Iterable[Change], baselines: Mapping[str, object]
) -> Iterator[tuple[str, Change]]:
    alike: Counter[str] = Counter()
    for change in changes:
        name = digest([baselines[change.source], change.model_dump(exclude={"on"})])
        alike[name] += 1
        yield digest([name, alike[name]]), change
