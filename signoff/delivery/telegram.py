"""Telegram as a channel."""

import asyncio

from pydantic import Field

from signoff.core.secrets import redact
from signoff.core.settings import Settings
from signoff.delivery.channel import Channel, NotSent, Part
from signoff.delivery.message import Message


class TelegramChat(Channel):
    """A Telegram chat, group or channel."""

    telegram: str = Field(pattern=r"^(-?\d+|@\w+)$", description="The chat's id, or `@channel`.")

    @property
    def name(self) -> str:
        return f"telegram:{self.telegram}"

    def check(self, settings: Settings) -> None:
        settings.require("TELEGRAM_BOT_TOKEN")

    def split(self, message: Message) -> list[Part]:
        from telegramify_markdown import convert, split_entities

        chunks = split_entities(*convert(message.markdown, latex_escape=False), 4096)
        texts = [{"text": text, "entities": [e.to_dict() for e in ents]} for text, ents in chunks]
        return texts + [{"filename": a.name, "document": a.text} for a in message.attachments]

    def send(self, part: Part, settings: Settings) -> str:
        return asyncio.run(self._send(part, settings))

    async def _send(self, part: Part, settings: Settings) -> str:
        from telegram import Bot, MessageEntity
        from telegram.error import TelegramError

        bot = Bot(settings.require("TELEGRAM_BOT_TOKEN"), f"{settings.telegram_api_url}/bot")
        try:
            if "document" in part:
                content = part["document"].encode()
                sent = await bot.send_document(self.telegram, content, filename=part["filename"])
            else:
                entities = [MessageEntity(**entity) for entity in part["entities"]]
                sent = await bot.send_message(self.telegram, part["text"], entities=entities)
        except TelegramError as error:
            raise NotSent(redact(str(error))) from None
        finally:
            await bot.request.shutdown()
        return str(sent.message_id)
