"""What is sent, before any channel has shaped it."""

from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import PurePath
from typing import Literal, Self

from signoff.editions import text
from signoff.editions.edition import Edition, blocks_of
from signoff.editions.styled import Styled

FileKind = Literal["pdf", "csv", "proof"]

# The machine's own table of types cannot be relied on: Windows has .csv down as Excel's.
_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".md": "text/markdown",
    ".pdf": "application/pdf",
    ".png": "image/png",
}


class Action(StrEnum):
    APPROVE = "approve"
    RETRY = "retry"
    REJECT = "reject"
    USEFUL = "useful"
    WRONG = "wrong"
    OVERRULE = "overrule"
    ACCEPT = "accept"
    DECLINE = "decline"


@dataclass(frozen=True)
class Press:
    """What a button means. The button carries all of it, so it outlives any process."""

    action: Action
    run_id: str
    # The round, question or lesson that the button was made for.
    turn: str = ""

    def __str__(self) -> str:
        return f"{self.action}:{self.run_id}:{self.turn}"

    @classmethod
    def parse(cls, data: object) -> Self | None:
        try:
            action, run_id, turn = str(data).split(":")
            return cls(Action(action), run_id, turn)
        except ValueError:
            return None


@dataclass(frozen=True)
class Button:
    label: str
    press: Press


@dataclass(frozen=True)
class Attachment:
    """A file. Its name's ending gives its type."""

    name: str
    content: str | bytes

    @property
    def data(self) -> bytes:
        content = self.content
        return content if isinstance(content, bytes) else content.encode(errors="replace")

    @property
    def media_type(self) -> str:
        return _MEDIA_TYPES.get(PurePath(self.name).suffix, "text/plain")

    def stored(self) -> list[str]:
        """As JSON for the outbox."""
        if isinstance(self.content, str):
            return [self.name, self.content]
        return [self.name, b64encode(self.content).decode(), "base64"]

    @classmethod
    def restored(cls, name: str, content: str, encoding: str = "") -> Self:
        return cls(name, b64decode(content) if encoding else content)


@dataclass(frozen=True)
class Message:
    markdown: str
    attachments: tuple[Attachment, ...] = ()
    # Our own Markdown around a draft, kept apart so that the draft's syntax cannot reach it.
    preface: str = ""
    footer: str = ""
    # Channels that have no buttons leave them out.
    buttons: tuple[Button, ...] = ()
    # For channels that have one, such as mail.
    subject: str = "Signoff"
    # Anything else is for the owner.
    for_readers: bool = False
    # Where `markdown` is a report: that report as its readers get it.
    report: Edition | None = None
    # A last line for channels whose replies the bot reads.
    reply_hint: str = ""

    def edition(self) -> Edition:
        """Each text is read alone, so that one's unclosed code block cannot swallow the next."""
        edition = self.report or Edition(body=blocks_of(self.markdown))
        return replace(edition, preface=blocks_of(self.preface), footer=blocks_of(self.footer))

    def render(self) -> Styled:
        return text.render(self.edition())
