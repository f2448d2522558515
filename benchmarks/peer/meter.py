"""A Messages stand-in that bills and times each call. It shares no prices with Signoff's own."""

import time
from dataclasses import dataclass
from threading import Lock

from signoff.testing.messages import MessagesApi, Script
from signoff.testing.prompt_cache import count_tokens
from signoff.testing.replies import Block, Says

WRITER, GRADER = "claude-sonnet-5-6", "claude-haiku-5-5"
SECONDS_A_CALL = 1
TOKENS_A_SECOND = 60

_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
# List prices in dollars per million tokens: the three kinds of input, then output.
_PRICES = {WRITER: (2, 2.5, 0.10, 10), GRADER: (0.10, 0.125, 0.01, 0.50)}
_LONG_PROMPT, _LONG_PROMPT_FACTOR = 100_000, 5
_USD_A_SEARCH = 0.01


@dataclass(frozen=True)
class Call:
    model: str
    usage: Block
    start: float

    @property
    def input_tokens(self) -> int:
        return sum(self.usage[kind] for kind in _INPUTS)

    @property
    def output_tokens(self) -> int:
        return self.usage["output_tokens"]

    @property
    def end(self) -> float:
        return self.start + SECONDS_A_CALL + self.output_tokens / TOKENS_A_SECOND

    @property
    def cost(self) -> float:
        counts = [*(self.usage[kind] for kind in _INPUTS), self.output_tokens]
        usd = sum(n * price for n, price in zip(counts, _PRICES[self.model], strict=True)) / 1e6
        if self.model == GRADER and self.input_tokens > _LONG_PROMPT:
            usd *= _LONG_PROMPT_FACTOR
        return usd + self.usage["server_tool_use"]["web_search_requests"] * _USD_A_SEARCH


class Clock:
    """Modelled time, which stands still while the client may yet start another call.

    Replies are held until nothing has happened for `settle` real seconds. Then the one that would
    end first is let go. So calls overlap only if they were really open together, and a slow
    machine can make a run look slower, but never faster.
    """

    def __init__(self, settle: float) -> None:
        self.now = 0.0
        self._settle = settle
        self._ends: list[float] = []
        self._stirred = 0.0
        self._lock = Lock()

    def wait_until(self, end: float) -> None:
        with self._lock:
            self._ends.append(end)
            self._stirred = time.monotonic()
        while not self._advance_to(end):
            time.sleep(self._settle / 5)

    def _advance_to(self, end: float) -> bool:
        with self._lock:
            if end > min(self._ends) or time.monotonic() - self._stirred < self._settle:
                return False
            self._ends.remove(end)
            if end > self.now:
                self.now, self._stirred = end, time.monotonic()
            return True


class Meter(MessagesApi):
    def __init__(self, settle: float) -> None:
        super().__init__()
        self.clock = Clock(settle)
        self.calls: list[Call] = []
        self._billing = Lock()

    def script_for(self, request: Block) -> Script:
        """By model, since the peer's grader has tools too."""
        if request["model"] == WRITER:
            return self.writer
        return self.judge if (script := super().script_for(request)) is self.writer else script

    def input_usage(self, request: Block) -> dict[str, int]:
        return self.cache.usage(request, self.clock.now, SECONDS_A_CALL)

    def after_searches(self, request: Block, says: Says, usage: Block) -> Block:
        """This meter bills what a search finds once, in `usage`."""
        return usage

    def usage(self, request: Block, says: Says) -> Block:
        with self._billing:
            start, usage = self.clock.now, super().usage(request, says)
            # The model reads what its searches find within the same call.
            found = [block for block in says.content if block["type"] == "web_search_tool_result"]
            usage["input_tokens"] += count_tokens(found)
            self.calls.append(call := Call(request["model"], usage, start))
        self.clock.wait_until(call.end)
        return usage


@dataclass(frozen=True)
class Bill:
    calls: list[Call]
    # Processor time, the stand-ins' included. It is no part of the modelled time.
    cpu_seconds: float

    @property
    def cost(self) -> float:
        return sum(call.cost for call in self.calls)

    @property
    def seconds(self) -> float:
        return max((call.end for call in self.calls), default=0)

    def tokens(self, model: str) -> tuple[int, int]:
        own = [call for call in self.calls if call.model == model]
        return sum(call.input_tokens for call in own), sum(call.output_tokens for call in own)
