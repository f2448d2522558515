"""A stand-in for Telegram's Bot API, with users who tap and type, and scripted faults."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from threading import Condition
from typing import Any, TypeVar
from urllib.parse import unquote

from signoff.testing.server import HangUp, Request, Response, StandIn
from signoff.testing.telegram_rules import (
    ANONYMOUS_ADMIN,
    MAX_ENTITIES,
    Refused,
    check_answer,
    check_message,
    reaches_a_bot,
    read_form,
    refusal,
)

__all__ = [
    "ANONYMOUS_ADMIN",
    "TOKEN",
    "Fault",
    "Sent",
    "TelegramApi",
    "flood",
    "migrated",
    "refusal",
]

T = TypeVar("T")
Json = dict[str, Any]

TOKEN = "123456789:stand-in-token-0123456789"
BOT = {"id": 123456789, "is_bot": True, "first_name": "Signoff", "username": "signoff_test_bot"}


@dataclass
class Sent:
    """One message that Telegram accepted."""

    message_id: int
    chat: str
    text: str = ""
    # Of its text, or of its caption.
    entities: list[Json] = field(default_factory=list)
    document: bytes | None = None
    filename: str | None = None
    photo: bytes | None = None
    caption: str = ""
    topic: int | None = None
    previews: bool = True
    # From each button's label to its callback data.
    buttons: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Fault:
    """What goes wrong with one message. With no `answer`, the connection is dropped."""

    answer: Response | None = None
    # The message reaches its chat all the same.
    arrives: bool = False
    hang_seconds: float = 0


def flood(seconds: int) -> Fault:
    return Fault(refusal(429, f"Too Many Requests: retry after {seconds}", retry_after=seconds))


def migrated(new_chat: str) -> Response:
    cause = "Bad Request: group chat was upgraded to a supergroup chat"
    return refusal(400, cause, migrate_to_chat_id=int(new_chat))


class TelegramApi(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.sent: list[Sent] = []
        # From a chat to the answer that every message to it gets.
        self.refusing: dict[str, Response] = {}
        # The next messages meet these in turn; None lets one through. After them, `outage` holds.
        self.faults: list[Fault | None] = []
        self.outage: Fault | None = None
        # From each tap to the notice that its user was shown.
        self.answers: dict[str, str] = {}
        self.calls: list[tuple[str, Json]] = []
        # The ids that are channels. Any other negative id is a group.
        self.channels: set[str] = set()
        self._updates: list[Json] = []
        # The kinds of update that were last asked for. Any other is dropped as it happens.
        self._allowed: list[str] = []
        self._files: dict[str, bytes] = {}
        self._ids = count(1)
        self._poller = 0
        self._change = Condition()

    @property
    def environment(self) -> dict[str, str]:
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": self.url}

    def sent_to(self, chat: str) -> list[Sent]:
        return [message for message in self.sent if message.chat == chat]

    def text_to(self, chat: str) -> str:
        return "\n".join(m.caption if m.photo else m.text for m in self.sent_to(chat))

    def say(
        self,
        user: str,
        text: str,
        chat: str | None = None,
        reply_to: Sent | None = None,
        file: tuple[str, bytes] | None = None,
        topic: int | None = None,
    ) -> None:
        """A user sends a message, a /command or a named file, by default in their private chat."""
        chat, topic = (reply_to.chat, reply_to.topic) if reply_to else (chat or user, topic)
        if not reaches_a_bot(BOT, chat, text, is_reply=bool(reply_to)):
            return
        message = self._typed(chat, text, topic) | {"from": _user(user)}
        if user == ANONYMOUS_ADMIN:
            message["sender_chat"] = message["chat"]
        if file:
            self._files[key := str(next(self._ids))] = file[1]
            message["document"] = self._file(key) | {"file_name": file[0]}
        if reply_to:
            message["reply_to_message"] = self._message(reply_to)
        elif topic:
            # Every message in a topic replies to the one that opened it.
            opened = {"forum_topic_created": {"name": f"Topic {topic}", "icon_color": 0}}
            message["reply_to_message"] = self._message(Sent(topic, chat)) | opened
        self._update(message=message)

    def post(self, channel: str, text: str) -> None:
        """Someone posts in a channel. Nothing says who."""
        self.channels.add(channel)
        post = self._typed(channel, text)
        del post["from"]
        self._update(channel_post=post | {"sender_chat": post["chat"]})

    def add_bot(self, user: str, chat: str, *, channel: bool = False) -> None:
        """A user adds the bot to a group, or as an administrator to a channel."""
        self.channels.update([chat] if channel else [])
        rights = (
            "be_edited manage_chat delete_messages manage_video_chats restrict_members "
            "invite_users promote_members change_info post_stories edit_stories delete_stories "
            "post_messages"
        )
        admin = {f"can_{right}": True for right in rights.split()} | {"is_anonymous": False}
        status = {"status": "administrator", **admin} if channel else {"status": "member"}
        change = {"chat": self._chat(chat), "from": _user(user), "date": int(time.time())}
        change["old_chat_member"] = {"user": BOT, "status": "left"}
        self._update(my_chat_member=change | {"new_chat_member": {"user": BOT, **status}})

    def tap(self, user: str, message: Sent, label: str) -> str:
        """A user taps a button. Returns the tap's key in `answers`."""
        tap = str(next(self._ids))
        query = {"id": tap, "from": _user(user), "chat_instance": message.chat}
        pressed = {"message": self._message(message), "data": message.buttons[label]}
        self._update(callback_query=query | pressed)
        return tap

    def wait_for(self, happened: Callable[[], T], seconds: float = 30) -> T:
        give_up = time.monotonic() + seconds
        while not (result := happened()):
            if time.monotonic() > give_up:
                raise TimeoutError("What was waited for did not happen.")
            self.sleep(0.01)
        return result

    def handle(self, request: Request) -> Response:
        folder, _, key = unquote(request.path).rpartition("/")
        if folder == f"/file/bot{TOKEN}/documents" and key in self._files:
            return Response(self._files[key])
        token, _, method = request.path.removeprefix("/bot").partition("/")
        if token != TOKEN:
            return refusal(401, "Unauthorized")
        form = request.query | read_form(request)
        self.calls.append((method, form))
        if refused := self.refusing.get(form.get("chat_id", "")):
            return refused
        try:
            return Response.json({"ok": True, "result": self._call(method, form)})
        except Refused as refused_call:
            return refused_call.response

    def _call(self, method: str, form: Json) -> object:
        match method:
            case "sendMessage" | "sendDocument" | "sendPhoto":
                return self._send(method, form)
            case "editMessageReplyMarkup":
                return self._edit_buttons(form)
            case "answerCallbackQuery":
                check_answer(form, answered=form["callback_query_id"] in self.answers)
                self.answers[form["callback_query_id"]] = form.get("text", "")
                return True
            case "getUpdates":
                if "allowed_updates" in form:
                    self._allowed = json.loads(form["allowed_updates"])
                return self._poll(int(form.get("offset", 0)), float(form.get("timeout", 0)))
            case "getFile":
                return self._file(form["file_id"]) | {"file_path": f"documents/{form['file_id']}"}
            case "getMe":
                return BOT
            case "getChat":
                gifts = "unlimited_gifts limited_gifts unique_gifts premium_subscription"
                accepted = dict.fromkeys([*gifts.split(), "gifts_from_channels"], False)
                details = {"accent_color_id": 0, "max_reaction_count": 11}
                return self._chat(form["chat_id"]) | details | {"accepted_gift_types": accepted}
            case "getWebhookInfo":
                none = {"url": "", "has_custom_certificate": False, "pending_update_count": 0}
                return none | {"allowed_updates": self._allowed}
            case "deleteWebhook" | "setMyCommands":
                return True
        raise Refused(refusal(404, "Not Found"))

    def _send(self, method: str, form: Json) -> Json:
        check_message(method, form)
        with self._change:
            fault = self.faults.pop(0) if self.faults else self.outage
            sent = _sent(next(self._ids), form)
            if not fault or fault.arrives:
                self.sent.append(sent)
        if not fault:
            return self._message(sent)
        self.sleep(fault.hang_seconds)
        raise Refused(fault.answer) if fault.answer else HangUp

    def _file(self, key: str) -> Json:
        return {"file_id": key, "file_unique_id": key, "file_size": len(self._files[key])}

    def _edit_buttons(self, form: Json) -> Json:
        in_chat = {str(sent.message_id): sent for sent in self.sent_to(form["chat_id"])}
        if not (sent := in_chat.get(form["message_id"])):
            raise Refused.bad("message to edit not found")
        if sent.buttons == _buttons(form):
            raise Refused.bad("message is not modified")
        sent.buttons = _buttons(form)
        return self._message(sent)

    def _typed(self, chat: str, text: str, topic: int | None = None) -> Json:
        message = self._message(Sent(next(self._ids), chat, text, topic=topic))
        if text.startswith("/"):
            command = {"type": "bot_command", "offset": 0, "length": len(text.split()[0])}
            message["entities"] = [command]
        return message

    def _message(self, sent: Sent) -> Json:
        message = {"message_id": sent.message_id, "date": int(time.time()), "from": BOT}
        row = [{"text": label, "callback_data": data} for label, data in sent.buttons.items()]
        file = dict.fromkeys(("file_id", "file_unique_id"), str(sent.message_id))
        optional = {
            "chat": self._chat(sent.chat),
            "text": sent.text,
            "entities": sent.text and sent.entities,
            "photo": sent.photo and [file | {"width": 1280, "height": 720}],
            "document": sent.document and file | {"file_name": sent.filename},
            "reply_markup": row and {"inline_keyboard": [row]},
            "message_thread_id": sent.topic,
            "is_topic_message": bool(sent.topic),
        }
        return message | {key: value for key, value in optional.items() if value}

    def _chat(self, chat: str) -> Json:
        if chat.startswith("@"):
            return {"id": -1009999999999, "type": "channel", "title": chat, "username": chat[1:]}
        if chat in self.channels:
            return {"id": int(chat), "type": "channel", "title": f"Channel {chat}"}
        if chat.startswith("-"):
            return {"id": int(chat), "type": "supergroup", "title": f"Group {chat}"}
        return {"id": int(chat), "type": "private", "first_name": f"User {chat}"}

    def _update(self, **content: Json) -> None:
        if self._allowed and content.keys().isdisjoint(self._allowed):
            return
        with self._change:
            self._updates.append({"update_id": next(self._ids), **content})
            self._change.notify_all()

    def _poll(self, offset: int, seconds: float) -> list[Json]:
        """An offset confirms the updates before it, and a new poll ends the one that waits."""
        with self._change:
            self._updates = [update for update in self._updates if update["update_id"] >= offset]
            self._poller = me = self._poller + 1
            self._change.notify_all()
            self._change.wait_for(lambda: self._updates or self._poller != me, seconds)
            if self._poller != me:
                raise Refused(refusal(409, "Conflict: terminated by other getUpdates request"))
            return self._updates[:100]


def _sent(message_id: int, form: Json) -> Sent:
    return Sent(
        message_id,
        form["chat_id"],
        form.get("text", ""),
        json.loads(form.get("entities") or form.get("caption_entities", "[]"))[:MAX_ENTITIES],
        document=form.get("document"),
        filename=form.get("filename"),
        photo=form.get("photo"),
        caption=form.get("caption", ""),
        topic=int(form.get("message_thread_id", 0)) or None,
        previews=not json.loads(form.get("link_preview_options", "{}")).get("is_disabled"),
        buttons=_buttons(form),
    )


def _buttons(form: Json) -> dict[str, str]:
    rows = json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", [])
    return {button["text"]: button["callback_data"] for row in rows for button in row}


def _user(user: str) -> Json:
    if user == ANONYMOUS_ADMIN:
        return {"id": int(user), "is_bot": True, "first_name": "Group"}
    return {"id": int(user), "is_bot": False, "first_name": f"User {user}"}
