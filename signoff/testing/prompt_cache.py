"""Token counts for a request, under the documented rules of the prompt cache."""

import hashlib
import json
from collections.abc import Iterator

from signoff.testing.messages_rules import blocks
from signoff.testing.replies import Block

MIN_CACHED_TOKENS = 512
LOOK_BACK_BLOCKS = 20
LIFE_SECONDS = 300


def count_tokens(value: object) -> int:
    """Four characters a token, counting values and not the JSON around them."""
    return -(-len(_words(value)) // 4)


def prefixes(request: Block) -> list[tuple[str, int, bool]]:
    """For each block: the hash and tokens of the prompt up to it, and if it is a breakpoint."""
    running = hashlib.sha256(json.dumps([request["model"], request.get("output_config")]).encode())
    found, tokens = [], 0
    for block in _in_prompt_order(request):
        content = {key: value for key, value in block.items() if key != "cache_control"}
        running.update(json.dumps(content, sort_keys=True).encode())
        tokens += count_tokens(content)
        found.append((running.hexdigest(), tokens, bool(block.get("cache_control"))))
    if request.get("cache_control"):
        found[-1] = (*found[-1][:2], True)
    return found


class PromptCache:
    def __init__(self) -> None:
        # When each prefix could first be read, and when it lapses.
        self.entries: dict[str, tuple[float, float]] = {}

    def usage(self, request: Block, now: float = 0, latency: float = 0) -> dict[str, int]:
        """What a request writes can be read once its reply starts, `latency` seconds on."""
        prompt = prefixes(request)
        marks = [
            at for at, (_, n, marked) in enumerate(prompt) if marked and n >= MIN_CACHED_TOKENS
        ]
        in_sight = {at - back for at in marks for back in range(min(at + 1, LOOK_BACK_BLOCKS))}
        hits = [at for at in in_sight if self._holds(prompt[at][0], now)]
        read = max((prompt[at][1] for at in hits), default=0)
        written = prompt[marks[-1]][1] - read if marks else 0
        for at in {*hits, *marks}:
            self._keep(prompt[at][0], now, latency)
        schema = count_tokens(request.get("output_config", {}).get("format", ""))
        return {
            "input_tokens": prompt[-1][1] - read - written + schema,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }

    def add(self, request: Block, now: float) -> None:
        """Cache all of a prompt, as the service does after each search within a reply."""
        self._keep(prefixes(request)[-1][0], now, 0)

    def _holds(self, key: str, now: float) -> bool:
        since, until = self.entries.get(key, (0, 0))
        return since <= now < until

    def _keep(self, key: str, now: float, latency: float) -> None:
        since, until = self.entries.get(key, (0, 0))
        self.entries[key] = (since if now < until else now + latency, now + LIFE_SECONDS)


def _in_prompt_order(request: Block) -> Iterator[Block]:
    yield from request.get("tools", [])
    if request.get("system"):
        yield from blocks({"content": request["system"]})
    for message in request["messages"]:
        yield from blocks(message)


def _words(value: object) -> str:
    if isinstance(value, dict):
        if value.get("type") in ("text", "thinking"):
            return str(value[value["type"]])
        return " ".join(f"{key} {_words(inner)}" for key, inner in value.items())
    return " ".join(map(_words, value)) if isinstance(value, list) else str(value)
