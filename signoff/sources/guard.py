"""Keeps every connection off private networks, and within its time."""

import socket
import ssl
from collections.abc import Collection, Iterable
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any

import httpcore2
import httpx2

from signoff.core.clock import Deadline

_NAT64 = IPv6Network("64:ff9b::/96")

# A timeout covers one read, so a server that drips its headers would never meet it.
DEADLINE: ContextVar[Deadline] = ContextVar("deadline")


class PrivateAddress(Exception):
    """The host is on a private network, and the user has not allowed it."""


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
    stream: _TimedStream = response.extensions["network_stream"]
    return stream.public


def host_and_port(url: httpx2.URL) -> str:
    """As an entry of `allowed_hosts` spells it."""
    return _with_port(url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80))


def origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{host_and_port(url)}"


def _with_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class GuardedTransport(httpx2.HTTPTransport):
    """Checks each connection as it is made, so redirects and DNS rebinding are covered too."""

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        # httpx2 has no public way to set its pool's network backend.
        self._pool = httpcore2.ConnectionPool(
            ssl_context=_trust(),
            max_connections=None,
            max_keepalive_connections=64,
            keepalive_expiry=5,
            network_backend=_Backend(allowed_hosts),
        )


@cache
def _trust() -> ssl.SSLContext:
    """Left to itself, the pool would load every certificate again for each connection."""
    return httpx2.create_ssl_context()


class _Backend(httpcore2.SyncBackend):
    def __init__(self, allowed_hosts: Collection[str]) -> None:
        self._allowed = allowed_hosts

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.NetworkStream:
        failure: Exception = httpcore2.ConnectError(f"{host} has no address")
        # Connect to the very addresses that were checked, never to the name again.
        for address in self._checked_addresses(host, port):
            try:
                stream = super().connect_tcp(address, port, _in_time(timeout))
                return _TimedStream(stream, is_public(address))
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout) as error:
                failure = error
        raise failure

    def _checked_addresses(self, host: str, port: int) -> list[str]:
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError, OverflowError):
            raise httpcore2.ConnectError(f"no host is called {host}") from None
        addresses = [str(entry[4][0]) for entry in found]
        spellings = (host, f"[{host}]", _with_port(host, port))
        if any(name in self._allowed for name in spellings) or all(map(is_public, addresses)):
            return addresses
        raise PrivateAddress(_with_port(host, port))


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
