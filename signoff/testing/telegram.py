"""A stand-in for Telegram's Bot API."""

import json
import time
from dataclasses import dataclass, field
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any
from urllib.parse import parse_qsl

from signoff.testing.server import Request, Response, StandIn

TOKEN = "123456789:stand-in-token-0123456789"


@dataclass
class Sent:
    """One message that Telegram accepted."""

    message_id: int
    chat: str
    text: str = ""
    entities: list[dict[str, Any]] = field(default_factory=list)
    document: bytes | None = None


def refusal(status: int, description: str, **parameters: int) -> Response:
    body = {"ok": False, "error_code": status, "description": description}
    return Response.json(body | ({"parameters": parameters} if parameters else {}), status)


class TelegramApi(StandIn):
    def __init__(self) -> None:
        super().__init__()
        self.sent: list[Sent] = []
        # From a chat to the answer that every message to it gets.
        self.refusing: dict[str, Response] = {}

    @property
    def environment(self) -> dict[str, str]:
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": self.url}

    def sent_to(self, chat: str) -> list[Sent]:
        return [message for message in self.sent if message.chat == chat]

    def text_to(self, chat: str) -> str:
        return "\n".join(message.text for message in self.sent_to(chat))

    def handle(self, request: Request) -> Response:
        if not request.path.startswith(f"/bot{TOKEN}/"):
            return refusal(401, "Unauthorized")
        form = _form(request)
        if refused := self.refusing.get(form["chat_id"]):
            return refused
        entities = json.loads(form.get("entities", "[]"))
        sent = Sent(
            len(self.sent) + 1,
            form["chat_id"],
            form.get("text", ""),
            entities,
            form.get("document"),
        )
        if len(sent.text.encode("utf-16-le")) > 2 * 4096:
            return refusal(400, "Bad Request: message is too long")
        self.sent.append(sent)
        chat = {"id": int(sent.chat), "type": "private"}
        result = {"message_id": sent.message_id, "date": int(time.time()), "chat": chat}
        return Response.json({"ok": True, "result": result})


def _form(request: Request) -> dict[str, Any]:
    kind = request.headers.get("Content-Type", "")
    if not kind.startswith("multipart/"):
        return dict(parse_qsl(request.body.decode()))
    whole = BytesParser(policy=HTTP).parsebytes(
        f"Content-Type: {kind}\r\n\r\n".encode() + request.body
    )
    form: dict[str, Any] = {}
    for part in whole.iter_parts():
        name, data = (
            str(part.get_param("name", header="content-disposition")),
            part.get_payload(decode=True),
        )
        assert isinstance(data, bytes)
        form[name] = data if part.get_filename() else data.decode()
    return form
