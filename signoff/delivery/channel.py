"""What every channel has in common."""

from abc import abstractmethod
from typing import Any, Self

from signoff.core.settings import Settings
from signoff.core.spec import Spec
from signoff.delivery.message import Message

# What one request sends, as JSON that only its kind of channel reads.
Part = dict[str, Any]

REPEAT_NOTICE = "(Possible repeat: the first try was not confirmed.)\n"
SEND_SECONDS = 10.0


class NotSent(Exception):
    """The channel did not take the part, and would not if asked again at once."""


class Unreachable(NotSent):
    """The part never left. Another try may work."""


class Unconfirmed(Unreachable):
    """The part left and no answer came back, so it may have arrived."""


class Flooded(Unreachable):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"too many messages; asked to wait {seconds:g} s")
        self.seconds = seconds


class Moved(NotSent):
    def __init__(self, name: str) -> None:
        super().__init__(f"moved to {name}")
        self.name = name


class Channel(Spec):
    @property
    @abstractmethod
    def name(self) -> str:
        """`KIND:PLACE`. It tells this from other channels, and holds no secret."""

    @abstractmethod
    def check(self, settings: Settings) -> None:
        """Raise `UserError` if a setting that it needs is missing."""

    @abstractmethod
    def split(self, message: Message) -> list[Part]:
        """Parts that stay within the channel's limits even with `REPEAT_NOTICE`."""

    @abstractmethod
    def send(self, part: Part, settings: Settings, repeat: bool = False) -> str:
        """Send one part once, and return the channel's receipt or raise `NotSent`."""

    def takes_files(self) -> bool:
        """False if `split` leaves a message's attachments out."""
        return True

    def moved_to(self, name: str) -> Self:
        """This channel at the place that `Moved` named."""
        return self
