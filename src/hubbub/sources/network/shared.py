"""What all sources of one process share: connections, and their manners towards each host."""

import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import httpcore
import httpx

from hubbub.settings.sources import SourcesSettings
from hubbub.sources.network.errors import NetworkError, RefusedError
from hubbub.sources.network.guard import Dialler, Networks, Resolver, resolve
from hubbub.sources.network.reply import address

_HOSTS_REMEMBERED = 5_000
_FAULTS = (
    httpcore.TimeoutException,
    httpcore.NetworkError,
    httpcore.RemoteProtocolError,
    httpx.DecodingError,
)


@dataclass
class Host:
    slots: threading.Semaphore
    lock: threading.Lock = field(default_factory=threading.Lock)
    # Monotonic times before which the next page, or the next request for a path, must not be asked for.
    next_page: float = 0.0
    held: dict[str, float] = field(default_factory=dict)
    # By whether it was fetched as a typed address: when it expires, and its rules (None if unreachable).
    robots: dict[bool, tuple[float, Any]] = field(default_factory=dict)
    robots_lock: threading.Lock = field(default_factory=threading.Lock)

    def hold(self, path: str, seconds: float) -> None:
        now = time.monotonic()
        with self.lock:
            self.held = {key: until for key, until in self.held.items() if until > now} | {path: now + seconds}

    def page_turn(self, gap: float, patience: float) -> float:
        """Seconds until the next free turn, which is taken unless it is more than `patience` away."""
        with self.lock:
            now = time.monotonic()
            wait = max(0.0, self.next_page - now)
            if wait <= patience:
                self.next_page = now + wait + gap
            return wait


class Network:
    def __init__(self, settings: SourcesSettings | None = None, resolver: Resolver = resolve) -> None:
        self.settings = settings or SourcesSettings()
        self._diallers = {
            True: Dialler(resolver, None),
            False: Dialler(resolver, cast(Networks, self.settings.allow_private)),
        }
        self._pools: dict[tuple[bool, bool], httpcore.ConnectionPool] = {}
        self._hosts: dict[tuple[str, str, int | None], Host] = {}
        self._lock = threading.Lock()

    def host(self, url: httpx.URL) -> Host:
        key = (url.scheme, url.host, url.port)
        with self._lock:
            # Put back last, so that the host unused for longest is the one forgotten.
            host = self._hosts.pop(key, None) or Host(threading.Semaphore(self.settings.per_host))
            self._hosts[key] = host
            if len(self._hosts) > _HOSTS_REMEMBERED:
                del self._hosts[next(iter(self._hosts))]
            return host

    @contextmanager
    def connect(self, url: httpx.URL, typed: bool) -> Iterator[httpcore.NetworkStream]:
        """A bare connection for a WebSocket, under the same guard."""
        host, secure, timeout = url.raw_host.decode(), url.scheme == "wss", self.settings.timeout
        with _explained(url):
            stream = self._diallers[typed].connect_tcp(host, url.port or (443 if secure else 80), timeout)
            try:
                stream = stream.start_tls(tls(), host, timeout) if secure else stream
                yield stream
            finally:
                stream.close()

    @contextmanager
    def send(self, request: httpx.Request, typed: bool, timeout: float) -> Iterator[httpx.Response]:
        """One exchange, with its body still to read."""
        url = request.url
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        timeouts = dict.fromkeys(("connect", "write", "read"), timeout)
        with (
            _explained(url),
            self._pool(typed, url.scheme == "https").stream(
                request.method,
                target,
                headers=request.headers.raw,
                content=request.read(),
                extensions={"timeout": timeouts},
            ) as response,
        ):
            yield httpx.Response(response.status, headers=response.headers, stream=_Body(response))

    def _pool(self, typed: bool, secure: bool) -> httpcore.ConnectionPool:
        # Typed addresses have their own pool, so that no link borrows a connection to a private host.
        with self._lock:
            if (typed, secure) not in self._pools:
                self._pools[typed, secure] = httpcore.ConnectionPool(
                    ssl_context=tls() if secure else None,
                    max_connections=None,
                    max_keepalive_connections=32,
                    keepalive_expiry=5,
                    network_backend=self._diallers[typed],
                )
            return self._pools[typed, secure]

    def close(self) -> None:
        with self._lock:
            while self._pools:
                self._pools.popitem()[1].close()


class _Body(httpx.SyncByteStream):
    def __init__(self, response: httpcore.Response) -> None:
        self._response = response

    def __iter__(self) -> Iterator[bytes]:
        return self._response.iter_stream()


@cache
def tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@contextmanager
def _explained(url: httpx.URL) -> Iterator[None]:
    try:
        yield
    except httpcore.LocalProtocolError:  # its message would quote the header, which may be a token
        raise RefusedError(f"A header for {address(url)} holds a line break or is malformed.") from None
    except _FAULTS as error:
        cause = "it timed out" if isinstance(error, httpcore.TimeoutException) else str(error).rstrip(".")
        raise NetworkError(
            f"Cannot read {address(url)}: {cause}.", "Check the address and the network; hubbub keeps trying."
        ) from None
