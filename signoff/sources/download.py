"""What an address gave. Parsing processes load this, so it loads no HTTP client."""

from collections.abc import Mapping
from dataclasses import dataclass


class Unreadable(Exception):
    """Why an address gave nothing to read, as a clause such as "HTTP 404"."""


@dataclass(frozen=True)
class Download:
    # Where the redirects ended.
    url: str
    status: int
    # Looked up by names in lower case.
    headers: Mapping[str, str]
    body: bytes
    # It came from a private network.
    private: bool = False
