"""Budgets. Money is reserved before each model call and settled after it."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import case, func
from sqlmodel import Session, col, select, update

from signoff.core.clock import Deadline, now
from signoff.core.errors import Stop
from signoff.core.meter import Charge
from signoff.core.outcome import Mode, Result, Status
from signoff.core.text import dollars
from signoff.ledger.database import Database
from signoff.ledger.record import RunRecord
from signoff.ledger.tables import ModelCall, Run

# No request lasts this long, so an older reservation was left by a process that died.
_RESERVATION_LIFE = timedelta(minutes=30)


@dataclass(frozen=True)
class Cap:
    """A limit on the total of the model calls that meet some conditions."""

    # The setting that raises it.
    name: str
    usd: float
    conditions: tuple[Any, ...]

    @classmethod
    def on_round(cls, run: Run, usd: float) -> "Cap":
        return cls("budget.run_usd", usd, (Run.id == run.id, ModelCall.round == run.round))

    @classmethod
    def on_month(cls, deployment: str, usd: float) -> "Cap":
        first = now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        # No index fits an expression, so SQLite starts from the month's calls, not from every run.
        ours = col(Run.deployment).concat("") == deployment
        return cls("budget.month_usd", usd, (ours, Run.mode != Mode.EVAL, ModelCall.at >= first))

    def spent(self, database: Database) -> float:
        with database.read() as session:
            return self.totals(session)[0]

    def totals(self, session: Session) -> tuple[float, float]:
        """What is spent, and what is reserved by calls in flight."""
        # A trial's call may wait for hours in a batch, and its cap ends with its eval's process.
        fresh = (col(ModelCall.at) > now() - _RESERVATION_LIFE) | (col(Run.mode) == Mode.EVAL)
        # A regrade or a lesson is asked for after its run has ended.
        at_work = (col(Run.status) == Status.RUNNING) | (col(ModelCall.at) > col(Run.ended_at))
        held = case((at_work & fresh, ModelCall.reserved_usd), else_=0)
        query = select(func.sum(ModelCall.cost_usd), func.sum(held)).join(Run)
        spent, reserved = session.exec(query.where(*self.conditions)).one()
        return spent or 0, reserved or 0


class Account:
    """One run's meter."""

    def __init__(
        self, run: RunRecord, caps: Sequence[Cap], deadline: Deadline, *, reuse_replies: bool = True
    ) -> None:
        self._reuse_replies = reuse_replies
        self._run = run
        self._caps = caps
        self._deadline = deadline
        row = run.row
        self._round = row.round
        self._lock = f"budget:{row.deployment}"
        # A run has one process, so whatever it still has reserved belongs to a dead one.
        with run.write() as session:
            stale = (col(ModelCall.run_id) == run.id, col(ModelCall.reserved_usd) > 0)
            lost = "The process ended during this call."
            session.exec(update(ModelCall).where(*stale).values(reserved_usd=0, error=lost))

    @property
    def left_usd(self) -> float:
        """What the tightest cap leaves, rounded down so that reserving it all fits."""
        left = min(cap.usd - cap.spent(self._run.database) for cap in self._caps)
        return max(0, math.floor(left * 1e6) / 1e6)

    def recall(self, key: str) -> dict[str, Any] | None:
        if not self._reuse_replies:
            return None
        same = (ModelCall.key == key, ModelCall.round == self._round)
        return next((call.reply for call in self._run.rows(ModelCall, *same) if call.reply), None)

    def reserve(self, key: str, step: str, model: str, usd: float) -> int:
        call = ModelCall(
            run_id=self._run.id,
            round=self._round,
            step=step,
            key=key,
            model=model,
            reserved_usd=usd,
        )
        while call.id is None:
            with self._run.write(self._lock) as session:
                if all(_has_room(session, cap, usd) for cap in self._caps):
                    session.add(call)
            if call.id is None:
                # Calls in flight reserve far more than they use, so room may yet come.
                self._deadline.check()
                time.sleep(0.2)
        return call.id

    def settle(self, ticket: int, charge: Charge) -> None:
        [call] = self._run.rows(ModelCall, ModelCall.id == ticket)
        self._write(call, charge)

    def record(self, key: str, step: str, charge: Charge) -> None:
        """Enter, once for each key, a call that a hosted agent made within its reservation."""
        if not self._run.rows(ModelCall, ModelCall.key == key):
            call = ModelCall(run_id=self._run.id, round=self._round, step=step, key=key, model="")
            self._write(call, charge)

    def _write(self, call: ModelCall, charge: Charge) -> None:
        """Not fenced: the money is spent, whoever has the run now."""
        run = update(Run).where(col(Run.id) == self._run.id)
        with self._run.database.write() as session:
            session.add(call.sqlmodel_update(asdict(charge) | {"reserved_usd": 0}))
            session.exec(run.values(cost_usd=Run.cost_usd + charge.cost_usd))


def _has_room(session: Session, cap: Cap, usd: float) -> bool:
    spent, reserved = cap.totals(session)
    if spent + usd > cap.usd:
        raise Stop(
            Result.BUDGET_REACHED,
            f"{cap.name} is ${cap.usd:g}. {dollars(spent)} is spent, "
            f"and the next model call could cost up to {dollars(usd)}.",
        )
    return spent + reserved + usd <= cap.usd
