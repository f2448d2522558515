"""A model's finished reply."""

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

    def blocks(self, kind: str) -> list[Block]:
        return [block for block in self.content if block["type"] == kind]
