"""The prompt cache, as we can tell it from here: where to mark a prompt, and what is still held."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event, Thread
from typing import Any

from signoff.claude.reply import Block, blocks_of
from signoff.core.text import digest, estimate_tokens

# An entry lasts five minutes from the start of the last request that used it. These leave a margin.
TRUSTED_SECONDS, REFRESH_SECONDS = 285, 260
MOST_REFRESHES = 6
# A breakpoint finds an entry only among this many blocks, its own included.
_LOOK_BACK = 20
# `estimate_tokens` suits prose. Figures, tables and newer tokenizers take up to twice as many.
_DENSEST = 2


def with_breakpoints(request: Block) -> Block:
    """Where a long reply would hide what is cached already from the last breakpoint, mark that.

    The last request is cached, and the service caches its reply as far as its last search result.
    """
    turns = request["messages"]
    replies = [at for at, turn in enumerate(turns) if turn["role"] == "assistant"]
    if not (request.get("cache_control") and replies):
        return request
    turns = [turn | {"content": blocks_of(turn)} for turn in turns]
    places = [(turn["content"], at) for turn in turns for at in range(len(turn["content"]))]
    sent = sum(len(turn["content"]) for turn in turns[: replies[-1]]) - 1
    kinds = (blocks[at]["type"] for blocks, at in places)
    results = [n for n, kind in enumerate(kinds) if n > sent and kind == "web_search_tool_result"]
    marked = len(places) - 1
    for n in (*results[-1:], sent):
        blocks, at = places[n]
        if marked - n >= _LOOK_BACK and "thinking" not in blocks[at]["type"]:
            blocks[at], marked = blocks[at] | {"cache_control": request["cache_control"]}, n
    return request | {"messages": turns}


@dataclass(frozen=True)
class _Counted:
    tokens: int
    cached: int = 0
    since: float = -math.inf


class PromptSizes:
    """The service's own counts of the prompts sent so far. Any that carry on from one use them."""

    def __init__(self) -> None:
        self._counted: dict[str, _Counted] = {}

    def tokens(self, request: Block) -> tuple[int, int]:
        """The most input that is paid for in full, and what will be read from the cache."""
        prefixes = _prefixes(request)
        for name, most in reversed(prefixes):
            if known := self._counted.get(name):
                cached = known.cached if time.monotonic() - known.since < TRUSTED_SECONDS else 0
                return known.tokens - cached + prefixes[-1][1] - most, cached
        return prefixes[-1][1], 0

    def note(self, request: Block, usage: dict[str, Any], started: float) -> None:
        """`usage` is from the start of a reply, before any search has added to it."""
        cached = sum(usage.get(f"cache_{use}_input_tokens") or 0 for use in ("read", "creation"))
        if tokens := cached + (usage.get("input_tokens") or 0):
            self._counted[_prefixes(request)[-1][0]] = _Counted(tokens, cached, started)

    def note_saved(self, request: Block, usage: dict[str, Any]) -> None:
        """A saved reply gives its prompt's size, but not whether that is still cached."""
        name, most = _prefixes(request)[-1]
        if tokens := sum(n or 0 for kind, n in usage.items() if kind.endswith("input_tokens")):
            self._counted.setdefault(name, _Counted(min(tokens, most)))


def _prefixes(request: Block) -> list[tuple[str, int]]:
    """A name for the prompt up to each of its turns, and the most tokens that it could hold."""
    head = [request.get(key) for key in ("model", "output_config", "tools", "system")]
    found, name, most = [], "", 0
    for part in (head, *request["messages"]):
        text = json.dumps(part, ensure_ascii=False, sort_keys=True)
        name, most = digest([name, text]), most + _DENSEST * estimate_tokens(text)
        found.append((name, most))
    return found


class Warmer:
    """Uses one prompt again before each time that it would lapse."""

    def __init__(self) -> None:
        self._stopped = Event()
        self._thread: Thread | None = None

    def start(self, refresh: Callable[[int], bool]) -> None:
        """`refresh` is given the number of its turn, and says whether to go on."""

        def work() -> None:
            for turn in range(1, MOST_REFRESHES + 1):
                if self._stopped.wait(REFRESH_SECONDS) or not refresh(turn):
                    return

        self.stop()
        self._stopped.clear()
        self._thread = Thread(target=work, name="keep-warm", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """A refresh that is under way is waited for, so that its cost is booked."""
        self._stopped.set()
        if self._thread:
            self._thread.join()
