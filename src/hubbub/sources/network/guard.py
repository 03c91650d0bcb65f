"""Connections that reach public addresses only."""

import socket
from collections.abc import Callable, Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import httpcore

from hubbub.sources.network.errors import RefusedError

Resolver = Callable[[str], list[str]]
Networks = Sequence[IPv4Network | IPv6Network]
_NAT64 = IPv6Network("64:ff9b::/96")


def resolve(host: str) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def is_public(text: str, allowed: Networks = ()) -> bool:
    ip = ip_address(text)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        ip = carried or ip
    if any(ip in network for network in allowed):
        return True
    return ip.is_global and not (ip.is_multicast or ip.is_reserved or getattr(ip, "is_site_local", False))


class Dialler(httpcore.SyncBackend):
    """Resolves a name once and dials that very answer, so that a changed answer cannot slip past the check.

    With `allowed` as None, any address may be dialled.
    """

    def __init__(self, resolver: Resolver, allowed: Networks | None) -> None:
        self._resolver, self._allowed = resolver, allowed

    def _addresses(self, host: str) -> list[str]:
        try:
            found = self._resolver(host)
        except (OSError, UnicodeError):
            found = []
        if not found:
            raise httpcore.ConnectError("its name is unknown")
        if self._allowed is not None and not all(is_public(ip, self._allowed) for ip in found):
            raise RefusedError(
                f"{host} is a private address, which only an address typed by the owner may reach.",
                "To allow it, add its network to sources.allow_private in hubbub.toml.",
            )
        return found

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.NetworkStream:
        *others, last = self._addresses(host)[:4]
        for ip in others:
            try:
                return super().connect_tcp(ip, port, timeout)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return super().connect_tcp(last, port, timeout)
