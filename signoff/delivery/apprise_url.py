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
from signoff.delivery.apprise_parts import parts_for, takes_files
from signoff.delivery.channel import REPEAT_NOTICE, Channel, NotSent, Part, Unconfirmed
from signoff.delivery.mail import send_mail, takes_our_mail
from signoff.delivery.message import Attachment, Message

_HTTP_STATUS = re.compile(r"error=(\d{3})\b")
_BODY_TAG = re.compile("<body[^>]*>")


class AppriseUrl(Channel):
    """Any service that Apprise reaches. It gets its own formatting, and no buttons."""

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
        return parts_for(self._service(), message)

    def takes_files(self) -> bool:
        return takes_files(self._service())

    def send(self, part: Part, settings: Settings, repeat: bool = False) -> str:
        from apprise import Apprise
        from apprise.attachment.memory import AttachMemory

        service, notice = self._service(), REPEAT_NOTICE if repeat else ""
        text, form = notice + part["text"], part.get("format", "text")
        html = _BODY_TAG.sub(lambda tag: tag[0] + notice, part.get("html", ""), count=1)
        files, charts = (
            [Attachment.restored(*file) for file in part.get(key, ())]
            for key in ("files", "charts")
        )
        if takes_our_mail(service):
            send_mail(service, part["subject"], text, html, charts, files)
            return "accepted"
        # Escaping can push a part over the limit, and by default the service would cut it short.
        service.overflow_mode = type(service.overflow_mode)("upstream" if html else "split")
        if form == "markdown" and service.service_name == "Slack":
            # It is in Slack's own markup already. Apprise's would show our backslashes.
            service.dialect_convert = lambda body, *_, **__: body
        result = Apprise(service).notify(
            html or text,
            part["subject"],
            body_format="html" if html else form,
            attach=[AttachMemory(f.data, f.name, f.media_type) for f in charts + files] or None,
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
        from apprise import Apprise, AppriseAsset

        # Both log parts of the URL, which are not struck as the whole of it is.
        logging.getLogger("apprise").propagate = False
        logging.getLogger("urllib3.connectionpool").setLevel(logging.ERROR)
        # By default a message is signed "Apprise", with a logo that is loaded from its site.
        asset = AppriseAsset(app_id="Signoff", app_desc="Signoff", image_url_mask="")
        if (service := Apprise.instantiate(self.apprise.get_secret_value(), asset)) is None:
            raise UserError(
                redact(f"Apprise cannot use the URL of the channel {self.name}."),
                "Check its scheme and parts against Apprise's list of services.",
            )
        return service
