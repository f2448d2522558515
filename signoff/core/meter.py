"""The terms between the model client and whoever pays for its calls."""

from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Charge:
    """What one request came to."""

    model: str
    cost_usd: float = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    searches: int = 0
    seconds: float = 0
    reply: dict[str, Any] | None = None
    error: str | None = None


class Meter(Protocol):
    def recall(self, key: str) -> dict[str, Any] | None:
        """The reply to this request, if it has been paid for already."""

    def reserve(self, key: str, step: str, model: str, usd: float) -> int:
        """Set money aside and return a ticket, or raise `Stop` if a cap leaves no room."""

    def settle(self, ticket: int, charge: Charge) -> None:
        """Replace the reservation with what the request really cost."""


class Tally:
    """A meter for commands that have no ledger: it only adds up."""

    def __init__(self) -> None:
        self.charges: list[Charge] = []

    @property
    def cost_usd(self) -> float:
        return sum(charge.cost_usd for charge in self.charges)

    def recall(self, key: str) -> dict[str, Any] | None:
        return None

    def reserve(self, key: str, step: str, model: str, usd: float) -> int:
        return 0

    def settle(self, ticket: int, charge: Charge) -> None:
        self.charges.append(charge)
