"""What is sent, before any channel has shaped it."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from signoff.delivery.styled import Styled


class Action(StrEnum):
    APPROVE = "approve"
    RETRY = "retry"
    REJECT = "reject"
    USEFUL = "useful"
    WRONG = "wrong"


@dataclass(frozen=True)
class Press:
    """What a button means. The button carries all of it, so it outlives any process."""

    action: Action
    run_id: str
    # The round or question that the button was made for.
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
    """A text file, such as a draft or an HTML page. Its name's ending gives its type."""

    name: str
    text: str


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

    def render(self) -> Styled:
        from signoff.delivery.markdown import render

        return render(self.preface, self.markdown, self.footer)
