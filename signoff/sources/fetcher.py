"""The only way to the web."""

import time
from collections.abc import Collection
from dataclasses import dataclass

import httpx2

from signoff.core.clock import Deadline
from signoff.sources.guard import GuardedTransport, PrivateAddress

USER_AGENT = "Signoff/0.1"
MAX_BYTES = 20_000_000
MAX_SECONDS = 30
MAX_REDIRECTS = 10
TRIES = 3


class Unreadable(Exception):
    """Why an address gave nothing to read, as a clause such as "HTTP 404"."""


@dataclass(frozen=True)
class Download:
    # Where the redirects ended.
    url: str
    status: int
    headers: httpx2.Headers
    body: bytes


class Fetcher:
    def __init__(self, allowed_hosts: Collection[str] = ()) -> None:
        self._client = httpx2.Client(
            transport=GuardedTransport(allowed_hosts),
            headers={"User-Agent": USER_AGENT},
            follow_redirects=True,
            max_redirects=MAX_REDIRECTS,
            timeout=10,
            trust_env=False,
        )

    def close(self) -> None:
        self._client.close()

    def get(self, url: str) -> Download:
        deadline = Deadline(MAX_SECONDS)
        for attempt in range(TRIES):
            time.sleep(0.25 * attempt)
            try:
                download = self._once(url, deadline)
            except PrivateAddress as host:
                raise Unreadable(
                    f"{host} is a private address; SIGNOFF_ALLOW_HOSTS can allow it"
                ) from None
            except (httpx2.TimeoutException, httpx2.NetworkError) as error:
                problem = f"no answer: {error}"
            except (httpx2.HTTPError, httpx2.InvalidURL) as error:
                raise Unreadable(str(error)) from None
            else:
                if download.status < 500:
                    return download
                problem = f"HTTP {download.status}"
        raise Unreadable(problem)

    def _once(self, url: str, deadline: Deadline) -> Download:
        body = bytearray()
        with self._client.stream("GET", url) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise Unreadable(f"larger than the limit of {MAX_BYTES // 1_000_000} MB")
                if not deadline.left:
                    raise Unreadable(f"slower than the limit of {MAX_SECONDS} s")
        return Download(str(response.url), response.status_code, response.headers, bytes(body))
