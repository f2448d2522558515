"""Slack, mail and the other services that Apprise reaches."""

import logging
import re
from typing import Any

from pydantic import Field, SecretStr, field_validator

from signoff.core.errors import UserError
from signoff.core.secrets import protect, protect_environment, redact
from signoff.core.settings import Settings
from signoff.core.text import digest
from signoff.delivery import channel
from signoff.delivery.channel import REPEAT_NOTICE, Channel, NotSent, Part, Unconfirmed
from signoff.delivery.message import Message
from signoff.delivery.styled import Styled

# Chat services ring everyone's phone for these, even in plain text.
_MENTION = re.compile(r"((?<![\w/])@(?=(?:everyone|here|channel|all|room)\b)|<@)")
_HTTP_STATUS = re.compile(r"error=(\d{3})\b")
_SHORTEST_PART = 80


class AppriseUrl(Channel):
    """Any service that Apprise reaches. It gets plain text and no buttons."""

    apprise: SecretStr = Field(
        description="An Apprise URL. It holds credentials, so write `${NAME}` and keep it in .env."
    )

    @field_validator("apprise")
    @classmethod
    def _is_url(cls, secret: SecretStr) -> SecretStr:
        url = secret.get_secret_value().strip()
        if not re.match(r"\w{1,30}://", url):
            raise ValueError("this is not an Apprise URL. Write one such as slack://A/B/C.")
        protect(url)
        protect_environment({"url": url}, used=True)
        return SecretStr(url)

    @property
    def name(self) -> str:
        url = self.apprise.get_secret_value()
        return f"apprise:{url.partition(':')[0]}-{digest(url)[:8]}"

    def check(self, settings: Settings) -> None:
        self._service()

    def split(self, message: Message) -> list[Part]:
        service = self._service()
        text, files = message.render().plain, list(message.attachments)
        # Slack claims to take files, and drops them when it is reached through a webhook.
        if not service.attachment_support or "hook" in str(getattr(service, "mode", "")):
            drafts = (f"{file.name}:\n{file.text}" for file in files if file.name.endswith(".md"))
            text, files = "\n\n".join([text, *drafts]), []
        room = service.body_maxlen - len(REPEAT_NOTICE) - len(message.subject) - len("\r\n")
        pieces = Styled(_MENTION.sub("\\1\u200b", text)).split(max(room, _SHORTEST_PART))
        parts: list[Part] = [{"subject": message.subject, "text": piece.text} for piece in pieces]
        if parts:
            parts[-1]["files"] = [[file.name, file.text] for file in files if file.text]
        return parts

    def send(self, part: Part, settings: Settings, repeat: bool = False) -> str:
        from apprise import Apprise
        from apprise.attachment.memory import AttachMemory

        service = self._service()
        # Escaping can push a part over the limit, and by default the service would cut it short.
        service.overflow_mode = type(service.overflow_mode)("split")
        files = [AttachMemory(text, name) for name, text in part.get("files", ())]
        result = Apprise(service).notify(
            (REPEAT_NOTICE if repeat else "") + part["text"],
            part["subject"],
            body_format="text",
            attach=files or None,
            interpret_escapes=False,
            timeout=channel.SEND_SECONDS,
        )
        if result:
            return "accepted"
        # Apprise's own words may quote parts of the URL, so only the status is passed on.
        status = _HTTP_STATUS.search(" ".join(entry.message for entry in result.logs()))
        if status and status[1].startswith("4"):
            raise NotSent(f"the service refused it with HTTP {status[1]}")
        raise Unconfirmed(
            f"the service did not confirm it{f' (HTTP {status[1]})' if status else ''}"
        )

    def _service(self) -> Any:
        from apprise import Apprise

        # Both log parts of the URL, which are not struck as the whole of it is.
        logging.getLogger("apprise").propagate = False
        logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)
        if (service := Apprise.instantiate(self.apprise.get_secret_value())) is None:
            raise UserError(
                redact(f"Apprise cannot use the URL of the channel {self.name}."),
                "Check its scheme and parts against Apprise's list of services.",
            )
        return service
