"""The three ways in which work stops on purpose."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from signoff.core.outcome import Result
from signoff.core.secrets import redact

Down = Literal["sources", "service"]


class UserError(Exception):
    """A mistake in the user's files or arguments: where, what, and what to do next."""

    def __init__(
        self, cause: str, fix: str = "", *, file: Path | str | None = None, line: int | None = None
    ) -> None:
        place = ":".join(str(part) for part in (file, line) if part)
        super().__init__(redact(f"{place}{': ' if place else ''}{cause}\n{fix}".strip()))


class Stop(Exception):
    """The loop cannot go on. The run escalates with its best draft so far."""

    def __init__(self, result: Result, reason: str) -> None:
        super().__init__(redact(reason))
        self.result = result
        # Work that was paid for and never graded. It is kept, and a Retry starts from it.
        self.unfinished_draft: str | None = None


class Outage(Stop):
    """A service failed us, which says nothing about the quality of the work.

    `down` is given if time alone may mend it, as it will not a refused key or a spend limit.
    Upkeep then tries the run again later.
    """

    def __init__(self, reason: str, *, down: Down | None = None) -> None:
        super().__init__(Result.FAILED, reason)
        self.down = down


class Waiting(Exception):
    """The run needs an answer from outside, and gives up its process until it is resumed."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The next step for someone who typed a name that does not exist."""
    known = sorted(choices)
    if close := get_close_matches(word, known, n=1):
        return f'Did you mean "{close[0]}"?'
    return f"Choose from: {', '.join(known)}." if known else ""


def public_reason(problem: str) -> str:
    """What readers, and a writer who might repeat it, may know of why a source failed.

    Anything more could be an internal error's text, with its hosts, paths and SQL.
    """
    return status[0] if (status := re.match(r"HTTP \d{3}\b", problem)) else ""
