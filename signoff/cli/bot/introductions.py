"""Telling anyone their chat's id, which no Telegram app shows."""

from contextlib import suppress

from telegram import Update
from telegram.error import TelegramError

from signoff.cli.bot.chats import chat_of, ids_of, title_of, was_added
from signoff.cli.bot.commands import MENU
from signoff.cli.bot.people import ANONYMOUS, Person


async def on_start(update: Update, context: object) -> None:
    chat = chat_of(update)
    text = f"This chat's id is {ids_of(chat)}."
    if update.message and (user := update.message.from_user):
        menu = (f"/{name} {meaning}" for name, meaning in MENU.items())
        person = Person.of(user)
        own = f". {ANONYMOUS}" if person.is_anonymous else f", and your user id is {person.id}."
        text = "\n".join([text.removesuffix(".") + own, "", "Owners can use:", *menu])
    await update.get_bot().send_message(chat.telegram, text, message_thread_id=chat.thread)


async def on_joining(update: Update, context: object) -> None:
    """In private, to whoever added the bot: all of a channel's subscribers would see a post."""
    if was_added(update) and (user := update.effective_user):
        text = f"The id of {title_of(update)} is {ids_of(chat_of(update))}."
        # A bot cannot write to someone who has never written to it.
        with suppress(TelegramError):
            await update.get_bot().send_message(user.id, text)
