"""Asking a model: streamed, retried, metered, and never paid for twice."""

import json
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import httpx2

from signoff.claude import prices
from signoff.claude.cache import PromptSizes, Warmer, with_breakpoints
from signoff.claude.platforms import platform_of
from signoff.claude.reply import Block, Reply, awaits_search, search_results
from signoff.claude.retries import FAULTS, BrokenStream, explain, may_pass, with_retries
from signoff.claude.sign_in import connect
from signoff.claude.sizes import Size, sizes
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.errors import Outage, Stop
from signoff.core.meter import Meter
from signoff.core.outcome import Result
from signoff.core.secrets import describe, redacted_json
from signoff.core.settings import Settings
from signoff.core.text import clean, digest, estimate_tokens

# The API sends pings while it works, so a stream this quiet has hung.
SILENCE_SECONDS = 120
# Thinking may show as nothing but pings, though not for this long.
ONLY_PINGS_SECONDS = 600
_REFRESH_TIMEOUT = 20

log = logging.getLogger(__name__)


class OverItsShare(Exception):
    """A call that was made smaller to fit the budget needed more."""


class Claude:
    def __init__(
        self, settings: Settings, meter: Meter, deadline: Deadline, *, patient: bool = False
    ) -> None:
        """A `patient` client waits an outage out. One that a person is waiting for does not."""
        self.sdk = connect(settings)
        self.platform = platform_of(settings)
        self.meter = meter
        self.deadline = deadline
        self.patient = patient
        self._prompt_sizes = PromptSizes()
        self._warmer = Warmer()

    def ask(
        self,
        spec: ModelSpec,
        step: str,
        *,
        schema: dict[str, Any] | None = None,
        again: int = 0,
        patient: bool = True,
        keep_warm: bool = False,
        **request: Any,
    ) -> Reply:
        """Send a Messages request and return its reply, whatever the stop reason.

        An equal request gets the reply that was saved; `again` counts deliberate repeats.
        `schema` asks for JSON of that shape. A caller that has a fallback is not `patient`, and
        gets its `Outage` after a few quick tries. `keep_warm` holds this prompt in the cache, in
        place of any other, until `let_cool`.
        """
        spec = spec.model_copy(update={"model": self.platform.model_id(spec.model)})
        output: dict[str, Any] = {"effort": spec.effort} if spec.effort else {}
        if schema:
            output["format"] = {"type": "json_schema", "schema": schema}
        request |= {"model": spec.model, "max_tokens": spec.max_tokens}
        request = sendable(request) | ({"output_config": output} if output else {})
        # A first ask is shared across steps, so an unchanged draft cannot re-roll its verdict.
        # The key is taken before the call is made smaller, since that depends on what is spent.
        key = digest([request, [step, again] if again else 0])
        if saved := self.meter.recall(key):
            self._prompt_sizes.note_saved(request, saved.get("usage") or {})
            return Reply(saved)

        def attempt() -> Reply:
            if keep_warm:
                self.let_cool()
            ticket, size, short = self._reserve(spec, step, key, request)
            if keep_warm and not awaits_search(request["messages"]):
                self._warmer.start(partial(self._refresh, spec, size.request))
            try:
                with self._metered(spec, ticket, request) as message:
                    self._stream(size, into=message)
                    _finish(message, request, size.request)
            except OverItsShare as over:
                raise Stop(Result.BUDGET_REACHED, f"{short} {over}") from None
            return Reply(message)

        return with_retries(attempt, self.deadline, patient=patient and self.patient)

    def let_cool(self) -> None:
        self._warmer.stop()

    def _reserve(
        self, spec: ModelSpec, step: str, key: str, request: Block
    ) -> tuple[int, Size, str]:
        """A ticket for the largest size that fits, and why the full size did not."""
        refusals: list[Stop] = []
        for size in sizes(spec, request, *self._prompt_sizes.tokens(request)):
            try:
                ticket = self.meter.reserve(key, step, spec.model, size.usd)
            except Stop as stop:
                if stop.result is not Result.BUDGET_REACHED:
                    raise
                refusals.append(stop)
                continue
            if refusals:
                log.info("%s It is made smaller to fit.", refusals[0])
            return ticket, size, str(refusals[0]) if refusals else ""
        raise refusals[-1]

    @contextmanager
    def _metered(self, spec: ModelSpec, ticket: int, request: Block) -> Iterator[Block]:
        """Gives a message to fill, and settles the ticket for as much as was put in it."""
        started = time.monotonic()
        message: Block = {}
        error = None
        try:
            yield message
        except BaseException as fault:
            error = explain(fault) if isinstance(fault, Exception) else "Interrupted."
            raise
        finally:
            # A reply that broke off is billed for what was produced, so it counts too.
            usage = _usage(message, request)
            if region := self.platform.region:
                usage["inference_geo"] = region
            self.meter.settle(
                ticket,
                replace(
                    prices.charge(spec, usage),
                    model=message.get("model") or spec.model,
                    seconds=time.monotonic() - started,
                    reply=None if error else message,
                    error=error,
                ),
            )

    def _stream(self, size: Size, into: Block) -> None:
        """Fill `into` with as much of the message as arrives."""
        timeout = min(SILENCE_SECONDS, self.deadline.left + 0.1)
        sent = self._as_sent(size.request)
        snapshot, started = None, time.monotonic()
        last_event, searches = started, int(awaits_search(sent["messages"]))

        def check_time() -> None:
            self.deadline.check()
            if time.monotonic() - last_event > ONLY_PINGS_SECONDS:
                raise BrokenStream("the stream brought nothing but pings")

        with ExitStack() as stack:
            try:
                stream = stack.enter_context(self.sdk.messages.stream(**sent, timeout=timeout))
            except FAULTS:
                raise
            except Exception as fault:  # A cloud's library signs in now, with errors of its own.
                raise Outage(f"{self.platform.name} was not asked: {describe(fault)}") from None
            stream.response.stream = _Watched(stream.response.stream, check_time)
            try:
                for event in stream:
                    last_event = time.monotonic()
                    if snapshot or event.type == "message_start":
                        snapshot = stream.current_message_snapshot
                    if event.type == "message_start" and event.message.usage:
                        usage = event.message.usage.to_dict()
                        self._prompt_sizes.note(size.request, usage, started)
                    elif event.type == "content_block_start" and size.searches is not None:
                        searches += event.content_block.type == "server_tool_use"
                        if searches > size.searches:
                            raise OverItsShare("A smaller one was dropped when it searched more.")
            except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as fault:
                raise BrokenStream(f"the stream was malformed: {fault}") from None
            except FAULTS as fault:
                if snapshot and snapshot.content and may_pass(fault):
                    raise BrokenStream(explain(fault)) from None
                raise
            finally:
                if snapshot:
                    into.update(snapshot.to_dict(warnings=False))
        if not into.get("stop_reason"):
            raise BrokenStream("the stream ended before the reply did")

    def _as_sent(self, request: Block) -> Block:
        return self.platform.adapted(with_breakpoints(request))

    def _refresh(self, spec: ModelSpec, request: Block, turn: int) -> bool:
        """Read a prompt from the cache and ask for no reply. False if that no longer pays."""
        fresh, cached = self._prompt_sizes.tokens(request)
        if not (self.deadline.left and prices.pays_to_refresh(spec, cached, turn)):
            return False
        usd = prices.ceiling(spec.model_copy(update={"max_tokens": 0}), fresh, cached=cached)
        sent: Block = {**self._as_sent(request), "max_tokens": 0, "timeout": _REFRESH_TIMEOUT}
        try:
            ticket = self.meter.reserve(digest(["keep-warm", turn]), "keep-warm", spec.model, usd)
            with self._metered(spec, ticket, request) as message:
                # The wait for room in the budget may have outlasted the entry.
                if self._prompt_sizes.tokens(request)[1]:
                    started = time.monotonic()
                    message.update(self.sdk.messages.create(**sent).to_dict(warnings=False))
                    self._prompt_sizes.note(request, message["usage"], started)
        except Exception as fault:  # It only saves money, so nothing that goes wrong ends a run.
            log.info("The prompt cache was not refreshed: %s", explain(fault))
            return False
        return True


@dataclass
class _Watched(httpx2.SyncByteStream):
    """A response's body with a check at each chunk, since the SDK keeps pings to itself."""

    body: Any
    check: Callable[[], None]

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.body:
            self.check()
            yield chunk

    def close(self) -> None:
        self.body.close()


def sendable(request: Block) -> Any:
    """With secrets redacted, and without what no encoder takes."""
    return json.loads(clean(redacted_json(request, ensure_ascii=False)))


def _finish(message: Block, asked: Block, sent: Block) -> None:
    """Make a whole reply fit to be saved as the answer to what was `asked`."""
    if message["stop_reason"] == "max_tokens" and sent["max_tokens"] < asked["max_tokens"]:
        raise OverItsShare(f"A smaller one was cut off at {sent['max_tokens']:,} tokens.")
    if sent.get("tools") != asked.get("tools"):
        message["tools"] = sent["tools"]
    # Thinking is signed for the very tools and words that it came with, secrets included.
    if "tools" in message or redacted_json(message["content"]) != json.dumps(message["content"]):
        message["content"] = [b for b in message["content"] if "thinking" not in b["type"]]


def _usage(message: Block, request: Block) -> dict[str, Any]:
    """The figures that the API sent, and estimates for the rest: nothing is free by accident."""
    if not message:
        return {}
    usage = dict(message.get("usage") or {})
    if not any(count for name, count in usage.items() if name.endswith("input_tokens")):
        usage["input_tokens"] = estimate_tokens(json.dumps(request, ensure_ascii=False))
    content, broke_off = message.get("content") or [], not message.get("stop_reason")
    # The final counts come last, so a stream that broke off has only those of its start.
    if content and (broke_off or not usage.get("output_tokens")):
        results = search_results(content)
        written = [block for block in content if block not in results]
        usage["output_tokens"] = estimate_tokens(json.dumps(written))
        usage["server_tool_use"] = {"web_search_requests": len(results)}
        if broke_off:
            usage = prices.after_searches(usage, [estimate_tokens(json.dumps(r)) for r in results])
    return usage
