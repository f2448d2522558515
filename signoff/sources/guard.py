"""Keeps every connection off private networks, and within its time."""

import socket
import ssl
from collections.abc import Collection, Iterable
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from itertools import chain, zip_longest
from typing import Any

import httpcore2
import httpx2
from publicsuffixlist import PublicSuffixList

from signoff.core.clock import Deadline
from signoff.core.network import proxy_for, trust

_NAT64 = IPv6Network("64:ff9b::/96")
# A route that is dead gives no answer at all, and must leave time for the host's next address.
NEXT_ADDRESS_SECONDS = 2.0

# A timeout covers one read, so a server that drips its headers would never meet it.
DEADLINE: ContextVar[Deadline] = ContextVar("deadline")


class PrivateAddress(Exception):
    """The host is or may be on a private network, and the user has not allowed it."""


def is_public(address: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by what it wraps."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip.is_site_local:
            return False
        translated = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def from_public_address(response: httpx2.Response) -> bool:
    return bool(response.extensions["public"])


def host_and_port(url: httpx2.URL) -> str:
    """As an entry of `allowed_hosts` spells it."""
    return _with_port(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))


def origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{host_and_port(url)}"


def _with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class GuardedTransport(httpx2.BaseTransport):
    """Checks each connection as it is made, so redirects and DNS rebinding are covered too.

    A proxy makes the connection itself, so there the host is checked before the proxy hears of it.
    """

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        self._allowed = allowed_hosts
        self._pools: dict[str | None, _Pool] = {}
        self._look_up = cache(_look_up)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        url = request.url
        proxy = proxy_for(origin(url))
        addresses = self._look_up(url.raw_host.decode()) if proxy else []
        # What is on this network is reached directly, or refused there.
        if not proxy or not all(map(is_public, addresses)):
            response = self._pool(None).handle_request(request)
            response.extensions["public"] = response.extensions["network_stream"].public
            return response
        if not addresses:
            self._check_name(url)
        response = self._pool(proxy).handle_request(request)
        response.extensions["public"] = bool(addresses) or _is_public_name(url)
        return response

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.close()

    def _check_name(self, url: httpx2.URL) -> None:
        """Only the proxy knows where this leads. A certificate shows that it is the named site."""
        host = host_and_port(url)
        if _is_allowed(host, self._allowed):
            return
        if not _is_public_name(url):
            raise PrivateAddress(f"{host} is a private address")
        if url.scheme != "https":
            raise PrivateAddress(f"{host} has no https, and only the proxy knows its address")

    def _pool(self, proxy: str | None) -> "_Pool":
        return self._pools.get(proxy) or self._pools.setdefault(proxy, _Pool(self._allowed, proxy))


class _Pool(httpx2.HTTPTransport):
    def __init__(self, allowed_hosts: Collection[str], proxy: str | None) -> None:
        through = None
        if proxy:
            given = httpx2.Proxy(proxy)
            secure = trust() if given.url.scheme == "https" else None
            through = httpcore2.Proxy(str(given.url), given.raw_auth, ssl_context=secure)
            allowed_hosts = [given.url.raw_host.decode()]
        # httpx2 has no public way to set its pool's network backend.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=trust(),
            proxy=through,
            max_connections=None,
            max_keepalive_connections=64,
            keepalive_expiry=5,
            network_backend=_Backend(allowed_hosts, to_proxy=bool(proxy)),
        )


class _Backend(httpcore2.SyncBackend):
    def __init__(self, allowed_hosts: Collection[str], *, to_proxy: bool) -> None:
        self._allowed = allowed_hosts
        self._to_proxy = to_proxy

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.NetworkStream:
        addresses, named = _look_up(host), _with_port(host, port)
        if not _is_allowed(named, self._allowed) and not all(map(is_public, addresses)):
            raise PrivateAddress(f"{named} is a private address")
        failure = f"no host is called {host}"
        # Connect to the very addresses that were checked, never to the name again.
        for address in addresses:
            seconds = _in_time(timeout if address == addresses[-1] else NEXT_ADDRESS_SECONDS)
            try:
                return _TimedStream(super().connect_tcp(address, port, seconds), is_public(address))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout, OverflowError) as error:
                failure = str(error)
        raise httpcore2.ConnectError(f"at the proxy: {failure}" if self._to_proxy else failure)


def _look_up(host: str) -> list[str]:
    """IPv4 and IPv6 by turns. IPv4 is first, since it is the one that is seldom dead."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    addresses = dict.fromkeys(str(entry[4][0]) for entry in found)
    families = ([one for one in addresses if (":" in one) == six] for six in (False, True))
    return list(filter(None, chain.from_iterable(zip_longest(*families))))


def _is_allowed(host_with_port: str, allowed: Collection[str]) -> bool:
    host = host_with_port.rpartition(":")[0]
    return any(name in allowed for name in (host_with_port, host, host.strip("[]")))


def _is_public_name(url: httpx2.URL) -> bool:
    """Not `wiki`, `wiki.corp` or `wiki.internal`."""
    return bool(_suffixes().privatesuffix(url.raw_host.decode()))


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)


class _TimedStream(httpcore2.NetworkStream):
    def __init__(self, stream: httpcore2.NetworkStream, public: bool) -> None:
        self._stream = stream
        self.public = public

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        return self._stream.read(max_bytes, _in_time(timeout))

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _in_time(timeout))

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self,
        ssl_context: ssl.SSLContext,
        server_hostname: str | None = None,
        timeout: float | None = None,
    ) -> httpcore2.NetworkStream:
        secured = self._stream.start_tls(ssl_context, server_hostname, _in_time(timeout))
        return _TimedStream(secured, self.public)

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


def _in_time(timeout: float | None) -> float:
    if not (left := DEADLINE.get().left):
        raise httpcore2.ReadTimeout("timed out")
    return min(left, timeout or left)
