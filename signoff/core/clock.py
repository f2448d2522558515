"""The time, and how much of it is left."""

import time
from datetime import UTC, datetime

from signoff.core.errors import Stop
from signoff.core.outcome import Result


def now() -> datetime:
    return datetime.now(UTC)


class Deadline:
    """A time limit that starts when it is made."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        # The seconds that went on a service's outages.
        self.lost = 0.0
        self._lost_until = seconds

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def lose(self, had_left: float) -> None:
        """Count the time since it `had_left` as lost: once, however many threads waited."""
        self.lost += min(had_left, self._lost_until) - (left := self.left)
        self._lost_until = left

    def end(self) -> None:
        """Make the next check stop the work."""
        self._end = 0

    def check(self) -> None:
        if not self.left:
            raise Stop(
                Result.TIMED_OUT, f"The time limit of {self.seconds / 60:g} minutes was reached."
            )
