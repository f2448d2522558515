"""What runs hold on the Managed Agents platform."""

from sqlmodel import Field

from signoff.ledger.tables import OfRun


class AgentSession(OfRun, table=True):
    __tablename__ = "agent_session"

    round: int
    upload_id: str | None = None
    # None from just before it is created until the platform's answer is saved.
    session_id: str | None = Field(default=None, index=True)
    keep: bool = False
    closed: bool = Field(default=False, index=True)

    @property
    def label(self) -> str:
        """Our name for it, which it has before the platform gives it an id."""
        return f"{self.run_id}:{self.id}"
