"""Asking a model: streamed, retried, metered, and never paid for twice."""

import json
import time
from dataclasses import replace
from functools import cache
from typing import Any

import anthropic

from signoff.claude import prices
from signoff.claude.reply import Block, Reply
from signoff.claude.retries import BrokenStream, explain, with_retries
from signoff.claude.spec import ModelSpec
from signoff.core.clock import Deadline
from signoff.core.meter import Meter
from signoff.core.secrets import redact
from signoff.core.settings import Settings
from signoff.core.text import clean, digest, estimate_tokens

# The API sends pings while it works, so a stream this quiet has hung.
SILENCE_SECONDS = 120


def connect(settings: Settings) -> anthropic.Anthropic:
    return _sdk(settings.require("ANTHROPIC_API_KEY"), settings.anthropic_base_url)


@cache
def _sdk(api_key: str, base_url: str | None) -> anthropic.Anthropic:
    return anthropic.Anthropic(api_key=api_key, base_url=base_url, max_retries=0)


class Claude:
    def __init__(self, settings: Settings, meter: Meter, deadline: Deadline) -> None:
        self.sdk = connect(settings)
        self.meter = meter
        self.deadline = deadline

    def ask(
        self,
        spec: ModelSpec,
        step: str,
        *,
        schema: dict[str, Any] | None = None,
        again: int = 0,
        **request: Any,
    ) -> Reply:
        """Send a Messages request and return its reply, whatever the stop reason.

        An equal request gets the reply that was saved; `again` counts deliberate repeats.
        `schema` asks for JSON of that shape.
        """
        output: dict[str, Any] = {"effort": spec.effort} if spec.effort else {}
        if schema:
            output["format"] = {"type": "json_schema", "schema": schema}
        request |= {"model": spec.model, "max_tokens": spec.max_tokens}
        body = clean(redact(json.dumps(request, ensure_ascii=False)))
        request = json.loads(body) | ({"output_config": output} if output else {})
        # A first ask is shared across steps, so an unchanged draft cannot re-roll its verdict.
        key = digest([request, [step, again] if again else 0])
        if saved := self.meter.recall(key):
            return Reply(saved)
        searches = sum(tool.get("max_uses", 0) for tool in request.get("tools", ()))
        most = prices.ceiling(spec, estimate_tokens(body), searches)

        def attempt() -> Reply:
            ticket = self.meter.reserve(key, step, spec.model, most)
            return self._metered(spec, ticket, request, estimate_tokens(body))

        return with_retries(attempt, self.deadline)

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
        snapshot = None
        with self.sdk.messages.stream(**request, timeout=timeout) as stream:
            try:
                for _ in stream:
                    snapshot = stream.current_message_snapshot
                    self.deadline.check()
            except (ValueError, IndexError, RuntimeError) as fault:
                raise BrokenStream(f"the stream was malformed: {fault}") from None
            finally:
                if snapshot:
                    into.update(snapshot.to_dict(exclude_none=True, warnings=False))
        if not into.get("stop_reason"):
            raise BrokenStream("the stream ended before the reply did")


def _usage(message: Block, input_tokens: int) -> dict[str, Any]:
    """The figures that the API sent, and estimates for the rest: nothing is free by accident."""
    if not message:
        return {}
    usage = dict(message.get("usage") or {})
    if not any(count for name, count in usage.items() if name.endswith("input_tokens")):
        usage["input_tokens"] = input_tokens
    if not message.get("stop_reason") or "output_tokens" not in usage:
        usage["output_tokens"] = estimate_tokens(json.dumps(message.get("content")))
    return usage
