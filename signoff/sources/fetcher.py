"""The only way to the web."""

import time
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from threading import Lock, Semaphore

import httpx2
from protego import Protego

from signoff.core.clock import Deadline
from signoff.core.network import advice
from signoff.core.settings import Settings
from signoff.sources.download import Download, Unreadable
from signoff.sources.guard import (
    DEADLINE,
    GuardedTransport,
    PrivateAddress,
    from_public_address,
    origin,
)

ROBOT_NAME = "Signoff"
MAX_BYTES = 20_000_000
MAX_ROBOTS_BYTES = 512_000
# For one address, with its retries and redirects.
MAX_SECONDS = 30.0
MAX_ROBOTS_SECONDS = 10.0
MAX_REDIRECTS = 10
MAX_PER_HOST = 4
TRIES = 3
FIRST_WAIT_SECONDS = 0.25

_HEADERS = {"Accept": "text/html, */*;q=0.8", "Accept-Encoding": "gzip, deflate"}
_TIMEOUTS = httpx2.Timeout(15, connect=5).as_dict()
_PASSING = (httpx2.TimeoutException, httpx2.NetworkError, httpx2.RemoteProtocolError)


class Disallowed(Unreadable):
    """The site's robots.txt forbids reading it."""


class _Unreachable(Unreadable):
    """The network or the server kept failing."""


@dataclass(frozen=True)
class Ask:
    """What a request holds besides its URL. None of it goes to any other host, scheme or port."""

    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    body: bytes | None = field(default=None, repr=False)
    # robots.txt speaks to crawlers, not to the holder of an account or to its own reader.
    crawling: bool = True


@dataclass
class _Visit:
    """What the requests for one address share. Cookies last no longer, and stay with their host."""

    seconds: float
    truncate_at: int | None = None
    # For a request that a page makes: when its reading ends, and whether it is kept off even
    # the private hosts that are allowed.
    until: Deadline | None = None
    public_only: bool = False
    spent: float = 0
    cookies: defaultdict[str, httpx2.Cookies] = field(
        default_factory=lambda: defaultdict(httpx2.Cookies)
    )

    @property
    def left(self) -> float:
        return min(self.seconds - self.spent, self.until.left if self.until else self.seconds)


class _Host:
    def __init__(self) -> None:
        self.turns = Semaphore(MAX_PER_HOST)
        self.reading_robots = Lock()
        self.robots: Protego | Unreadable | None = None


class Fetcher:
    """Safe to share among threads.

    `permit` is called with the URL before every request, and may raise `Unreadable`.
    Nothing is requested once `deadline` has passed. With no `settings`, the environment gives them.
    """

    def __init__(
        self,
        allowed_hosts: Collection[str] = (),
        permit: Callable[[str], None] = lambda url: None,
        deadline: Deadline | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.settings = settings
        contact = (settings or Settings()).signoff_contact
        about = filter(None, ["compatible", f"{ROBOT_NAME}/0.1", contact])
        self.user_agent = f"Mozilla/5.0 ({'; '.join(about)})"
        self._transport = GuardedTransport(allowed_hosts)
        self._public_transport = GuardedTransport(())
        self._permit = permit
        self._deadline = deadline
        self._hosts: dict[str, _Host] = {}
        self.on_close = ExitStack()
        self.on_close.callback(self._transport.close)
        self.on_close.callback(self._public_transport.close)

    def close(self) -> None:
        self.on_close.close()

    def within(self, seconds: float) -> Deadline:
        """A time limit that ends no later than the run's."""
        return Deadline(min(seconds, self._deadline.left) if self._deadline else seconds)

    def get(self, url: str, ask: Ask | None = None) -> Download:
        """The server's last answer, which may be a 404. Raises `Unreadable` if it gave none."""
        with _valid_address():
            return self._follow(*sign_in(httpx2.URL(url), ask or Ask()), _Visit(MAX_SECONDS))

    def relay(self, url: str, ask: Ask, until: Deadline, *, public_only: bool) -> Download:
        """One request for a browser, which follows redirects and keeps cookies itself."""
        visit = _Visit(MAX_SECONDS, until=until, public_only=public_only)
        with _valid_address():
            return self._request(httpx2.URL(url), ask, visit)

    def _follow(self, url: httpx2.URL, ask: Ask, visit: _Visit) -> Download:
        for _ in range(MAX_REDIRECTS + 1):
            download = self._request(url, ask, visit)
            location = download.headers.get("location")
            if download.status not in (301, 302, 303, 307, 308) or not location:
                return download
            target = url.join(location).copy_with(userinfo=b"")
            url, ask = target, redirected(ask, download.status, origin(url) == origin(target))
        raise Unreadable(f"more than the limit of {MAX_REDIRECTS} redirects")

    def _request(self, url: httpx2.URL, ask: Ask, visit: _Visit) -> Download:
        if url.scheme not in ("http", "https") or not url.host:
            raise Unreadable("it does not lead to an http or https address")
        self._permit(str(url))
        if ask.crawling:
            self._obey_robots(url)
        return self._retrying(url, ask, visit)

    def _retrying(self, url: httpx2.URL, ask: Ask, visit: _Visit) -> Download:
        for attempt in range(1, TRIES + 1):
            wait = FIRST_WAIT_SECONDS * attempt
            try:
                download = self._in_turn(url, ask, visit)
            except _PASSING as error:
                slow = f"slower than the limit of {visit.seconds:g} s"
                silent = f"no answer ({error}){advice(error)}"
                problem: Unreadable = _Unreachable(silent if visit.left > 0 else slow)
            except httpx2.ProxyError as error:
                raise _Unreachable(f"the proxy refused it ({error})") from None
            except (httpx2.HTTPError, ValueError) as error:
                raise Unreadable(f"a broken answer ({error})") from None
            except PrivateAddress as refusal:
                mend = "SIGNOFF_ALLOW_HOSTS can allow it"
                why = "a public page may not reach it" if visit.public_only else mend
                raise Unreadable(f"{refusal}; {why}") from None
            else:
                if download.status == 407:
                    raise _Unreachable("the proxy refused it (407 Proxy Authentication Required)")
                if download.status not in (408, 429) and not 500 <= download.status < 600:
                    return download
                kind = _Unreachable if download.status >= 500 else Unreadable
                problem = kind(f"HTTP {download.status}")
                asked = download.headers.get("retry-after", "")
                wait = max(wait, float(asked) if asked.isdecimal() else 0)
            if attempt == TRIES or wait >= visit.left:
                break
            time.sleep(wait)
            visit.spent += wait
        raise problem

    def _in_turn(self, url: httpx2.URL, ask: Ask, visit: _Visit) -> Download:
        # The clock stands still in the queue, or a long list on one host would time out.
        with self._host(url).turns:
            if self._deadline and not self._deadline.left:
                raise Unreadable("the run's time limit was reached")
            started = time.monotonic()
            DEADLINE.set(Deadline(visit.left))
            try:
                return self._exchange(url, ask, visit)
            finally:
                visit.spent += time.monotonic() - started

    def _exchange(self, url: httpx2.URL, ask: Ask, visit: _Visit) -> Download:
        headers, cookies = httpx2.Headers(_HEADERS), visit.cookies[origin(url)]
        headers["User-Agent"] = self.user_agent
        headers.update(ask.headers)
        request = httpx2.Request(
            ask.method, url, headers=headers, content=ask.body, extensions={"timeout": _TIMEOUTS}
        )
        cookies.set_cookie_header(request)
        transport = self._public_transport if visit.public_only else self._transport
        with closing(transport.handle_request(request)) as response:
            response.request = request
            cookies.extract_cookies(response)
            body = _read(response, visit.truncate_at)
        private = not from_public_address(response)
        return Download(str(url), response.status_code, response.headers, body, private)

    def _obey_robots(self, url: httpx2.URL) -> None:
        host = self._host(url)
        with host.reading_robots:
            robots = host.robots = host.robots or self._read_robots(url)
        if isinstance(robots, Unreadable):
            raise Unreadable(str(robots))
        if not robots.can_fetch(str(url), ROBOT_NAME):
            raise Disallowed("the site's robots.txt forbids reading it")

    def _read_robots(self, url: httpx2.URL) -> Protego | Unreadable:
        """As RFC 9309 has it, any 4xx allows everything, and a 5xx or no answer nothing."""
        visit = _Visit(min(MAX_ROBOTS_SECONDS, MAX_SECONDS), truncate_at=MAX_ROBOTS_BYTES)
        try:
            download = self._follow(url.join("/robots.txt"), Ask(crawling=False), visit)
        except _Unreachable as fault:
            return Unreadable(f"{fault}, even for the site's robots.txt")
        except (Unreadable, httpx2.InvalidURL):
            # If we refuse the host, the request for the page will say so.
            return Protego.parse("")
        rules = download.body if download.status == 200 else b""
        return Protego.parse(rules.decode("utf-8-sig", errors="replace"))

    def _host(self, url: httpx2.URL) -> _Host:
        return self._hosts.setdefault(origin(url), _Host())


@contextmanager
def _valid_address() -> Iterator[None]:
    try:
        yield
    except (httpx2.InvalidURL, UnicodeError) as error:
        raise Unreadable(f"not a valid address ({error})") from None


def sign_in(url: httpx2.URL, ask: Ask) -> tuple[httpx2.URL, Ask]:
    """Move a name and password out of the URL, where links would inherit them."""
    if not url.userinfo:
        return url, ask
    basic = b64encode(f"{url.username}:{url.password}".encode()).decode()
    headers = {"Authorization": f"Basic {basic}", **ask.headers}
    return url.copy_with(userinfo=b""), replace(ask, headers=headers)


def redirected(ask: Ask, status: int, same_origin: bool) -> Ask:
    if status not in (307, 308):
        ask = replace(ask, method="GET", body=None)
    if same_origin:
        return ask
    if ask.body:
        raise Unreadable("it redirects to another host, which is not sent the request's body")
    return replace(ask, headers={})


def _read(response: httpx2.Response, truncate_at: int | None) -> bytes:
    """Counted as it is decompressed, so that a small download cannot swell."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if truncate_at and len(body) > truncate_at:
            return bytes(body[:truncate_at].rpartition(b"\n")[0])
        if len(body) > MAX_BYTES:
            raise Unreadable(f"larger than the limit of {MAX_BYTES / 1e6:g} MB")
    return bytes(body)
