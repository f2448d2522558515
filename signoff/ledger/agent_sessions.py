"""What runs hold on the Managed Agents platform."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlmodel import Field, SQLModel, col, select

from signoff.core.outcome import Mode
from signoff.ledger.columns import document
from signoff.ledger.database import Database
from signoff.ledger.tables import OfRun, Run


class Leavings(BaseModel):
    """The files that a session left beside its report."""

    # From the workspace's root.
    folder: str
    saved: list[str] = []
    # Those past a limit. The session is kept, so that they are not lost.
    too_large: list[str] = []


class AgentSession(OfRun, table=True):
    __tablename__ = "agent_session"

    round: int
    upload_id: str | None = None
    # None from just before it is created until the platform's answer is saved.
    session_id: str | None = Field(default=None, index=True)
    keep: bool = False
    closed: bool = Field(default=False, index=True)
    # For each step, the number of outcomes that the session had before it.
    outcomes_before: dict[str, int] = document(default_factory=dict)
    # When the agent was last set to work.
    working_since: datetime | None = None
    # The latest report that was collected: its step, and a hash of its text.
    output_step: str | None = None
    output_digest: str | None = None
    # What it left beside its report, until the owner has been told: a `Leavings`.
    leavings: dict[str, Any] | None = document(default=None)

    @property
    def label(self) -> str:
        """Our name for it, which it has before the platform gives it an id."""
        return f"{self.run_id}:{self.id}"


def untold_leavings(database: Database, deployment: str) -> list[tuple[AgentSession, Run]]:
    live = (Run.deployment == deployment, Run.mode == Mode.LIVE)
    query = select(AgentSession, Run).join(Run).where(col(AgentSession.leavings).is_not(None))
    with database.read() as session:
        return list(session.exec(query.where(*live)))


class PlatformResource(SQLModel, table=True):
    """An agent, environment or file that runs share, under a hash of its settings."""

    __tablename__ = "platform_resource"

    key: str = Field(primary_key=True)
    platform_id: str


class WebhookReceiver(SQLModel, table=True):
    """One row, which a receiver keeps fresh while it listens."""

    __tablename__ = "webhook_receiver"

    id: int = Field(default=1, primary_key=True)
    listening_until: datetime
