"""Sources on the web."""

from pydantic import Field

from signoff.core.secrets import without_password
from signoff.core.snapshot import Snapshot
from signoff.sources.fetcher import Fetcher, Unreadable
from signoff.sources.page import read_page
from signoff.sources.source import Source, Surroundings


class UrlSource(Source):
    """A page, feed, PDF or JSON API, told apart by what comes back."""

    url: str = Field(pattern=r"^https?://\S+$", description="Its address.")

    @property
    def address(self) -> str:
        return without_password(self.url)

    def read(self, around: Surroundings) -> list[Snapshot]:
        return [read_url(self.url, around.fetcher)]


def read_url(url: str, fetcher: Fetcher) -> Snapshot:
    """Raises `Unreadable`."""
    download = fetcher.get(url)
    if download.status >= 300:
        raise Unreadable(f"HTTP {download.status}")
    return read_page(without_password(url), download)
