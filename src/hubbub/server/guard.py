"""What every request passes before any route sees it, or any of its body is read."""

import ipaddress
import re
import time
from collections import Counter
from functools import partial
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hubbub.errors import StoreError
from hubbub.server.faults import plain_refusal, refusal
from hubbub.server.login import cookie_name
from hubbub.server.metrics import Metrics
from hubbub.store.credentials import Credential, Credentials
from hubbub.workspace import Workspace

# None of these holds any of the workspace's data.
OPEN_PATHS = frozenset({"/health", "/login", "/docs", "/openapi.json"})
OPEN_FOLDERS = ("/static/", "/docs/")
_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
_FORM_BYTES = 10_000
_BODIES_IN_MEMORY = 8
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+?)\.?)(?::\d+)?")


class Guard:
    def __init__(self, app: ASGIApp, ws: Workspace, metrics: Metrics, hosts: tuple[str, ...]) -> None:
        self._app, self._metrics = app, metrics
        self._settings = settings = ws.settings.server
        self._credentials = Credentials(ws.store)
        self._cookie = cookie_name(ws)
        public = urlsplit(settings.public_url).hostname or "localhost"
        self._hosts = {name.lower() for name in ("localhost", public, *hosts, *settings.allowed_hosts)}
        self._headers = _security_headers(settings.map_tiles)
        self._room = {"/api/signals": settings.max_writes, "/api/live": settings.max_feeds}
        self._busy: Counter[str] = Counter()
        self._bytes_held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started = Request(scope), time.perf_counter()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = [*message.get("headers", ()), *self._headers]
                if not scope["path"].startswith(OPEN_FOLDERS) and b"cache-control" not in dict(headers):
                    headers.append((b"cache-control", b"no-store"))
                message["headers"] = headers
                self._metrics.count_request(scope, message["status"], time.perf_counter() - started)
            await send(message)

        try:
            self._check_host(request)
            await self._admit(request)
            await self._run(request, receive, send_guarded)
        except HTTPException as error:
            if error.status_code == 401:
                request.state.next = f"{scope['path']}?{request.url.query}".rstrip("?")
                reply = refusal(request, 401, error.detail, {"WWW-Authenticate": "Bearer"})
            else:
                reply = plain_refusal(error.status_code, error.detail, error.headers)
            await reply(scope, receive, send_guarded)

    def _check_host(self, request: Request) -> None:
        """A site that points its own name at this machine must not be served as if it were us."""
        host = _HOST.fullmatch(request.headers.get("host", "").lower())
        if not host or not ((name := host[1] or host[2]) in self._hosts or _is_address(name)):
            raise HTTPException(400, "Unknown host name. Add it to server.allowed_hosts in hubbub.toml.")

    async def _admit(self, request: Request) -> None:
        path, changes = request.scope["path"], request.method not in _SAFE_METHODS
        request.state.caller = None
        if path in OPEN_PATHS or path.startswith(OPEN_FOLDERS):
            if changes and self._origin(request) == "foreign":
                raise HTTPException(403, "This request came from another site.")
            return
        request.state.caller = caller = await self._identify(request)
        request.state.identify_again = partial(self._identify, request)
        if changes and caller.kind == "session" and self._origin(request) != "own":
            raise HTTPException(403, "This request did not come from hubbub's own pages.")

    async def _identify(self, request: Request) -> Credential:
        if self._credentials.stale:
            try:
                await run_in_threadpool(self._credentials.refresh)
            except StoreError:
                raise HTTPException(503, "The store cannot be read.", {"Retry-After": "2"}) from None
        if header := request.headers.get("authorization"):
            scheme, _, token = header.partition(" ")
            if scheme.lower() == "bearer" and (key := self._credentials.find(token.strip(), "key")):
                return key
        if in_url := request.scope["query_string"] and request.query_params.get("key"):
            if (key := self._credentials.find(in_url, "key")) and key.query:
                return key
            if key:
                raise HTTPException(401, "Only a key for one saved query may go in a URL. Send this one in a header.")
        if session := self._credentials.find(request.cookies.get(self._cookie, ""), "session"):
            return session
        if header or in_url:
            raise HTTPException(401, "That key is not valid. Send one as `Authorization: Bearer KEY`.")
        if request.scope["path"].startswith(("/api/", "/metrics")):
            raise HTTPException(401, "Send a key as `Authorization: Bearer KEY`. `hubbub key create NAME` makes one.")
        raise HTTPException(401, "")

    def _origin(self, request: Request) -> str:
        """Browsers set both headers themselves, and no page can forge either."""
        site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
        if origin is None and site is None:
            return "unknown"
        host = request.headers["host"]
        ours = (f"http://{host}", f"https://{host}", self._settings.public_url.rstrip("/") or None)
        own = site == "same-origin" if site else origin in ours
        return "own" if own else "foreign"

    async def _run(self, request: Request, receive: Receive, send: Send) -> None:
        path, settings = request.scope["path"], self._settings
        if request.state.caller is None:
            lane, room, limit = "open", settings.max_writes, _FORM_BYTES
        else:
            lane = path if path in self._room else "other"
            room = self._room.get(path, settings.max_requests)
            limit = 1_000_000 * (settings.max_upload_mb if path.endswith("/files") else settings.max_body_mb)
        too_large = HTTPException(413, f"The body is over the limit of {limit / 1e6:g} MB. Send it in parts.")
        declared = request.headers.get("content-length", "")
        if declared.isdecimal() and int(declared) > limit:
            raise too_large
        if self._busy[lane] >= room:
            raise _overloaded()
        received = held = 0

        async def receive_limited() -> Message:
            nonlocal received, held
            message = await receive()
            size = len(message.get("body", b""))
            if (received := received + size) > limit:
                raise too_large
            if lane == "/api/signals":
                if size and self._bytes_held + size > _BODIES_IN_MEMORY * limit:
                    raise _overloaded()
                held, self._bytes_held = held + size, self._bytes_held + size
            return message

        self._busy[lane] += 1
        try:
            await self._app(request.scope, receive_limited, send)
        finally:
            self._busy[lane] -= 1
            self._bytes_held -= held


def _overloaded() -> HTTPException:
    return HTTPException(429, "The server is busy. Try again in a second.", {"Retry-After": "1"})


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _security_headers(map_tiles: str) -> list[tuple[bytes, bytes]]:
    tiles = "/".join(map_tiles.split("/")[:3]).replace("{s}", "*")
    policy = (
        "default-src 'self'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; "
        f"img-src 'self' data: blob: {tiles}"
    ).strip()
    return [
        (b"content-security-policy", policy.encode()),
        (b"x-content-type-options", b"nosniff"),
        (b"referrer-policy", b"same-origin"),
    ]
