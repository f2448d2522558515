"""Reaching the owner, even when the deployment's file is broken."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import httpx2
from pydantic import BaseModel

from signoff.core.errors import UserError
from signoff.core.markup import literal
from signoff.core.secrets import describe
from signoff.core.settings import Settings
from signoff.core.text import read_text
from signoff.delivery.channel import Channel
from signoff.delivery.kinds import AnyChannel
from signoff.delivery.message import Attachment, Button, Message
from signoff.delivery.outbox import Outbox
from signoff.ledger.database import LedgerFault
from signoff.workspace import yaml_file
from signoff.workspace.folder import Workspace
from signoff.workspace.renames import copy_of

log = logging.getLogger("signoff.run")


class _Contacts(BaseModel, extra="ignore"):
    escalate: tuple[AnyChannel, ...] = ()


def alert(
    workspace: Workspace,
    name: str,
    key: str,
    *paragraphs: str,
    run_id: str | None = None,
    files: tuple[Attachment, ...] = (),
    buttons: tuple[Button, ...] = (),
) -> None:
    """Send plain text to the deployment's owner, once for each key. It never raises."""
    owners: Sequence[Channel] = ()
    try:
        owners = owner_channels(workspace, name)
        outbox = Outbox(workspace.ledger, workspace.settings, name)
        message = replace(_plain(paragraphs, files), buttons=buttons)
        problems = outbox.post(key, message, owners, run_id)
    except LedgerFault:
        alert_directly(workspace.settings, owners, *paragraphs)
        return
    except Exception as error:
        problems = [describe(error)]
    for problem in problems:
        log.warning("The owner of %s could not be told: %s", name, problem)


def alert_directly(settings: Settings, owners: Iterable[Channel], *paragraphs: str) -> None:
    """One try, with no outbox, for when the ledger is what has failed. It never raises."""
    for channel in owners:
        try:
            send_now(settings, channel, *paragraphs)
        except Exception as error:
            log.warning("%s could not be told: %s", channel.name, describe(error))


def send_now(settings: Settings, channel: Channel, *paragraphs: str) -> None:
    """One try, with no outbox. Raises `NotSent`."""
    for part in channel.split(_plain(paragraphs)):
        channel.send(part, settings)


def _plain(paragraphs: Iterable[str], files: tuple[Attachment, ...] = ()) -> Message:
    return Message("\n\n".join(map(literal, filter(None, paragraphs))), files)


def owner_channels(workspace: Workspace, name: str) -> tuple[AnyChannel, ...]:
    """`escalate` from the file if that much can be read, else from its last sound version."""
    current = workspace.deployment_files().get(name)
    for file in filter(None, [current, copy_of(workspace.state, name)]):
        with suppress(UserError):
            text = read_text(workspace.root / file)
            contacts = yaml_file.parse(_Contacts, text, file, workspace.root, ["escalate"])
            if contacts.escalate:
                return contacts.escalate
    return ()


def ping(url: str) -> None:
    """Tell an outside monitor that a run ended. The address is its secret, so is never logged."""
    try:
        with httpx2.stream("GET", url, timeout=10, follow_redirects=True) as response:
            problem = "" if response.is_success else f"HTTP {response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        problem = type(error).__name__
    if problem:
        log.warning("heartbeat_url was not reached: %s.", problem)
