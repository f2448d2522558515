"""What every channel has in common."""

from abc import abstractmethod
from typing import Any

from signoff.core.settings import Settings
from signoff.core.spec import Spec
from signoff.delivery.message import Message

Part = dict[str, Any]


class NotSent(Exception):
    """The channel did not take the part."""


class Channel(Spec):
    @property
    @abstractmethod
    def name(self) -> str:
        """Tells it from other channels, and holds no secret."""

    @abstractmethod
    def check(self, settings: Settings) -> None:
        """Raise `UserError` if a setting that it needs is missing."""

    @abstractmethod
    def split(self, message: Message) -> list[Part]: ...

    @abstractmethod
    def send(self, part: Part, settings: Settings) -> str:
        """Send one part, and return the channel's receipt."""
