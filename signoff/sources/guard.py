"""Keeps the fetcher off private networks."""

import socket
from collections.abc import Collection, Iterable
from ipaddress import IPv6Address, ip_address

import httpcore2
import httpx2


class PrivateAddress(Exception):
    """The host is on a private network, and the user has not allowed it."""


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        ip = ip.ipv4_mapped or ip.sixtofour or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


class GuardedTransport(httpx2.HTTPTransport):
    """Checks each connection as it is made, so redirects and DNS rebinding are covered too."""

    def __init__(self, allowed_hosts: Collection[str]) -> None:
        # httpx2 has no public way to set its pool's network backend.
        self._pool = httpcore2.ConnectionPool(
            max_connections=None, keepalive_expiry=5, network_backend=_Backend(allowed_hosts)
        )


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
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise httpcore2.ConnectError(f"no host is called {host}") from None
        *others, last = addresses = [str(entry[4][0]) for entry in found]
        name = f"[{host}]" if ":" in host else host
        allowed = any(form in self._allowed for form in (host, name, f"{name}:{port}"))
        if not allowed and not all(map(is_public, addresses)):
            raise PrivateAddress(f"{name}:{port}")
        # Connect to the very addresses that were checked, never to the name again.
        for address in others:
            try:
                return super().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return super().connect_tcp(last, port, timeout, local_address, socket_options)
