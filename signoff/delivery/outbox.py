"""Sending through the ledger, so that nothing is lost and nothing confirmed is sent again."""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from typing import Any

from sqlmodel import Session, col, select, update

from signoff.core.settings import Settings
from signoff.delivery.channel import Channel, NotSent, Unreachable
from signoff.delivery.message import Message
from signoff.delivery.sender import Sender
from signoff.ledger.database import Database
from signoff.ledger.outbox import OutboxPart, PartState, current_name, drop, waiting

log = logging.getLogger("signoff.outbox")

MAX_CHANNELS_AT_ONCE = 64


class Outbox:
    """One deployment's messages."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        deployment: str,
        confirm: Callable[[], None] = lambda: None,
    ) -> None:
        """`confirm` raises once the caller has lost the right to send."""
        self._confirm = confirm
        self._database = database
        self._settings = settings
        self._deployment = deployment
        self._mine = col(OutboxPart.deployment) == deployment
        # After one outage there is no more waiting, or each alert about it would wait again.
        self._give_up = Event()

    def post(
        self, key: str, message: Message, channels: Sequence[Channel], run_id: str | None = None
    ) -> list[str]:
        """Queue a message once for each key and try to send it. Returns what stopped it.

        Posting again with other channels sends to the new ones, and gives up those left out.
        """
        self._confirm()
        places = self._places(channels)
        queued = self._queued(key)
        names = {queued.get(place, place) for place in places}
        if new := [channel for place, channel in places.items() if place not in queued]:
            self._queue(key, message, new, run_id)
        if left_out := set(queued.values()) - names:
            self._drop(key, left_out)
        return self._send(places, waiting(self._database, self._mine, OutboxPart.key == key))

    def flush(
        self, channels: Sequence[Channel], owners: Sequence[Channel] = (), *conditions: Any
    ) -> list[str]:
        """Send whatever still waits, given all of the file's channels. Returns what stopped it.

        A message for the owner whose chat has left the file goes to `owners` instead.
        """
        places, owners_places = self._places(channels), self._places(owners)
        unsent = waiting(self._database, self._mine, *conditions)
        for (key, name), part in {(part.key, part.channel): part for part in unsent}.items():
            if self._place(name) in places:
                continue
            if part.for_readers:
                self._drop(key, {name})
            else:
                self._redirect(key, name, list(owners_places))
        return self._send(places, waiting(self._database, self._mine, *conditions))

    def current(self, channel: Channel) -> Channel:
        """The channel where it is now, since a group that is upgraded gets a new id."""
        return channel.moved_to(self._place(channel.name))

    def _place(self, name: str) -> str:
        return current_name(self._database, name)

    def _places(self, channels: Sequence[Channel]) -> dict[str, Channel]:
        return {channel.name: channel for channel in map(self.current, channels)}

    def _queued(self, key: str) -> dict[str, str]:
        """From each place that has this message to the name that it was queued under."""
        wanted = col(OutboxPart.state) != PartState.DROPPED
        query = select(OutboxPart.channel, wanted).where(self._mine, OutboxPart.key == key)
        with self._database.read() as session:
            rows = session.exec(query.distinct()).all()
        dropped = {name for name, is_wanted in rows if not is_wanted}
        return {self._place(name): name for name, _ in rows if name not in dropped}

    def _queue(
        self, key: str, message: Message, channels: list[Channel], run_id: str | None
    ) -> None:
        shared: dict[str, Any] = {"deployment": self._deployment, "key": key, "run_id": run_id}
        shared |= {"for_readers": message.for_readers}
        parts = {channel.name: channel.split(message) for channel in channels}
        with self._database.write(lock=f"outbox:{self._deployment}") as session:
            for name, contents in parts.items():
                if not self._revive(session, key, name):
                    session.add_all(
                        OutboxPart(**shared, channel=name, position=position, content=content)
                        for position, content in enumerate(contents)
                    )

    def _revive(self, session: Session, key: str, name: str) -> bool:
        """Want a channel's dropped parts again. False if it never had the message."""
        its = (self._mine, col(OutboxPart.key) == key, col(OutboxPart.channel) == name)
        dropped = update(OutboxPart).where(*its, col(OutboxPart.state) == PartState.DROPPED)
        session.exec(dropped.values(state=PartState.PENDING))
        return session.exec(select(OutboxPart.id).where(*its)).first() is not None

    def _redirect(self, key: str, old: str, owners: list[str]) -> None:
        queued, kind = self._queued(key), old.partition(":")[0]
        # Parts are shaped for one kind of channel.
        heirs = [name for name in owners if name not in queued and name.startswith(f"{kind}:")]
        its = (self._mine, OutboxPart.key == key, OutboxPart.channel == old)
        kept = {"deployment", "key", "run_id", "for_readers", "position", "content"}
        with self._database.write(lock=f"outbox:{self._deployment}") as session:
            parts = session.exec(select(OutboxPart).where(*its).order_by(col(OutboxPart.id))).all()
            for name in heirs:
                if not self._revive(session, key, name):
                    session.add_all(
                        OutboxPart(**part.model_dump(include=kept), channel=name) for part in parts
                    )
        if heirs or queued.keys() & owners:
            self._drop(key, {old})

    def _drop(self, key: str, names: set[str]) -> None:
        its = (self._mine, OutboxPart.key == key, col(OutboxPart.channel).in_(names))
        with self._database.write() as session:
            drop(session, *its)

    def _send(self, places: dict[str, Channel], unsent: list[OutboxPart]) -> list[str]:
        """Channels work side by side, so one that hangs holds up no other."""
        rounds: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        for key, name in dict.fromkeys((part.key, part.channel) for part in unsent):
            if (place := self._place(name)) in places:
                rounds[place].append((key, name))
        with ThreadPoolExecutor(MAX_CHANNELS_AT_ONCE) as pool:
            try:
                failures = list(pool.map(lambda at: self._carry(places[at], rounds[at]), rounds))
            except BaseException:
                self._give_up.set()
                raise
        if any(isinstance(failure, Unreachable) for failure in failures):
            self._give_up.set()
        problems = [f"{at}: {why}" for at, why in zip(rounds, failures, strict=True) if why]
        for problem in problems:
            log.warning("Not sent to %s", problem)
        return problems

    def _carry(self, channel: Channel, messages: list[tuple[str, str]]) -> NotSent | None:
        sender = Sender(self._database, self._settings, channel, self._give_up, self._confirm)
        refusal = None
        for key, name in messages:
            try:
                sender.carry(self._mine, OutboxPart.key == key, OutboxPart.channel == name)
            except Unreachable as outage:
                return outage
            except NotSent as problem:
                # It may be this message alone that is refused.
                refusal = problem
        return refusal
