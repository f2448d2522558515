"""What the Bot API refuses, as its documentation and its users' reports describe it."""

import json
import re
import struct
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any, Self
from urllib.parse import parse_qsl

from signoff.testing.server import Request, Response

# Further entities are ignored without a word.
MAX_ENTITIES = 100
# The sender of what any anonymous administrator of any group writes.
ANONYMOUS_ADMIN = "1087968824"


def refusal(status: int, description: str, **parameters: int) -> Response:
    body = {"ok": False, "error_code": status, "description": description}
    return Response.json(body | ({"parameters": parameters} if parameters else {}), status)


class Refused(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response

    @classmethod
    def bad(cls, cause: str) -> Self:
        return cls(refusal(400, f"Bad Request: {cause}"))


def read_form(request: Request) -> dict[str, Any]:
    """Strings, with nested values as JSON and files as bytes."""
    kind = request.headers.get("Content-Type", "")
    if kind.startswith("application/json"):
        return {k: v if isinstance(v, str) else json.dumps(v) for k, v in request.json().items()}
    if not kind.startswith("multipart/"):
        return dict(parse_qsl(request.body.decode()))
    head = f"Content-Type: {kind}\r\n\r\n".encode()
    form: dict[str, Any] = {}
    for part in BytesParser(policy=HTTP).parsebytes(head + request.body).iter_parts():
        name = str(part.get_param("name", header="content-disposition"))
        data = part.get_payload(decode=True)
        assert isinstance(data, bytes)
        filename = part.get_filename()
        form |= {name: data, "filename": filename} if filename else {name: data.decode()}
    return form


def reaches_a_bot(bot: dict[str, Any], chat: str, text: str, is_reply: bool) -> bool:
    """In a group, a bot can count only on replies to it and on commands that name it."""
    names_it = re.match(rf"/\w+@{bot['username']}\b", text, re.I)
    return bool(not chat.startswith("-") or is_reply or names_it)


def check_message(method: str, form: dict[str, Any]) -> None:
    if form.get("chat_id") == ANONYMOUS_ADMIN:
        raise Refused(refusal(403, "Forbidden: bots can't send messages to bots"))
    _require(re.fullmatch(r"-?\d+|@\w+", form.get("chat_id", "")), "chat not found")
    _require(form.get("message_thread_id") != "1", "message thread not found")
    _require(_units(form.get("caption", "")) <= 1024, "message caption is too long")
    for row in json.loads(form.get("reply_markup", "{}")).get("inline_keyboard", []):
        for button in row:
            _require(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")
    if method == "sendMessage":
        _check_text(form.get("text", ""), json.loads(form.get("entities", "[]")))
        return
    _check_entities(form.get("caption", ""), json.loads(form.get("caption_entities", "[]")))
    file = form.get("document") or form.get("photo") or b""
    _require(file, "file must be non-empty")
    if len(file) > (50_000_000 if method == "sendDocument" else 10_000_000):
        raise Refused(refusal(413, "Request Entity Too Large"))
    if method == "sendPhoto":
        _check_photo(file)


def check_answer(form: dict[str, Any], answered: bool) -> None:
    _require(not answered, "query is too old and response timeout expired or query ID is invalid")
    _require(_units(form.get("text", "")) <= 200, "MESSAGE_TOO_LONG")


def _check_text(text: str, entities: list[dict[str, Any]]) -> None:
    _require(text.strip(), "message text is empty")
    _require(_units(text) <= 4096, "message is too long")
    _check_entities(text, entities)


def _check_photo(photo: bytes) -> None:
    """Signoff sends only PNG, whose header gives its size."""
    _require(photo.startswith(b"\x89PNG") and len(photo) > 24, "IMAGE_PROCESS_FAILED")
    short, long = sorted(struct.unpack(">II", photo[16:24]))
    _require(short + long <= 10_000 and long <= 20 * short, "PHOTO_INVALID_DIMENSIONS")


def _check_entities(text: str, entities: list[dict[str, Any]]) -> None:
    links = [entity.get("url", "") for entity in entities if entity["type"] == "text_link"]
    _require(len(text) + sum(map(len, links)) <= 9500, "ENTITIES_TOO_LONG")
    for url in links:
        _require(re.match(r"https?://[^/\s]+\.[^/\s]", url, re.I), f"entity URL '{url}' is invalid")
    encoded = text.encode("utf-16-le")
    for entity in entities:
        start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
        _require(0 <= start < end <= len(encoded), "entity ends after the end of the text")
        whole = "\ufffd" in text or "\ufffd" not in encoded[start:end].decode(
            "utf-16-le", "replace"
        )
        _require(whole, "entity begins or ends in the middle of a UTF-16 symbol")


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise Refused.bad(cause)
