"""The Managed Agents API, with our retries, and with nothing made twice."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import Any, TypeVar

import anthropic
from anthropic.types.beta import BetaFileMetadata
from sqlmodel import delete

from signoff.claude.client import Claude, sendable
from signoff.claude.retries import FAULTS, with_retries
from signoff.core.clock import Deadline, now
from signoff.core.secrets import redact
from signoff.core.text import clean, digest
from signoff.ledger.agent_sessions import PlatformResource
from signoff.ledger.database import Database
from signoff.writing.managed.history import Event
from signoff.writing.managed.outcome import is_the_report

T = TypeVar("T")

# The SDK sends this for every call but those on files.
_BETAS = ["managed-agents-2026-04-01"]
# A stream this quiet is reopened and the history is read again, which is all that polling is.
QUIET_SECONDS = 30
PAUSE_SECONDS = 0.5
SETTLE_SECONDS = 10

_making = Lock()


class Platform:
    def __init__(self, claude: Claude, database: Database, deadline: Deadline) -> None:
        self._beta = claude.sdk.beta
        self._account = digest([str(claude.sdk.base_url), claude.sdk.api_key])
        self._database = database
        self._deadline = deadline

    def reuse(self, kind: str, settings: dict[str, Any]) -> str:
        """The id of an agent or environment with these settings, made if there is none."""

        def make() -> str:
            # A name that is taken may be refused, and whatever has it may have other settings.
            named = settings | {"name": f"{settings['name']}-{token_hex(4)}"}
            return str(getattr(self._beta, kind).create(**sendable(named)).id)

        return self._once([kind, settings], make)

    def forget(self, kind: str, settings: dict[str, Any]) -> None:
        key = digest([self._account, kind, settings])
        with self._database.write() as session:
            session.exec(delete(PlatformResource).filter_by(key=key))

    def rubric_file(self, text: str) -> str:
        return self._once(["rubric", text], lambda: self._upload("rubric.md", text))

    def upload(self, name: str, text: str) -> str:
        return self._call(lambda: self._upload(name, text))

    def start_session(self, label: str, *, maybe_started: bool, **settings: Any) -> str | None:
        """None if the agent or environment is gone.

        A create whose answer was lost may have worked, so look for the label before each repeat.
        """

        def attempt() -> str | None:
            nonlocal maybe_started
            if maybe_started and (found := self._labelled(label)):
                return found
            maybe_started = True
            try:
                request = sendable(settings | {"metadata": {"signoff": label}})
                return self._beta.sessions.create(**request).id
            except anthropic.NotFoundError:
                return None
            except anthropic.BadRequestError as refusal:
                if "archived" in str(refusal):
                    return None
                raise

        return self._call(attempt)

    def find_session(self, label: str) -> str | None:
        return self._call(lambda: self._labelled(label))

    def send(self, session: str, event: Any) -> None:
        """Not retried here: the caller reads the history to learn whether it arrived."""
        self._beta.sessions.events.send(session, events=[sendable(event)])

    @contextmanager
    def watch(self, session: str) -> Iterator[tuple[list[Event], Iterator[Event]]]:
        """The events so far and those to come. The stream opens first, since it has no replay."""
        events = self._beta.sessions.events
        timeout = min(QUIET_SECONDS, self._deadline.left + 0.1)
        with events.stream(session, timeout=timeout) as stream:
            yield list(map(_plain, events.list(session))), _until_dropped(stream)

    def usage(self, session: str) -> dict[str, Any]:
        return dict(self._describe(session).get("usage", {}))

    def outputs(self, session: str) -> list[BetaFileMetadata]:
        """Oldest first. What we uploaded is listed too, as a file that cannot be downloaded."""
        listed = self._call(lambda: list(self._beta.files.list(scope_id=session, betas=_BETAS)))
        made = (file for file in reversed(listed) if file.downloadable is not False)
        return sorted(made, key=lambda file: file.created_at)

    def report(self, session: str, max_bytes: int) -> bytes | None:
        """Its newest version."""
        files = [file for file in self.outputs(session) if is_the_report(file.filename)]
        return self.read(files[-1].id, max_bytes) if files else None

    def read(self, file: str, max_bytes: int) -> bytes:
        """Cut one byte past the limit."""

        def attempt() -> bytes:
            with self._beta.files.with_streaming_response.download(file) as download:
                return next(download.iter_bytes(max_bytes + 1), b"")

        return self._call(attempt)

    def download(self, file: str, path: Path) -> None:
        def attempt() -> None:
            with self._beta.files.with_streaming_response.download(file) as download:
                download.stream_to_file(path)

        # Each file has time of its own, however long those before it took.
        with_retries(attempt, Deadline(self._deadline.seconds))

    def let_files_settle(self, session: str) -> None:
        """A file is listed some seconds after its session has stopped."""
        stopped = datetime.fromisoformat(self._describe(session)["updated_at"])
        time.sleep(SETTLE_SECONDS - min(max((now() - stopped).total_seconds(), 0), SETTLE_SECONDS))

    def halt(self, session: str) -> None:
        """A running session cannot be deleted, and goes on spending."""
        if self._describe(session)["status"] not in ("idle", "terminated"):
            self._call(lambda: self.send(session, {"type": "user.interrupt"}))
            while self._describe(session)["status"] not in ("idle", "terminated"):
                time.sleep(PAUSE_SECONDS)

    def exists(self, session: str) -> bool:
        return self._unless_gone(lambda: self._beta.sessions.retrieve(session))

    def delete(self, kind: str, resource_id: str) -> None:
        self._unless_gone(lambda: getattr(self._beta, kind).delete(resource_id))

    def _describe(self, session: str) -> dict[str, Any]:
        return _plain(self._call(lambda: self._beta.sessions.retrieve(session)))

    def _unless_gone(self, request: Callable[[], object]) -> bool:
        def attempt() -> bool:
            with suppress(anthropic.NotFoundError):
                request()
                return True
            return False

        return self._call(attempt)

    def _labelled(self, label: str) -> str | None:
        recent = self._beta.sessions.list(order="desc", limit=100).data
        return next((s.id for s in recent if (s.metadata or {}).get("signoff") == label), None)

    def _upload(self, name: str, text: str) -> str:
        return self._beta.files.upload(file=(name, clean(redact(text)).encode(), "text/plain")).id

    def _once(self, what: list[Any], make: Callable[[], str]) -> str:
        key = digest([self._account, *what])
        with _making:
            while not (made := self._made(key)):
                self._database.add_once(PlatformResource(key=key, platform_id=self._call(make)))
        return made.platform_id

    def _made(self, key: str) -> PlatformResource | None:
        with self._database.read() as session:
            return session.get(PlatformResource, key)

    def _call(self, request: Callable[[], T]) -> T:
        return with_retries(request, self._deadline)


def _until_dropped(stream: anthropic.Stream[Any]) -> Iterator[Event]:
    """Pings come as empty events. The SDK would hide them, and so keep us waiting for ever."""
    quiet = Deadline(QUIET_SECONDS)
    with suppress(*FAULTS, ValueError):
        for frame in stream.raw_events(stream.response):
            event = frame.json() if frame.data else {}
            if "id" in event:
                quiet = Deadline(QUIET_SECONDS)
                yield {name: value for name, value in event.items() if value is not None}
            elif quiet.left:
                yield {}
            else:
                return


def _plain(value: Any) -> dict[str, Any]:
    return dict(value.to_dict(mode="json", exclude_none=True, warnings=False))
