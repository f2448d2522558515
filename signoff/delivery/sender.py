"""Taking one channel's parts out of the outbox, in order, among processes that may race or die."""

import os
import socket
import time
from collections.abc import Callable
from datetime import timedelta
from threading import Event
from typing import Any

import psutil

from signoff.core.clock import now
from signoff.core.errors import UserError
from signoff.core.secrets import describe
from signoff.core.settings import Settings
from signoff.delivery.channel import Channel, Flooded, Moved, NotSent, Unconfirmed, Unreachable
from signoff.ledger.database import Database
from signoff.ledger.outbox import OutboxPart, PartState, change, record_move, waiting

# These bound the work on one part, so that a report and the alert about it end within a minute.
RETRY_WAITS = (1.0, 2.0)
RETRY_SECONDS = 20
WAIT_SECONDS = 35
# No request lasts this long, so an older claim is void wherever its process runs.
CLAIM_LIFE = timedelta(seconds=60)


class Sender:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        channel: Channel,
        give_up: Event,
        confirm: Callable[[], None],
    ) -> None:
        """Once `give_up` is set, each part gets one try and no wait."""
        self._database = database
        self._settings = settings
        self._channel = channel
        self._give_up = give_up
        self._confirm = confirm

    def carry(self, *conditions: Any) -> None:
        """Send the waiting parts that meet the conditions. The first to fail raises `NotSent`."""
        while unsent := waiting(self._database, *conditions, limit=1):
            self._see_off(unsent[0].id)

    def _see_off(self, part_id: int | None) -> None:
        """Return once the part no longer waits, whichever process sent it."""
        began, retry_waits = time.monotonic(), list(RETRY_WAITS)
        while unsent := waiting(self._database, OutboxPart.id == part_id):
            try:
                self._try(unsent[0])
            except Moved as moved:
                if moved.name == self._channel.name or time.monotonic() - began > RETRY_SECONDS:
                    raise
                record_move(self._database, self._channel.name, moved.name)
                self._channel = self._channel.moved_to(moved.name)
            except Unreachable as problem:
                wait = _wait_after(problem, time.monotonic() - began, retry_waits)
                if wait is None or self._give_up.wait(wait):
                    raise

    def _try(self, part: OutboxPart) -> None:
        orphaned = part.state is PartState.SENDING
        if orphaned and _is_in_flight(part):
            raise _Taken("another process is sending it")
        repeat = part.unconfirmed or orphaned
        self._confirm()
        if not self._claim(part, repeat):
            return
        try:
            receipt = self._channel.send(part.content, self._settings, repeat)
        except NotSent as problem:
            self._release(part, problem, repeat or isinstance(problem, Unconfirmed))
            raise
        except UserError as mistake:
            self._release(part, mistake, repeat)
            raise NotSent(str(mistake)) from None
        except Exception as error:
            self._release(part, describe(error), unconfirmed=True)
            raise NotSent(describe(error)) from None
        sent = {"state": PartState.SENT, "receipt": receipt, "error": None}
        change(self._database, OutboxPart.id == part.id, **sent)

    def _claim(self, part: OutboxPart, repeat: bool) -> bool:
        return change(
            self._database,
            OutboxPart.id == part.id,
            OutboxPart.state == part.state,
            OutboxPart.tries == part.tries,
            state=PartState.SENDING,
            unconfirmed=repeat,
            tries=part.tries + 1,
            sender=f"{socket.gethostname()}:{os.getpid()}",
            tried_at=now(),
        )

    def _release(self, part: OutboxPart, error: object, unconfirmed: bool) -> None:
        change(
            self._database,
            OutboxPart.id == part.id,
            OutboxPart.state == PartState.SENDING,
            OutboxPart.tries == part.tries + 1,
            state=PartState.PENDING,
            unconfirmed=unconfirmed,
            error=str(error),
        )


class _Taken(Unreachable):
    """A live process has the part in flight."""


def _wait_after(problem: Unreachable, elapsed: float, retry_waits: list[float]) -> float | None:
    """How long to wait before the next try, or None if there is to be none."""
    if isinstance(problem, Flooded | _Taken):
        wait = problem.seconds if isinstance(problem, Flooded) else 0.05
        return wait if elapsed + wait <= WAIT_SECONDS else None
    return retry_waits.pop(0) if retry_waits and elapsed < RETRY_SECONDS else None


def _is_in_flight(part: OutboxPart) -> bool:
    if not part.sender or not part.tried_at or now() - part.tried_at > CLAIM_LIFE:
        return False
    host, _, pid = part.sender.rpartition(":")
    if host != socket.gethostname():
        return True
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
