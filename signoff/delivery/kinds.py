"""The kinds of channel, by the key that names each in a deployment."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from signoff.core.plugins import Plugins
from signoff.core.spec import by_key
from signoff.delivery.apprise_url import AppriseUrl
from signoff.delivery.channel import Channel
from signoff.delivery.telegram import TelegramChat

KINDS: dict[str, type[Channel]] = {"telegram": TelegramChat, "apprise": AppriseUrl}
PLUGINS = Plugins[Channel]("signoff.channels", Channel)

AnyChannel = Annotated[
    SerializeAsAny[Channel], BeforeValidator(lambda data, info: by_key(KINDS, data, info, PLUGINS))
]
