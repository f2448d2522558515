"""Sending through the ledger, so that nothing is lost or sent twice."""

from collections.abc import Sequence

from sqlmodel import col, select

from signoff.core.settings import Settings
from signoff.delivery.channel import Channel, NotSent
from signoff.delivery.message import Message
from signoff.ledger.database import Database
from signoff.ledger.outbox import OutboxPart, waiting


class Outbox:
    """One deployment's messages."""

    def __init__(self, database: Database, settings: Settings, deployment: str) -> None:
        self._database = database
        self._settings = settings
        self._deployment = deployment

    def post(
        self, key: str, message: Message, channels: Sequence[Channel], run_id: str | None = None
    ) -> list[str]:
        """Queue a message once for each key and try to send it. Returns what stopped it."""
        problems = []
        for channel in channels:
            mine = (OutboxPart.key == key, OutboxPart.channel == channel.name)
            with self._database.write(lock=key) as session:
                query = select(OutboxPart).where(*mine).order_by(col(OutboxPart.position))
                parts = list(session.exec(query)) or [
                    OutboxPart(
                        key=key,
                        deployment=self._deployment,
                        run_id=run_id,
                        channel=channel.name,
                        position=position,
                        content=content,
                    )
                    for position, content in enumerate(channel.split(message))
                ]
                session.add_all(parts)
            try:
                for part in parts:
                    if part.state != "sent":
                        part.receipt = channel.send(part.content, self._settings)
                        part.state = "sent"
                        with self._database.write() as session:
                            session.add(part)
            except NotSent as problem:
                problems.append(f"{channel.name}: {problem}")
        return problems

    def flush(self, channels: Sequence[Channel]) -> list[str]:
        """Send whatever still waits for these channels. Returns what stopped it."""
        unsent = waiting(self._database, OutboxPart.deployment == self._deployment)
        return [
            problem
            for channel in channels
            for key in dict.fromkeys(p.key for p in unsent if p.channel == channel.name)
            for problem in self.post(key, Message(""), [channel])
        ]
