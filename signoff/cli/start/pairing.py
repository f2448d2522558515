"""Waiting for a chat to prove that it is the user's. Anyone can write to a bot."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from secrets import randbelow

from telegram import Bot, Update, error

from signoff.cli.bot.chats import UPDATES, title_of, was_added
from signoff.core.clock import Deadline
from signoff.core.errors import UserError
from signoff.core.settings import Settings
from signoff.delivery import telegram_api

_POLL_SECONDS = 5
_PAUSE_SECONDS = 0.5
# Telegram hands over no more than this until the oldest are confirmed.
_MOST_UPDATES = 100


def bot_name(settings: Settings) -> str:
    """Raises `UserError` if the token does not work."""

    async def ask() -> str:
        async with telegram_api.connect(settings) as bot:
            return str((await bot.get_me()).username)

    try:
        return asyncio.run(ask())
    except error.InvalidToken:
        raise BadToken("Telegram does not accept that token.", "Copy it from @BotFather.") from None
    except error.TelegramError as fault:
        raise UserError(f"Telegram cannot be reached: {fault.message}") from None


class BadToken(UserError):
    """As opposed to one that could not be tried."""


class Pairing:
    """One code, for one chat. `owner` may also add the bot to a channel, which needs no post."""

    def __init__(self, owner: int | None, remark: Callable[[str], None]) -> None:
        self.code = f"{randbelow(10**8):08d}"
        self._owner, self._remark = owner, remark
        self._remarked: set[int] = set()

    async def wait(self, settings: Settings, seconds: float, ready: Callable[[], None]) -> Update:
        """`ready` is called once Telegram is listening, and shows the code."""
        try:
            async with telegram_api.connect(settings) as bot:
                earlier = await bot.get_updates(timeout=0, allowed_updates=UPDATES)
                ready()
                return await self._listen(bot, earlier, Deadline(seconds))
        except error.Conflict:
            cause = (
                "Another program takes this bot's messages: `signoff bot`, `serve` or a webhook."
            )
            raise UserError(cause, "Stop it, or give Signoff a bot of its own.") from None
        except error.TelegramError as fault:
            raise UserError(f"Telegram did not list the bot's messages: {fault.message}") from None

    async def _listen(self, bot: Bot, updates: Sequence[Update], deadline: Deadline) -> Update:
        seen = {update.update_id for update in updates}
        while deadline.left:
            wait = min(_POLL_SECONDS, int(deadline.left))
            with suppress(error.NetworkError, error.RetryAfter):
                updates = await bot.get_updates(_done_with(updates), timeout=wait)
            fresh = [update for update in updates if update.update_id not in seen]
            seen.update(update.update_id for update in fresh)
            if proof := next(filter(self._proves, fresh), None):
                # Or the bot would answer the code when it next starts.
                with suppress(error.TelegramError):
                    await bot.get_updates(_done_with(updates), timeout=0)
                return proof
            await asyncio.sleep(0 if fresh else _PAUSE_SECONDS)
        raise UserError("No message came with the code.", "Run `signoff connect` again.")

    def _proves(self, update: Update) -> bool:
        if not (chat := update.effective_chat):
            return False
        message = update.message or update.channel_post
        if message and (message.text or "").split()[-1:] == [self.code]:
            return True
        by_owner = update.effective_user and update.effective_user.id == self._owner
        if was_added(update) and chat.type == "channel" and by_owner:
            return True
        if (message or was_added(update)) and chat.id not in self._remarked:
            self._remarked.add(chat.id)
            self._remark(f"Heard from {title_of(update)}, but without the code. Still waiting.")
        return False


def _done_with(updates: Sequence[Update]) -> int | None:
    """The offset that confirms them, up to the first tap, note or command that awaits the bot."""
    awaiting = filter(_awaits_the_bot, updates if len(updates) < _MOST_UPDATES else ())
    first = next((update.update_id for update in awaiting), None)
    return first or (updates[-1].update_id + 1 if updates else None)


def _awaits_the_bot(update: Update) -> bool:
    message = update.message
    if not message or (message.text or "").startswith("/start"):
        return bool(update.callback_query)
    return bool(message.reply_to_message) or (message.text or "").startswith("/")
