"""One source's way to the network."""

import threading
import time
from base64 import b64encode
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import httpx

from hubbub.sources.network import robots as robots_txt
from hubbub.sources.network.errors import NetworkError, RefusedError, SourceError, StatusError, Stopped
from hubbub.sources.network.reply import Reply, address, same_origin
from hubbub.sources.network.shared import Network
from hubbub.sources.network.waits import asked_wait, back_off

_REDIRECTS, _PERMANENT = {301, 302, 303, 307, 308}, {301, 308}
_PASSING = {408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524}
_HEADERS_FOR_ANY_HOST = {"user-agent", "accept", "accept-encoding", "if-none-match", "if-modified-since"}
# A whole body may take this many timeouts, so that a trickle cannot hold a source for ever.
_TIMEOUTS_PER_BODY = 10
_LONGEST_LINE = 5_000_000


@dataclass(frozen=True)
class _Call:
    request: httpx.Request
    typed: bool
    robots: bool
    limit: int


class Http:
    """Safe to share between threads. Unless `trusted`, no address counts as typed by the owner."""

    def __init__(
        self, network: Network | None = None, *, trusted: bool = True, stop: threading.Event | None = None
    ) -> None:
        self.network = network or Network()
        self.settings = self.network.settings
        self.trusted = trusted
        self._stop = stop or threading.Event()

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(max(0.0, seconds)):
            raise Stopped

    def get(self, url: str, **options: Any) -> Reply:
        return self.request("GET", url, **options)

    def post(self, url: str, **options: Any) -> Reply:
        return self.request("POST", url, **options)

    def request(
        self,
        method: str,
        url: str,
        *,
        link: bool = False,
        robots: bool = False,
        accept: Collection[int] = (),
        attempts: int | None = None,
        limit: int | None = None,
        **parts: Any,
    ) -> Reply:
        """Follows redirects, and tries again after a passing fault.

        `link`: the address came from data, so it may not be private. `robots`: it is a web page, so robots.txt
        and the delay between pages apply. A status from 400 up raises StatusError unless it is in `accept`.
        `parts` are `params`, `headers`, `json`, `data` and `auth` (a user and a password).
        """
        request = self._build(method, url, **parts)
        call = _Call(request, self.trusted and not link, robots, limit or self.settings.body_limit)
        failures = 0
        while True:
            try:
                reply = self._follow(call)
                if reply.status < 400 or reply.status in accept:
                    return reply
                raise StatusError(reply, asked_wait(reply.status, reply.headers))
            except (NetworkError, StatusError) as error:
                failures += 1
                lasting = isinstance(error, StatusError) and error.status not in _PASSING
                too_long = (error.retry_after or 0) > self.settings.longest_wait
                if lasting or too_long or failures >= (attempts or self.settings.attempts):
                    raise
                self.sleep(back_off(failures, self.settings.first_wait, self.settings.longest_wait))

    @contextmanager
    def lines(
        self, url: str, *, silence: float | None = None, link: bool = False, **parts: Any
    ) -> Iterator[Iterator[bytes]]:
        """Opens an endless reply, to read its lines. `silence` seconds without a byte raise NetworkError."""
        request = self._build("GET", url, **parts)
        with self.network.send(request, self.trusted and not link, silence or self.settings.timeout) as response:
            if response.status_code != 200:
                body = self._body(request, response, self.settings.body_limit)
                reply = Reply(response.status_code, response.headers, body, str(request.url))
                raise StatusError(reply, asked_wait(reply.status, reply.headers))
            yield self._split(request, response)

    def _split(self, request: httpx.Request, response: httpx.Response) -> Iterator[bytes]:
        rest = b""
        for chunk in response.iter_bytes():
            self.sleep(0)
            *lines, rest = (rest + chunk).split(b"\n")
            yield from (line.removesuffix(b"\r") for line in lines)
            if len(rest) > _LONGEST_LINE:
                raise NetworkError(f"{address(request.url)} sent a line of over {_LONGEST_LINE:,} bytes.")

    def _build(
        self,
        method: str,
        url: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        auth: tuple[str, str] | None = None,
        **body: Any,
    ) -> httpx.Request:
        target = _web_address(url)
        if given := {name: value for name, value in (params or {}).items() if value is not None}:
            target = target.copy_merge_params(given)
        sent = httpx.Headers({"User-Agent": self.settings.user_agent, "Accept-Encoding": "gzip"}, "utf-8")
        sent["Accept"] = "*/*"
        if auth := auth or ((target.username, target.password) if target.username else None):
            sent["Authorization"] = "Basic " + b64encode(":".join(auth).encode()).decode()
        sent.update(httpx.Headers(headers, "utf-8"))
        return httpx.Request(method, target.copy_with(userinfo=b""), headers=sent, **body)

    def _follow(self, call: _Call) -> Reply:
        first, moved_to, permanent = call.request.url, None, True
        for _ in range(self.settings.redirects + 1):
            reply = self._exchange(call)
            if reply.status not in _REDIRECTS or "location" not in reply.headers:
                return replace(reply, moved_to=moved_to)
            self._wait(asked_wait(reply.status, reply.headers) or 0, call.request.url)
            call = _redirected(call, reply)
            if permanent := permanent and reply.status in _PERMANENT:
                moved_to = str(call.request.url)
        raise RefusedError(f"{address(first)} redirects more than {self.settings.redirects} times.")

    def _exchange(self, call: _Call) -> Reply:
        url = call.request.url
        host = self.network.host(url)
        if call.robots:
            gap = robots_txt.page_gap(self, url, call.typed)
            self._wait(host.page_turn(gap, max(gap, self.settings.longest_wait)), url, gap)
        self._wait(host.held.get(url.path, 0) - time.monotonic(), url)
        with host.slots, self.network.send(call.request, call.typed, self.settings.timeout) as response:
            body = self._body(call.request, response, call.limit)
        if wait := asked_wait(response.status_code, response.headers):
            host.hold(url.path, wait)
        return Reply(response.status_code, response.headers, body, str(url))

    def _wait(self, seconds: float, url: httpx.URL, patience: float = 0) -> None:
        if seconds > max(patience, self.settings.longest_wait):
            raise SourceError(
                f"{url.host} allows the next request in {seconds:.0f} s.",
                "hubbub waits for it. If it keeps happening, poll less often.",
                retry_after=seconds,
            )
        self.sleep(seconds)

    def _body(self, request: httpx.Request, response: httpx.Response, limit: int) -> bytes:
        # gzip alone swells a chunk a thousandfold at most; other or stacked encodings have no such bound.
        encoding = response.headers.get("content-encoding", "").lower()
        if "," in encoding or encoding in ("br", "zstd"):
            raise RefusedError(f"{address(request.url)} used an encoding that was not asked for.")
        deadline = time.monotonic() + self.settings.timeout * _TIMEOUTS_PER_BODY
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            self.sleep(0)
            if len(body) > limit:
                raise RefusedError(
                    f"The reply of {address(request.url)} is over {limit:,} bytes.",
                    "The limit is sources.body_limit." if limit == self.settings.body_limit else "",
                )
            if time.monotonic() > deadline:
                raise NetworkError(f"{address(request.url)} sends its reply too slowly.")
        return bytes(body)


def _web_address(url: str, base: httpx.URL | None = None) -> httpx.URL:
    try:
        target = base.join(url) if base else httpx.URL(url)
        if target.scheme in ("http", "https") and target.host and 0 < (target.port or 80) < 65536:
            return target
    except (httpx.InvalidURL, ValueError):
        pass
    raise RefusedError("That is not a web address.", "It must start with http:// or https://.")


def _redirected(call: _Call, reply: Reply) -> _Call:
    old = call.request
    url = _web_address(reply.headers["location"], old.url).copy_with(userinfo=b"")
    upgraded = old.url.host == url.host and url.scheme == "https" and not (url.port or old.url.port)
    at_home = upgraded or same_origin(old.url, url)
    if at_home and reply.status in (307, 308):
        method, content = old.method, old.content
    else:
        method, content = "GET", b""
    # Credentials and the owner's trust stay with the server that they were meant for.
    headers = {
        name: value
        for name, value in old.headers.items()
        if name in _HEADERS_FOR_ANY_HOST or (at_home and name not in ("host", "content-length"))
    }
    request = httpx.Request(method, url, headers=httpx.Headers(headers, "utf-8"), content=content)
    return replace(call, request=request, typed=call.typed and at_home)
