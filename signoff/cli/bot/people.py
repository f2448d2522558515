"""Who may command which deployment. Files are read at each request, so edits count at once."""

from dataclasses import dataclass
from typing import Self

from telegram import User

from signoff.control.alert import owner_channels
from signoff.core.errors import UserError
from signoff.delivery.channel import Channel
from signoff.delivery.telegram import TelegramChat
from signoff.workspace.folder import Workspace
from signoff.workspace.plan import Plan

# Telegram puts these in place of a sender: of every anonymous administrator, of everyone who
# writes as a channel, and of a channel's post that is copied to its group.
_SHARED_IDS = (1087968824, 136817688, 777000)
ANONYMOUS = "You write anonymously here, so the bot cannot tell who you are."


@dataclass(frozen=True)
class Person:
    """A Telegram user. Only the id is to be trusted: anyone can take any name."""

    id: int
    name: str

    @classmethod
    def of(cls, user: User) -> Self:
        return cls(user.id, user.full_name)

    def __str__(self) -> str:
        return f"{self.name} ({self.key})"

    @property
    def key(self) -> str:
        return f"telegram:{self.id}"

    @property
    def is_anonymous(self) -> bool:
        return self.id in _SHARED_IDS


class NotAnOwner(UserError):
    """Says nothing of what the workspace holds."""

    def __init__(self, person: Person) -> None:
        who = ANONYMOUS if person.is_anonymous else f"Your Telegram user id is {person.id}."
        super().__init__(f"Only an owner can do that. {who}")


def owned_plan(workspace: Workspace, person: Person, name: str) -> Plan:
    if person.is_anonymous:
        raise NotAnOwner(person)
    try:
        plan = Plan.load(workspace, name)
    except UserError:
        # A broken file has no owners. Those who get its alerts may hear what is wrong with it.
        if person.id in _private_chats(owner_channels(workspace, name)):
            raise
        raise NotAnOwner(person) from None
    if person.id not in (plan.deployment.owners or _private_chats(plan.deployment.escalate)):
        raise NotAnOwner(person)
    return plan


def owned(workspace: Workspace, person: Person) -> dict[str, Plan | UserError]:
    """Each of the person's deployments, or the mistake in its file. Never empty."""
    found: dict[str, Plan | UserError] = {}
    for name in workspace.deployment_files():
        try:
            found[name] = owned_plan(workspace, person, name)
        except NotAnOwner:
            continue
        except UserError as mistake:
            found[name] = mistake
    if not found:
        raise NotAnOwner(person)
    return found


def _private_chats(channels: tuple[Channel, ...]) -> set[int | None]:
    return {channel.user_id for channel in channels if isinstance(channel, TelegramChat)}
