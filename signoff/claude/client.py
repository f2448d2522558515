"""Asking a model: streamed, retried, metered, and never paid for twice."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import httpx2

from signoff.claude import prices
from signoff.claude.platforms import platform_of
from signoff.claude.reply import Block, Reply
from signoff.claude.retries import BrokenStream, explain, with_retries
from signoff.claude.sign_in import connect
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Meter
from signoff.core.secrets import redacted_json
from signoff.core.settings import Settings
from signoff.core.text import clean, digest, estimate_tokens

# The API sends pings while it works, so a stream this quiet has hung.
SILENCE_SECONDS = 120
# Thinking may show as nothing but pings, though not for this long.
ONLY_PINGS_SECONDS = 600
# `estimate_tokens` suits prose. Figures, tables and newer tokenizers take up to twice as many.
_DENSEST = 2


class Claude:
    def __init__(self, settings: Settings, meter: Meter, deadline: Deadline) -> None:
        self.sdk = connect(settings)
        self.platform = platform_of(settings)
        self.meter = meter
        self.deadline = deadline

    def ask(
        self,
        spec: ModelSpec,
        step: str,
        *,
        schema: dict[str, Any] | None = None,
        again: int = 0,
        patient: bool = True,
        **request: Any,
    ) -> Reply:
        """Send a Messages request and return its reply, whatever the stop reason.

        An equal request gets the reply that was saved; `again` counts deliberate repeats.
        `schema` asks for JSON of that shape. A caller that has a fallback is not `patient`, and
        gets its `Outage` after a few quick tries.
        """
        output: dict[str, Any] = {"effort": spec.effort} if spec.effort else {}
        if schema:
            output["format"] = {"type": "json_schema", "schema": schema}
        request |= {"model": spec.model, "max_tokens": spec.max_tokens}
        body = clean(redacted_json(request, ensure_ascii=False))
        request = json.loads(body) | ({"output_config": output} if output else {})
        # A first ask is shared across steps, so an unchanged draft cannot re-roll its verdict.
        key = digest([request, [step, again] if again else 0])
        if saved := self.meter.recall(key):
            return Reply(saved)
        searches = sum(tool.get("max_uses", 0) for tool in request.get("tools", ()))
        input_tokens = estimate_tokens(body)
        most = prices.ceiling(spec, _DENSEST * input_tokens, searches)

        def attempt() -> Reply:
            ticket = self.meter.reserve(key, step, spec.model, most)
            return self._metered(spec, ticket, request, input_tokens)

        return with_retries(attempt, self.deadline, patient=patient)

    def _metered(self, spec: ModelSpec, ticket: int, request: Block, input_tokens: int) -> Reply:
        started = time.monotonic()
        message: Block = {}
        error = None
        try:
            self._stream(request, into=message)
        except BaseException as fault:
            error = explain(fault) if isinstance(fault, Exception) else "Interrupted."
            raise
        finally:
            # A reply that broke off is billed for what was produced, so it counts too.
            charge = prices.charge(spec, _usage(message, input_tokens))
            self.meter.settle(
                ticket,
                replace(
                    charge,
                    model=message.get("model") or spec.model,
                    seconds=time.monotonic() - started,
                    reply=None if error else message,
                    error=error,
                ),
            )
        return Reply(message)

    def _stream(self, request: Block, into: Block) -> None:
        """Fill `into` with as much of the message as arrives."""
        timeout = min(SILENCE_SECONDS, self.deadline.left + 0.1)
        snapshot, last_event = None, time.monotonic()

        def check_time() -> None:
            self.deadline.check()
            if time.monotonic() - last_event > ONLY_PINGS_SECONDS:
                raise BrokenStream("the stream brought nothing but pings")

        with self.sdk.messages.stream(**request, timeout=timeout) as stream:
            stream.response.stream = _Watched(stream.response.stream, check_time)
            try:
                for event in stream:
                    last_event = time.monotonic()
                    if snapshot or event.type == "message_start":
                        snapshot = stream.current_message_snapshot
            except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as fault:
                raise BrokenStream(f"the stream was malformed: {fault}") from None
            finally:
                if snapshot:
                    into.update(snapshot.to_dict(warnings=False))
        if not into.get("stop_reason"):
            raise BrokenStream("the stream ended before the reply did")
        if redacted_json(into["content"]) != json.dumps(into["content"]):
            # Once a secret is struck from it, the reply no longer fits its thinking's signature.
            into["content"] = [b for b in into["content"] if "thinking" not in b["type"]]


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


def _usage(message: Block, input_tokens: int) -> dict[str, Any]:
    """The figures that the API sent, and estimates for the rest: nothing is free by accident."""
    if not message:
        return {}
    usage = dict(message.get("usage") or {})
    if not any(count for name, count in usage.items() if name.endswith("input_tokens")):
        usage["input_tokens"] = input_tokens
    # The final counts come last, so a stream that broke off has none.
    if not message.get("stop_reason") or not usage.get("output_tokens"):
        content = message.get("content") or []
        results = [block for block in content if block["type"] == "web_search_tool_result"]
        written = [block for block in content if block not in results]
        usage["output_tokens"] = estimate_tokens(json.dumps(written))
        usage["server_tool_use"] = {"web_search_requests": len(results)}
    return usage
