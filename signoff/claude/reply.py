"""A model's finished reply."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

Block = dict[str, Any]


@dataclass(frozen=True)
class Reply:
    """Kept as plain JSON, so that it is stored and sent back exactly as it came."""

    message: dict[str, Any]

    @property
    def content(self) -> list[Block]:
        return list(self.message["content"])

    @property
    def stop_reason(self) -> str:
        return str(self.message["stop_reason"])

    @property
    def finished(self) -> bool:
        """The model ended by its own choice: it was not cut off, paused or refused."""
        return self.stop_reason in ("end_turn", "stop_sequence")

    @property
    def text(self) -> str:
        return "".join(block["text"] for block in self.blocks("text"))

    @property
    def tools(self) -> list[Block] | None:
        """What the model was offered, if the budget made that less than was asked."""
        return self.message.get("tools")

    def blocks(self, kind: str) -> list[Block]:
        return [block for block in self.content if block["type"] == kind]


def blocks_of(turn: Block) -> list[Block]:
    said = turn["content"]
    return [{"type": "text", "text": said}] if isinstance(said, str) else list(said)


def search_results(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if block["type"] == "web_search_tool_result"]


def search_failed(result: Block) -> bool:
    """The API reports that inside a good reply, with an error in place of the list of hits."""
    return not isinstance(result["content"], list)


def awaits_search(turns: Sequence[Block]) -> bool:
    """A search that was paused, or asked for beside one of our tools, runs in the next request."""
    blocks = [block for turn in turns for block in blocks_of(turn)]
    begun = {block["id"] for block in blocks if block["type"] == "server_tool_use"}
    return bool(begun - {block.get("tool_use_id") for block in blocks})
