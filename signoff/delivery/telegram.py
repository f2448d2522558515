"""Telegram as a channel."""

import asyncio
import re
from typing import Self

from pydantic import Field, PositiveInt, field_validator

from signoff.core.settings import Settings
from signoff.delivery.channel import Channel, Moved, Part
from signoff.delivery.message import Message
from signoff.delivery.telegram_parts import parts_of

# A forum's General topic, which Telegram accepts only as no topic at all.
_GENERAL = 1


class TelegramChat(Channel):
    """A Telegram chat, group or channel."""

    telegram: str = Field(description="The chat's id, or `@channel`.")
    topic: PositiveInt | None = Field(None, description="The id of a topic in a forum group.")

    @field_validator("telegram")
    @classmethod
    def _is_chat(cls, chat: str) -> str:
        if not re.fullmatch(r"-?\d+|@\w+", chat.strip(), re.ASCII):
            raise ValueError(
                "this is not a Telegram chat. Give its id, such as -1001234567890, or a public "
                "@channel; `signoff connect` finds it and writes it here."
            )
        return chat.strip()

    @property
    def name(self) -> str:
        return f"telegram:{self.telegram}" + (f"/{self.thread}" if self.thread else "")

    @property
    def thread(self) -> int | None:
        return None if self.topic == _GENERAL else self.topic

    @property
    def user_id(self) -> int | None:
        """A private chat has the id of its user. Groups and channels have negative ids."""
        return int(self.telegram) if self.telegram.isdigit() else None

    def check(self, settings: Settings) -> None:
        settings.require("TELEGRAM_BOT_TOKEN")

    def split(self, message: Message) -> list[Part]:
        return parts_of(message)

    def send(self, part: Part, settings: Settings, repeat: bool = False) -> str:
        from signoff.delivery.telegram_api import send_once

        try:
            sent = asyncio.run(send_once(settings, self, part, repeat))
        except Moved as moved:
            raise Moved(self.moved_to(moved.name).name) from None
        return receipt(sent.chat_id, sent.message_id)

    def moved_to(self, name: str) -> Self:
        return self.model_copy(update={"telegram": name.removeprefix("telegram:").split("/")[0]})


def receipt(chat_id: int, message_id: int) -> str:
    return f"{chat_id}:{message_id}"
