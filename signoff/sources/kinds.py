"""The kinds of source, by the key that names each in a deployment."""

from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from signoff.core.plugins import Plugins
from signoff.core.spec import by_key
from signoff.sources.files import FileSource
from signoff.sources.reports import ReportSource
from signoff.sources.source import Source
from signoff.sources.sql import SqlSource
from signoff.sources.web import UrlSource

KINDS: dict[str, type[Source]] = {
    "url": UrlSource,
    "file": FileSource,
    "sql": SqlSource,
    "report": ReportSource,
}
PLUGINS = Plugins[Source]("signoff.sources", Source)

AnySource = Annotated[
    SerializeAsAny[Source], BeforeValidator(lambda data, info: by_key(KINDS, data, info, PLUGINS))
]
