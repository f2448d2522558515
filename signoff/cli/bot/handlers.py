"""From Telegram's updates to the work behind them, which runs in a thread, and back."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import telegram
from telegram import Update
from telegram.error import TelegramError
from telegram.ext import (
    Application,
    CallbackQueryHandler,
    ChatMemberHandler,
    CommandHandler,
    MessageHandler,
    filters,
)

from signoff.cli.bot import introductions, readers, review
from signoff.cli.bot.commands import COMMANDS, Call, Reply, hint
from signoff.cli.bot.edits import as_typed
from signoff.cli.bot.people import Person
from signoff.core.errors import UserError
from signoff.core.markup import literal
from signoff.core.secrets import describe, redact
from signoff.core.text import decode
from signoff.delivery.message import Action, Message, Press
from signoff.delivery.telegram import TelegramChat, receipt
from signoff.delivery.telegram_api import send_part
from signoff.workspace.folder import Workspace

log = logging.getLogger("signoff.bot")

App = Application[Any, Any, Any, Any, Any, Any]

# Telegram shows 200 UTF-16 units, of two bytes each.
_NOTICE_BYTES = 2 * 200
_TAPS: dict[Action, Callable[[Workspace, Person, Press], str]] = {
    Action.USEFUL: readers.mark,
    Action.WRONG: readers.mark,
    Action.OVERRULE: review.overrule,
    Action.ACCEPT: review.answer_offer,
    Action.DECLINE: review.answer_offer,
}


class Handlers:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def add_to(self, app: App) -> None:
        # Editing an old command or note must not run it again.
        new = filters.UpdateType.MESSAGE
        posted = new | filters.UpdateType.CHANNEL_POST
        by_link = new & filters.ChatType.PRIVATE & filters.Regex(f"^/start {readers.LINK}")
        app.add_handler(CommandHandler("start", self._ask_by_link, by_link))
        app.add_handler(CommandHandler(["start", "help"], introductions.on_start, posted))
        app.add_handler(ChatMemberHandler(introductions.on_joining))
        for name, command in COMMANDS.items():
            app.add_handler(CommandHandler(name, partial(self._command, command), new))
        # A mistyped command is no note: it would start a round that costs money.
        typed = filters.TEXT & ~filters.COMMAND
        replies = new & filters.REPLY & (typed | filters.Document.ALL)
        app.add_handler(MessageHandler(replies, self._note_or_edit))
        stray = new & filters.ChatType.PRIVATE & ~filters.StatusUpdate.ALL
        app.add_handler(MessageHandler(stray, self._stray))
        app.add_handler(CallbackQueryHandler(self._tap))
        app.add_error_handler(_log_error)

    async def _command(
        self, command: Callable[[Call], Reply], update: Update, context: Any
    ) -> None:
        if (message := update.message) and message.from_user:
            person, key = Person.of(message.from_user), receipt(message.chat_id, message.id)
            call = Call(self._workspace, person, message.chat_id, tuple(context.args or ()), key)
            _, reply = await _attempt(lambda: command(call))
            await _reply(message, reply)

    async def _stray(self, update: Update, context: Any) -> None:
        if filters.COMMAND.check_update(update) or not await self._took_reason(update.message):
            await self._command(hint, update, context)

    async def _ask_by_link(self, update: Update, context: Any) -> None:
        if (message := update.message) and message.from_user:
            run_id = context.args[0].removeprefix(readers.LINK)
            if not await readers.ask(self._workspace, message, message.from_user, run_id):
                await _reply(message, "Tap Wrong under the report first.")

    async def _took_reason(self, message: telegram.Message | None) -> bool:
        if not message or not message.from_user:
            return False
        if run_id := await asyncio.to_thread(readers.run_answered_by, self._workspace, message):
            done, reply = await _attempt(
                partial(readers.give_reason, self._workspace, message, run_id)
            )
            if done:
                await readers.tell_owner(self._workspace, message.from_user, run_id)
            await _reply(message, reply)
        return bool(run_id)

    async def _note_or_edit(self, update: Update, context: Any) -> None:
        message = update.message
        if not message or not message.from_user or not (asked := message.reply_to_message):
            return
        rows = asked.reply_markup.inline_keyboard if asked.reply_markup else ()
        button = Press.parse(rows[0][0].callback_data) if rows else None
        sent_as = receipt(asked.chat_id, asked.id)
        if not (
            press := await asyncio.to_thread(review.retry_of, self._workspace, sent_as, button)
        ):
            if message.chat.type == "private":
                await self._stray(update, context)
            else:
                await self._took_reason(message)
            return
        person = Person.of(message.from_user)
        if message.document:
            done, reply = await self._edit_from(message.document, person, press)
        else:
            typed = (message.text or "", as_typed(message.text or "", message.entities))
            done, reply = await _attempt(
                partial(review.answer, self._workspace, person, press, *typed)
            )
        if done:
            await _remove_buttons(asked)
        await _reply(message, reply)

    async def _edit_from(
        self, file: telegram.Document, person: Person, press: Press
    ) -> tuple[bool, Reply]:
        asked, name = (self._workspace, person, press), file.file_name or "The file"
        wanted, why = await _attempt(lambda: review.check_file(*asked, name, file.file_size or 0))
        if not wanted:
            return False, why
        try:
            data = bytes(await (await file.get_file()).download_as_bytearray())
        except TelegramError as error:
            return False, f"Telegram did not hand over the file: {describe(error)}. Send it again."
        return await _attempt(lambda: review.edit(*asked, decode(data)))

    async def _tap(self, update: Update, context: object) -> None:
        if not (query := update.callback_query):
            return
        if not (press := Press.parse(query.data)):
            await query.answer("This button is not one of Signoff's.")
            return
        act = _TAPS.get(press.action, review.settle)
        done, reply = await _attempt(
            lambda: act(self._workspace, Person.of(query.from_user), press)
        )
        is_wrong = done and press.action is Action.WRONG
        link = await readers.ask_why(self._workspace, query, press.run_id) if is_wrong else None
        # A tap that waited through a restart is too old to answer, and still counts.
        with suppress(TelegramError):
            await query.answer(_notice(str(reply)), show_alert=not done, url=link)
        if is_wrong:
            await readers.tell_owner(self._workspace, query.from_user, press.run_id)
        if done and act is not readers.mark and isinstance(query.message, telegram.Message):
            await _remove_buttons(query.message)
            await _reply(query.message, reply)


async def _attempt(work: Callable[[], Reply]) -> tuple[bool, Reply]:
    """Whether it was done, and what to tell the user."""
    try:
        return True, await asyncio.to_thread(work)
    except UserError as refusal:
        return False, str(refusal)
    except Exception:
        log.exception("The bot could not carry out a request.")
        return False, "That did not work. The cause is in the bot's log."


async def _reply(to: telegram.Message, reply: Reply) -> None:
    topic = to.message_thread_id if to.is_topic_message else None
    chat = TelegramChat(telegram=str(to.chat_id), topic=topic)
    for item in reply if isinstance(reply, list) else [reply]:
        if isinstance(item, bytes):
            await to.get_bot().send_photo(to.chat_id, item, message_thread_id=chat.thread)
            continue
        for part in chat.split(_as_message(item) if isinstance(item, str) else item):
            await send_part(to.get_bot(), chat, part)


def _as_message(text: str) -> Message:
    """Plain text, in which only our own `commands` are set as code."""
    lines = (literal(line).replace("\\`", "`") for line in text.splitlines())
    return Message("\n".join(lines))


async def _remove_buttons(message: telegram.Message) -> None:
    """Buttons that stay, here or in another owner's chat, only say what was decided."""
    if message.reply_markup:
        with suppress(TelegramError):
            await message.edit_reply_markup(None)


def _notice(text: str) -> str:
    return redact(text).encode("utf-16-le", "replace")[:_NOTICE_BYTES].decode("utf-16-le", "ignore")


async def _log_error(update: object, context: Any) -> None:
    log.warning("The bot could not answer: %s", describe(context.error))
