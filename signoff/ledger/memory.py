"""What a deployment remembers of its sources from one run to the next."""

from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from functools import partial
from typing import Any

from sqlmodel import Field, Session, SQLModel, col, select, update

from signoff.core.baseline import Baseline
from signoff.core.snapshot import Snapshot
from signoff.core.text import digest
from signoff.ledger.columns import document
from signoff.ledger.record import RunRecord
from signoff.ledger.store import Ledger

FAILURES_BEFORE_ALERT = 3
# How far back to look for a delivery that its own run did not live to record.
_RECENT_DELIVERIES = 20


class OfSource(SQLModel):
    deployment: str = Field(primary_key=True)
    # A hash of the address, which may be too long for an index.
    source: str = Field(primary_key=True)


class StoredBaseline(OfSource, table=True):
    """A copy, so that pruning old runs takes nothing from it."""

    __tablename__ = "baseline"

    read_at: datetime
    as_of: date
    content: dict[str, Any] = document()


class FailingSource(OfSource, table=True):
    """A source that has failed in every run since it was last read."""

    __tablename__ = "failing_source"

    # The first few of those runs. Ids, not a count, so that a resumed run counts once.
    runs: list[str] = document()
    told: bool = False


class SourceStreaks(OfSource, table=True):
    """Which places in a source have changed in how many live runs in a row."""

    __tablename__ = "source_streaks"

    # A run that is resumed or retried counts once, so what it started from is kept too.
    run_id: str
    before: dict[str, Any] = document()
    after: dict[str, Any] = document()


class Memory:
    def __init__(self, ledger: Ledger, deployment: str, run: RunRecord | None = None) -> None:
        """With `run`, it writes nothing once that run has passed to another process."""
        self._ledger = ledger
        self._deployment = deployment
        self._write = partial((run or ledger).write, lock=f"memory:{deployment}")

    def baselines(
        self, addresses: Iterable[str], renamed: Callable[[str], str | None] = lambda old: None
    ) -> dict[str, Baseline]:
        """Each source as it stood in the last delivered run that could read it.

        `renamed` gives today's address for one under which a source used to be stored.
        """
        self.catch_up()
        wanted = {digest(address): address for address in addresses}
        self._move_renamed(wanted, renamed)
        query = select(StoredBaseline).where(*self._among(StoredBaseline, wanted))
        with self._ledger.read() as session:
            return {
                wanted[row.source]: Baseline(Snapshot.model_validate(row.content), row.as_of)
                for row in session.exec(query)
            }

    def catch_up(self) -> None:
        """Take in what delivered runs read. Nothing else moves a baseline.

        It follows from the runs' statuses, so a crash just after a delivery loses nothing.
        """
        for run in self._ledger.delivered(self._deployment, _RECENT_DELIVERIES):
            if not run.row.remembered:
                self._advance(run)
                run.note(remembered=True)

    def restate(self, snapshots: Iterable[Snapshot]) -> None:
        """Swap flat baselines for readings that say the same, in which a strike or icon shows."""
        for snapshot in snapshots:
            among = self._among(StoredBaseline, [digest(snapshot.address)])
            older = col(StoredBaseline.read_at) < snapshot.fetched_at
            content = snapshot.model_dump(mode="json")
            with self._write() as session:
                session.exec(update(StoredBaseline).where(*among, older).values(content=content))

    def streaks(self, addresses: Iterable[str], run_id: str = "") -> dict[str, dict[str, Any]]:
        """For each source, what the last run before this one has kept."""
        wanted = {digest(address): address for address in addresses}
        query = select(SourceStreaks).where(*self._among(SourceStreaks, wanted))
        with self._ledger.read() as session:
            rows = session.exec(query).all()
        return {wanted[r.source]: r.before if r.run_id == run_id else r.after for r in rows}

    def keep_streaks(self, run_id: str, streaks: Mapping[str, dict[str, Any]]) -> None:
        before = self.streaks(streaks, run_id)
        with self._write() as session:
            for address, after in streaks.items():
                if after or address in before:
                    row = SourceStreaks(
                        deployment=self._deployment,
                        source=digest(address),
                        run_id=run_id,
                        before=before.get(address, {}),
                        after=after,
                    )
                    session.merge(row)

    def count_failures(self, run_id: str, failed: Mapping[str, bool]) -> dict[str, str]:
        """From each source that the owner should now hear of to the run that made it so."""
        due, sources = {}, {digest(address): address for address in failed}
        with self._write() as session:
            query = select(FailingSource).where(*self._among(FailingSource, sources))
            rows = {row.source: row for row in session.exec(query)}
            for source, address in sources.items():
                row = rows.get(source)
                if failed[address]:
                    row = row or FailingSource(deployment=self._deployment, source=source, runs=[])
                    row.runs = list(dict.fromkeys([*row.runs, run_id]))[:FAILURES_BEFORE_ALERT]
                    session.add(row)
                    if len(row.runs) == FAILURES_BEFORE_ALERT and not row.told:
                        due[address] = row.runs[-1]
                elif row:
                    session.delete(row)
        return due

    def mark_told(self, addresses: Iterable[str]) -> None:
        among = self._among(FailingSource, map(digest, addresses))
        with self._write() as session:
            session.exec(update(FailingSource).where(*among).values(told=True))

    def _move_renamed(self, wanted: Iterable[str], renamed: Callable[[str], str | None]) -> None:
        others = select(StoredBaseline).where(
            StoredBaseline.deployment == self._deployment,
            col(StoredBaseline.source).not_in(list(wanted)),
        )
        with self._write() as session:
            for old in session.exec(others).all():
                if address := renamed(old.content["address"]):
                    content = old.content | {"address": address}
                    moved = old.model_dump() | {"source": digest(address), "content": content}
                    session.delete(old)
                    _keep_if_newer(session, StoredBaseline.model_validate(moved))

    def _advance(self, run: RunRecord) -> None:
        as_of = run.row.as_of
        read = [snapshot for snapshot in run.snapshots() if snapshot.watched and snapshot.live]
        with self._write() as session:
            for snapshot in read:
                new = StoredBaseline(
                    deployment=self._deployment,
                    source=digest(snapshot.address),
                    read_at=snapshot.fetched_at,
                    as_of=as_of,
                    content=snapshot.model_dump(mode="json"),
                )
                _keep_if_newer(session, new)

    def _among(self, table: type[OfSource], sources: Iterable[str]) -> tuple[Any, Any]:
        return table.deployment == self._deployment, col(table.source).in_(list(sources))


def _keep_if_newer(session: Session, new: StoredBaseline) -> None:
    """An old run that is approved late must not turn the clock back."""
    old = session.get(StoredBaseline, (new.deployment, new.source))
    if not old or old.read_at < new.read_at:
        session.merge(new)
