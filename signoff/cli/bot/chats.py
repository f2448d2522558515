"""Which chat an update came from, in the terms of a deployment's file."""

from telegram import Update

from signoff.delivery.telegram import TelegramChat

# Telegram drops every kind of update that the last poll did not ask for.
UPDATES = (Update.MESSAGE, Update.CALLBACK_QUERY, Update.CHANNEL_POST, Update.MY_CHAT_MEMBER)


def chat_of(update: Update) -> TelegramChat:
    assert update.effective_chat
    message = update.effective_message
    # Outside a forum, a chain of replies has a thread's id too, and nothing can be sent to it.
    topic = message.message_thread_id if message and message.is_topic_message else None
    return TelegramChat(telegram=str(update.effective_chat.id), topic=topic)


def title_of(update: Update) -> str:
    """Anyone can take any name, so it is only for showing."""
    assert update.effective_chat
    name = update.effective_chat.effective_name or update.effective_chat.type
    return " ".join("".join(char if char.isprintable() else " " for char in name).split())


def was_added(update: Update) -> bool:
    """The bot has joined a group or a channel."""
    change, outside = update.my_chat_member, ("left", "kicked")
    return bool(
        change
        and change.chat.type != "private"
        and change.old_chat_member.status in outside
        and change.new_chat_member.status not in outside
    )


def ids_of(chat: TelegramChat) -> str:
    return chat.telegram + (f", topic {chat.thread}" if chat.thread else "")
