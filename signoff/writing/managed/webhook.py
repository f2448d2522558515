"""Webhooks let a run give up its process while the agent works."""

from collections.abc import Mapping
from datetime import timedelta

import anthropic
from sqlmodel import select
from standardwebhooks.webhooks import EmptyWebhookSecretError, Webhook, WebhookVerificationError

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.settings import Settings
from signoff.ledger import events
from signoff.ledger.agent_sessions import AgentSession, WebhookReceiver
from signoff.ledger.database import Database

ANNOUNCE_SECONDS = 10
_WAKING = (
    "session.status_idled",
    "session.idled",
    "session.requires_action",
    "session.outcome_evaluation_ended",
    "session.budget_reached",
    "session.status_terminated",
    "session.deleted",
)


class Forged(Exception):
    """Unsigned, stale, or signed with another key."""


def signing_key(settings: Settings) -> str:
    """With a key that cannot be read, every request would look forged."""
    key = settings.require("ANTHROPIC_WEBHOOK_SIGNING_KEY")
    try:
        Webhook(key)
    except (EmptyWebhookSecretError, ValueError):
        fix = "Copy all of it from the Anthropic Console. It starts with whsec_."
        raise UserError("ANTHROPIC_WEBHOOK_SIGNING_KEY is not a signing key.", fix) from None
    return key


def announce(database: Database, listening: bool) -> None:
    """A receiver repeats this, so that runs go back to polling soon after it dies."""
    until = now() + timedelta(seconds=3 * ANNOUNCE_SECONDS * listening)
    with database.write(lock="webhook-receiver") as session:
        session.merge(WebhookReceiver(listening_until=until))


def is_listening(database: Database) -> bool:
    with database.read() as session:
        receiver = session.exec(select(WebhookReceiver)).first()
    return bool(receiver and now() < receiver.listening_until)


def run_to_wake(
    sdk: anthropic.Anthropic, key: str, database: Database, body: bytes, headers: Mapping[str, str]
) -> str | None:
    """The id of the run that this delivery concerns. None for a repeat, or for other business."""
    try:
        event = sdk.beta.webhooks.unwrap(body.decode(), headers=headers, key=key)
    except (WebhookVerificationError, ValueError):
        raise Forged from None
    if getattr(getattr(event, "data", None), "type", None) not in _WAKING:
        return None
    session_id = getattr(event.data, "session_id", None) or event.data.id
    with database.read() as reading:
        row = reading.exec(
            select(AgentSession).where(AgentSession.session_id == session_id)
        ).first()
    if row and events.is_first(database, f"webhook:{event.id}"):
        return row.run_id
    return None
