"""What is sent, before any channel has shaped it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Attachment:
    name: str
    text: str


@dataclass(frozen=True)
class Message:
    markdown: str
    attachments: tuple[Attachment, ...] = ()
