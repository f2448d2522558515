"""Token counts for a request, under the documented rules of the prompt cache."""

import hashlib
import json
from collections.abc import Iterator

from signoff.testing.messages_rules import blocks
from signoff.testing.replies import Block

MIN_CACHED_TOKENS = 512
LOOK_BACK_BLOCKS = 20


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
        self.entries: set[str] = set()

    def usage(self, request: Block) -> dict[str, int]:
        prompt = prefixes(request)
        read = written = 0
        marks = [
            at for at, (_, n, marked) in enumerate(prompt) if marked and n >= MIN_CACHED_TOKENS
        ]
        for at in marks:
            within_sight = prompt[max(0, at - LOOK_BACK_BLOCKS) : at + 1]
            read = max([read, *(n for key, n, _ in within_sight if key in self.entries)])
        for at in marks:
            self.entries.add(prompt[at][0])
            written = max(0, prompt[at][1] - read)
        schema = count_tokens(request.get("output_config", {}).get("format", ""))
        return {
            "input_tokens": prompt[-1][1] - read - written + schema,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }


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
