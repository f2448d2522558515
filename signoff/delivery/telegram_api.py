"""Requests to Telegram, and what each failure says about whether the message arrived."""

import asyncio
import warnings
from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any, Protocol

import httpx
import telegram
from telegram import Bot, InlineKeyboardButton, InlineKeyboardMarkup, MessageEntity, error
from telegram.request import HTTPXRequest
from telegram.warnings import PTBDeprecationWarning

from signoff.core.network import advice, trust
from signoff.core.secrets import redact
from signoff.core.settings import Settings
from signoff.delivery import channel
from signoff.delivery.channel import Flooded, Moved, NotSent, Part, Unconfirmed, Unreachable
from signoff.delivery.message import Attachment

_NEVER_LEFT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
_SLOW_UPLINK_BYTES_PER_SECOND = 100_000
_MAX_UPLOAD_SECONDS = 30

# We read `retry_after` in both its present and its future type.
warnings.filterwarnings("ignore", ".*retry_after", PTBDeprecationWarning)


class Chat(Protocol):
    @property
    def telegram(self) -> str: ...

    @property
    def thread(self) -> int | None: ...


def new_request(seconds: float) -> HTTPXRequest:
    return HTTPXRequest(
        read_timeout=seconds,
        write_timeout=seconds,
        media_write_timeout=seconds,
        connect_timeout=seconds / 2,
        httpx_kwargs={"verify": trust()},
    )


def base_url(settings: Settings) -> str:
    return f"{settings.telegram_api_url.rstrip('/')}/bot"


@asynccontextmanager
async def connect(settings: Settings, seconds: float = channel.SEND_SECONDS) -> AsyncIterator[Bot]:
    """A bot that skips `initialize`, which costs a request and puts a bad token in its error."""
    token, request = settings.require("TELEGRAM_BOT_TOKEN"), new_request(seconds)
    try:
        yield Bot(token, base_url(settings), request=request, get_updates_request=request)
    finally:
        await request.shutdown()


async def send_once(settings: Settings, chat: Chat, part: Part, repeat: bool) -> telegram.Message:
    """Raises `NotSent`. A `Moved` names only the new chat's id."""
    upload = len(part.get("document") or part.get("photo", "")) / _SLOW_UPLINK_BYTES_PER_SECOND
    seconds = channel.SEND_SECONDS + min(upload, _MAX_UPLOAD_SECONDS)
    try:
        # The client's timeouts start again with each byte, so they do not bound a request.
        async with connect(settings, seconds) as bot, asyncio.timeout(seconds):
            return await send_part(bot, chat, part, channel.REPEAT_NOTICE if repeat else "")
    except (TimeoutError, KeyError, TypeError):  # The last two: an answer that is not Telegram's.
        raise Unconfirmed("Telegram did not answer") from None
    except error.TelegramError as failure:
        raise _meaning(failure) from None


async def send_part(bot: Bot, chat: Chat, part: Part, notice: str = "") -> telegram.Message:
    where: dict[str, Any] = {"chat_id": chat.telegram, "message_thread_id": chat.thread}
    if "document" in part:
        file = Attachment.restored(part["filename"], part["document"], part.get("encoding", ""))
        return await bot.send_document(
            document=file.data, filename=file.name, caption=notice.strip() or None, **where
        )
    buttons = [InlineKeyboardButton(label, callback_data=d) for label, d in part.get("buttons", ())]
    entities = [
        MessageEntity(**e | {"offset": e["offset"] + len(notice)}) for e in part["entities"]
    ]
    if "photo" in part:
        # A group may forbid photos. The caption then goes alone, and the report goes on.
        with suppress(error.BadRequest):
            caption = {"caption": notice + part["text"], "caption_entities": entities}
            return await bot.send_photo(photo=b64decode(part["photo"]), **caption, **where)
    where |= {
        "text": notice + part["text"],
        "link_preview_options": telegram.LinkPreviewOptions(is_disabled=True),
        "reply_markup": InlineKeyboardMarkup([buttons]) if buttons else None,
    }
    try:
        return await bot.send_message(entities=entities, **where)
    except error.BadRequest as refusal:
        if not entities or "entit" not in refusal.message.lower():
            raise
        # Not all of Telegram's rules for entities are documented, and the words matter more.
        return await bot.send_message(**where)


def _meaning(failure: error.TelegramError) -> NotSent:
    said = redact(failure.message)[:200]
    match failure:
        case error.RetryAfter(retry_after=wait):
            return Flooded(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case error.ChatMigrated(new_chat_id=new_id):
            return Moved(str(new_id))
        case error.InvalidToken():
            return NotSent("Telegram does not accept TELEGRAM_BOT_TOKEN")
        case error.BadRequest() | error.Forbidden():
            return NotSent(said)
    if isinstance(failure.__cause__, httpx.ProxyError):
        return Unreachable(f"the proxy refused to reach Telegram ({failure.__cause__})")
    if isinstance(failure.__cause__, _NEVER_LEFT):
        return Unreachable(f"Telegram cannot be reached{advice(failure)}")
    if isinstance(failure.__cause__, httpx.UnsupportedProtocol | httpx.InvalidURL):
        return NotSent("TELEGRAM_API_URL is not a web address")
    return Unconfirmed(f"Telegram did not confirm it ({said})")
