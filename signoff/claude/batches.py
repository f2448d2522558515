"""Message Batches: half the price, for work that can wait. Requests open together go together."""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from secrets import token_hex
from threading import Event, Lock, Thread
from typing import Any, Self, TypeVar

import anthropic
from filelock import FileLock, Timeout

from signoff.claude.client import Claude, OverItsShare
from signoff.claude.platforms import Feature, platform_of
from signoff.claude.prices import IN_A_BATCH, PAID_BEFORE
from signoff.claude.reply import Block
from signoff.claude.retries import with_retries
from signoff.claude.sign_in import connect
from signoff.claude.sizes import Size
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline, now
from signoff.core.errors import Outage, Stop, UserError
from signoff.core.meter import Meter
from signoff.core.outcome import Result
from signoff.core.settings import Settings
from signoff.core.text import digest, plural

T = TypeVar("T")

# A batch leaves once no request has joined it for this long.
GATHER_SECONDS = 3.0
FIRST_POLL_SECONDS, SLOWEST_POLL_SECONDS = 2.0, 60.0
# How long to wait for what a cancelled batch had finished.
CANCEL_SECONDS = 60.0
# Batches for one request, if it expires or meets a fault. Neither is billed.
MAX_SENDINGS = 3

_MAX_BYTES = 200_000_000
_LIFE_SECONDS = 25 * 3600
_CALL_SECONDS = 300
_PROGRESS_SECONDS = 600
_PASSING = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")

log = logging.getLogger("signoff.eval")


@dataclass
class _Batch:
    id: str = ""
    # By custom id, which starts with a hash of the request.
    requests: dict[str, Block] = field(default_factory=dict)
    size: int = 0
    # It was found by its size and age, so it may be someone else's.
    guessed: bool = False
    results: Future[dict[str, Block]] = field(default_factory=Future)


class Batches:
    """Safe to share among threads.

    Anthropic keeps results for 29 days, and `journal` lists what was sent until `forget`. So the
    same work, begun again after any interruption, collects its replies and orders only the rest.
    """

    # Seconds for a trial or a regrade, in place of `budget.run_minutes`. A batch may take a day.
    time_limit = 48 * 3600

    def __init__(self, settings: Settings, journal: Path) -> None:
        platform_of(settings).require(Feature.BATCHES, "Leave out --batch.")
        self._api = connect(settings).with_options(timeout=_CALL_SECONDS).messages.batches
        self._settings, self._journal = settings, journal
        self._in_use = FileLock(f"{journal}.lock", blocking=False)
        self._lock, self._stopping = Lock(), Event()
        self._threads: list[Thread] = []
        self._filling: _Batch | None = None
        self._by_id: dict[str, _Batch] = {}
        # From a request's hash to the entries for it that earlier work sent: custom and batch id.
        self._earlier: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._metered: set[str] = set()
        # Replies that earlier work had paid for.
        self.reused = 0

    def __enter__(self) -> Self:
        self._journal.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._in_use.acquire()
        except Timeout:
            cause = "Another process is doing this same work with --batch."
            raise UserError(cause, "Wait for it to end, or stop it.") from None
        self._journal.touch()
        for line in self._journal.read_text().splitlines():
            match line.split():
                case "sent", entry, batch_id:
                    self._earlier[entry.partition("-")[0]].append((entry, batch_id))
                case "metered", entry:
                    self._metered.add(entry)
        return self

    def __exit__(self, *exc_info: object) -> None:
        try:
            self.stop()
            for thread in self._threads:
                thread.join()
        finally:
            self._in_use.release()

    def client(self, meter: Meter, deadline: Deadline) -> Claude:
        return _BatchedClaude(self._settings, meter, deadline, self)

    def stop(self) -> None:
        """Cancel what is under way. Replies that were ready still come back, to be metered."""
        with self._lock:
            self._stopping.set()

    def forget(self) -> None:
        """The work is complete, so doing it again should ask afresh."""
        self._journal.unlink()

    def reply(self, request: Block) -> Block:
        """Wait for the message that answers a request. Raises `Stop`."""
        key = digest(request)
        while earlier := self._claim(key):
            entry, batch = earlier
            if message := self._message(entry, batch.results.result().get(entry, {})):
                return message
        for _ in range(MAX_SENDINGS):
            entry = f"{key}-{token_hex(6)}"
            result = self._join(entry, request).results.result().get(entry, {})
            if message := self._message(entry, result):
                return message
            self._check_wanted()
            error = result.get("error", {}).get("error", {})
            if result.get("type") == "canceled":
                raise Outage("Its batch was cancelled from outside.")
            if error and error["type"] not in _PASSING:
                raise Outage(f"Anthropic refused the request: {error['message']}")
        cause = error.get("message", "it expired")
        raise Outage(f"A request failed in {MAX_SENDINGS} batches: {cause}", down="service")

    def _message(self, entry: str, result: Block) -> Block | None:
        if result.get("type") != "succeeded":
            return None
        message: Block = result["message"]
        with self._lock:
            paid = entry in self._metered
            self.reused += paid
        self._note(f"metered {entry}")
        tier = {"service_tier": PAID_BEFORE if paid else "batch"}
        return message | {"usage": message["usage"] | tier}

    def _claim(self, key: str) -> tuple[str, _Batch] | None:
        """Each entry answers one request, so that trials stay independent."""
        with self._lock:
            self._check_wanted()
            if not self._earlier[key]:
                return None
            entry, batch_id = self._earlier[key].pop(0)
            if batch_id not in self._by_id:
                log.info("Collecting batch %s, which was sent earlier.", batch_id)
                self._by_id[batch_id] = self._start(_Batch(batch_id))
            return entry, self._by_id[batch_id]

    def _join(self, entry: str, request: Block) -> _Batch:
        size = len(json.dumps(request))
        with self._lock:
            self._check_wanted()
            if not self._filling or self._filling.size + size > _MAX_BYTES:
                self._filling = self._start(_Batch())
            self._filling.requests[entry] = request
            self._filling.size += size
            return self._filling

    def _check_wanted(self) -> None:
        if self._stopping.is_set():
            raise Stop(Result.TIMED_OUT, "It was stopped, and its batch was cancelled.")

    def _start(self, batch: _Batch) -> _Batch:
        def see_through() -> None:
            try:
                batch.results.set_result(self._follow(batch) if self._send(batch) else {})
            except Exception as error:
                batch.results.set_exception(error)

        self._threads.append(thread := Thread(target=see_through, daemon=True))
        thread.start()
        return batch

    def _send(self, batch: _Batch) -> bool:
        """False if the work was stopped first."""
        if batch.id:
            return True
        gathered = -1
        while gathered < len(batch.requests):
            gathered = len(batch.requests)
            self._stopping.wait(GATHER_SECONDS)
        with self._lock:
            self._filling = None if self._filling is batch else self._filling
        if self._stopping.is_set():
            return False
        self._create(batch)
        self._note(*(f"sent {entry} {batch.id}" for entry in batch.requests))
        log.info("Batch %s: %s sent.", batch.id, plural(len(batch.requests), "request"))
        return True

    def _create(self, batch: _Batch) -> None:
        """A create whose answer was lost may have worked, so look for it before each repeat."""
        since, tried = now() - timedelta(minutes=1), False
        entries: Any = [{"custom_id": k, "params": v} for k, v in batch.requests.items()]

        def attempt() -> str:
            nonlocal tried
            for found in self._api.list().data if tried else ():
                fits = sum(found.request_counts.model_dump().values()) == len(entries)
                if fits and found.created_at > since and found.id not in self._by_id:
                    batch.guessed = True
                    return found.id
            tried = True
            return self._api.create(requests=entries).id

        batch.id = _call(attempt)
        self._by_id[batch.id] = batch

    def _follow(self, batch: _Batch) -> dict[str, Block]:
        """Its results by custom id. There are none if it is gone, or slow to cancel."""
        started, pause = time.monotonic(), FIRST_POLL_SECONDS
        life, quiet = Deadline(_LIFE_SECONDS), Deadline(_PROGRESS_SECONDS)
        while (results := self._results(batch)) is None:
            if not life.left:
                raise Outage(f"Batch {batch.id} did not end in a day.", down="service")
            if not quiet.left:
                quiet, minutes = Deadline(_PROGRESS_SECONDS), (time.monotonic() - started) / 60
                log.info("Batch %s: still waiting, after %.0f minutes.", batch.id, minutes)
            if self._stopping.wait(pause):
                return self._cancel(batch)
            pause = min(pause * 1.5, SLOWEST_POLL_SECONDS)
        answered = sum(result["type"] == "succeeded" for result in results.values())
        log.info("Batch %s: %d of %d answered.", batch.id, answered, len(results))
        return results

    def _cancel(self, batch: _Batch) -> dict[str, Block]:
        if batch.guessed:
            log.warning("Batch %s is left running, since it may not be ours.", batch.id)
            return {}
        log.info("Batch %s: cancelling. The same command will reuse what it has done.", batch.id)
        # One that has just ended cannot be cancelled.
        with suppress(Stop):
            _call(lambda: self._api.cancel(batch.id))
        waiting = Deadline(CANCEL_SECONDS)
        while (results := self._results(batch)) is None and waiting.left:
            time.sleep(FIRST_POLL_SECONDS)
        return results or {}

    def _results(self, batch: _Batch) -> dict[str, Block] | None:
        """None while it is at work, or Anthropic cannot be reached."""

        def attempt() -> dict[str, Block] | None:
            with suppress(anthropic.NotFoundError):
                state = self._api.retrieve(batch.id)
                if state.processing_status != "ended":
                    return None
                lines = () if state.archived_at else self._api.results(batch.id)
                return {line.custom_id: line.result.to_dict(warnings=False) for line in lines}
            return {}

        try:
            return _call(attempt)
        except Stop as stop:
            if isinstance(stop, Outage) and not stop.down:
                raise
            return None

    def _note(self, *lines: str) -> None:
        with self._lock, self._journal.open("a") as journal:
            journal.writelines(f"{line}\n" for line in lines)


class _BatchedClaude(Claude):
    """Asks as any client does, but each request waits for its batch."""

    def __init__(
        self, settings: Settings, meter: Meter, deadline: Deadline, batches: Batches
    ) -> None:
        super().__init__(settings, _HalfPrice(meter), deadline)
        self._batches = batches

    def _stream(self, size: Size, into: Block) -> None:
        if size.searches is not None:
            # Only a stream can be dropped when it searches more than it may.
            raise OverItsShare("In a batch it cannot be held to fewer searches.")
        into.update(self._batches.reply(self._as_sent(size.request)))

    def _refresh(self, spec: ModelSpec, request: Block, turn: int) -> bool:
        """No cache entry can be held through a wait of unknown length."""
        return False


class _HalfPrice:
    """A meter that reserves what a batch can cost. The reply's `service_tier` prices the rest."""

    def __init__(self, meter: Meter) -> None:
        self._meter, self.recall, self.settle = meter, meter.recall, meter.settle

    def reserve(self, key: str, step: str, model: str, usd: float) -> int:
        return self._meter.reserve(key, step, model, usd * IN_A_BATCH)


def _call(request: Callable[[], T]) -> T:
    return with_retries(request, Deadline(2 * _CALL_SECONDS), patient=False)
