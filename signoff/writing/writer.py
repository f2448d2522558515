"""What a writer is handed, and what it must do."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from signoff.core.loop import Attempt
from signoff.core.period import Period, today_in_words
from signoff.ledger.account import Account
from signoff.ledger.record import RunRecord
from signoff.sources.library import Library
from signoff.writing.guardrails import Guard
from signoff.writing.spec import Worker
from signoff.writing.toolbox import Toolbox

if TYPE_CHECKING:
    from signoff.claude.client import Claude


@dataclass(frozen=True)
class Assignment:
    task: str
    # The rubric in words.
    rubric: str
    today: date
    instructions: str = ""
    runbook: str = ""
    # The sources, as gathering laid them out.
    sources: str = ""
    # What specialists found, which is a lead and not evidence.
    notes: str = ""
    period: Period | None = None
    # Its passages have ids, so the writer need not write marks and quotes.
    cites_by_id: bool = True

    @property
    def request(self) -> str:
        """The task, with the dates that it is about."""
        dates = today_in_words(self.today, self.period)
        dates += " Name the period in the title." if self.period else ""
        return f"{self.task}\n\n{dates}"


@dataclass(frozen=True)
class Revision:
    """A request to mend the best draft so far."""

    base: Attempt
    # The writer's latest draft, if it was worse than the base and so is set aside.
    reverted: Attempt | None
    last_chance: bool
    # A note from the person who asked for another round.
    guidance: str = ""
    # The base is a person's edit, which the writer has not seen.
    edited: bool = False
    # The base as the writer wrote it, and the id behind each mark that code then gave it.
    written: str = ""
    ids: Mapping[int, int] = field(default_factory=dict)
    # The base's ids now stand for other text, so it goes on with the marks that code gave it.
    renumbered: bool = False

    @property
    def text(self) -> str:
        """What the writer's edits apply to."""
        return self.written or self.base.text


@dataclass(frozen=True)
class WriterContext:
    spec: Worker
    assignment: Assignment
    claude: "Claude"
    account: Account
    toolbox: Toolbox
    guard: Guard
    library: Library
    run: RunRecord
    # The workspace's folder.
    root: Path


class Writer(Protocol):
    def write(self, number: int, revision: Revision | None) -> str:
        """Return draft `number`. Asked again after a crash, it pays for nothing twice."""

    def close(self) -> None:
        """The loop has ended: give up whatever is held elsewhere."""
