"""Mastodon: a hashtag's timeline on one server, polled or streamed."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec
from pydantic import Field, model_validator

from hubbub.signal import Deletion, Record, Signal
from hubbub.sources.context import Context
from hubbub.sources.live.replies import BaseUrl, json_object, not_json, unexpected
from hubbub.sources.network import NetworkError, SourceError, StatusError, same_origin
from hubbub.sources.posts import records_of
from hubbub.sources.posts.mastodon import NETWORK
from hubbub.sources.reader import Checkpoint, Duration, Items, Reader, ReaderSettings, SecretVariable
from hubbub.sources.times import optional_time

_PAGE = 40
# The server sends a heartbeat every 15 seconds.
_SILENCE = 45
_TAG_PAGE = re.compile(r"(https?://[^/]+)/tags/([^/?#]+)/?")
_TAG = re.compile(r"#?([^\s#@/?&.,]+)(?:@([\w.:-]+))?")


class MastodonSettings(ReaderSettings):
    target: str = Field(description="A hashtag, as trains or trains@mastodon.social, or the address of its page.")
    every: Duration = Field(default=120, description="Time between polls.")
    stream: bool = Field(default=False, description="Stream as well as poll. Needs a user's token.")
    back: Duration = Field(default=7 * 86_400, description="How far back the first load goes.")
    recheck: int = Field(
        default=80, ge=0, le=400, description="How many of the latest posts each poll checks for edits and deletes."
    )
    token_env: SecretVariable = Field(default="", description="The variable with a token that has read:statuses.")
    base_url: BaseUrl = Field(default="https://mastodon.social", description="The server, if the target names none.")

    @model_validator(mode="after")
    def _consistent(self) -> "MastodonSettings":
        self.timeline()
        if self.stream and not self.token_env:
            raise ValueError("streaming needs a user's token: give token_env")
        return self

    def timeline(self) -> tuple[str, str]:
        """The server's address, and the tag."""
        if page := _TAG_PAGE.fullmatch(self.target):
            return page[1], unquote(page[2])
        if tag := _TAG.fullmatch(self.target):
            return f"https://{tag[2]}" if tag[2] else self.base_url, tag[1]
        raise ValueError("give one hashtag, as trains, trains@mastodon.social or https://mastodon.social/tags/trains")


class _Cursor(msgspec.Struct):
    # The first load goes back to this time. While it is under way, `older` is its place.
    since: float
    older: str | None = None
    newest: str | None = None
    # The addresses of the latest statuses, by this server's ids.
    recent: dict[str, str] = {}


class MastodonReader(Reader[MastodonSettings]):
    """Posts with a hashtag, as one Mastodon server sees them."""

    owner_only = False
    adjustable = ("stream", "recheck")

    def __init__(self, settings: MastodonSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._server, self._tag = settings.timeline()
        self._cursor = _Cursor(0)

    @property
    def streams(self) -> bool:
        return self.settings.stream and not self.context.once

    def read(self, cursor: Any) -> Items:
        self._cursor = msgspec.convert(cursor or {"since": time.time() - self.settings.back}, _Cursor)
        try:
            yield from self._stream() if self.streams else self._poll()
        except StatusError as error:
            if error.status not in (401, 422) or self.settings.token_env:
                raise
            remedy = "Add the source again with --token-env, or use another server."
            raise SourceError(f"{self._server} shows its timelines only to its users.", remedy) from None

    def _poll(self) -> Items:
        cursor = self._cursor
        if cursor.newest is None:
            page = self._page()
            yield from self._records(page)
            if page:
                cursor.newest, cursor.older = _newest(page), self._older(page)
            else:
                self.context.warn(f"{self._server} shows no posts for #{self._tag}, or has its feeds switched off.")
            yield self._checkpoint()
        else:
            # `min_id` gives the statuses right after it, where `since_id` would skip to the newest.
            while (page := self._page(min_id=cursor.newest)) and _order(_newest(page)) > _order(cursor.newest):
                yield from self._records(page)
                cursor.newest = _newest(page)
                yield self._checkpoint()
            yield from self._recheck()
        while cursor.older:
            page = self._page(max_id=cursor.older)
            yield from self._records(page)
            cursor.older = self._older(page) if page and _order(_oldest(page)) < _order(cursor.older) else None
            yield self._checkpoint()

    def _older(self, page: list[Any]) -> str | None:
        """Statuses are in the order of their arrival, so one old status does not end the first load."""
        times = filter(None, (optional_time(status.get("created_at")) for status in page))
        return _oldest(page) if any(moment.timestamp() >= self._cursor.since for moment in times) else None

    def _recheck(self) -> Items:
        """Reads the latest statuses again. One that has left the timeline is asked for, in case it was deleted."""
        missing, place = dict(self._cursor.recent), None
        for _ in range(self.settings.recheck // _PAGE + 2):
            if not missing or (place and _order(place) <= min(map(_order, missing))):
                break
            if not (page := self._page(max_id=place)):
                break
            yield from self._records(page)
            missing = {key: uri for key, uri in missing.items() if key not in set(_ids(page))}
            place = _oldest(page)
        # An empty timeline may just have been switched off.
        for key, uri in missing.items() if place else ():
            reply = self.http.get(
                f"{self._server}/api/v1/statuses/{quote(key, safe='')}", headers=self._headers(), accept=(403, 404, 410)
            )
            if reply.status == 200:
                yield from self._records([reply.json()])
            elif reply.status != 403:
                yield Deletion(f"{NETWORK}:{uri}")
            self._cursor.recent.pop(key, None)
        yield self._checkpoint()

    def _stream(self) -> Items:
        host = self._streaming_host()
        url, link = f"{host}/api/v1/streaming/hashtag", not same_origin(host, self._server)
        with self.http.lines(
            url, params={"tag": self._tag}, headers=self._headers(), link=link, silence=_SILENCE
        ) as lines:
            # A stream has no replay, so only polls move the cursor. The first one closes the gap.
            yield from self._poll()
            polled = time.monotonic()
            for event, data in _events(lines):
                yield from self._event(event, data)
                if time.monotonic() - polled > self.settings.every:
                    yield from self._poll()
                    polled = time.monotonic()
                yield self._checkpoint()
        raise NetworkError(f"{host} closed the stream.", "hubbub reconnects.")

    def _event(self, event: bytes, data: bytes) -> Iterator[Record]:
        if event == b"delete":
            key = data.decode(errors="replace").strip('" ')
            uri = self._cursor.recent.pop(key, None)
            yield Deletion(f"{NETWORK}:{uri}" if uri else self._alias(key))
        elif event in (b"update", b"status.update"):
            try:
                yield from self._records([msgspec.json.decode(data)])
            except msgspec.DecodeError:
                yield not_json(NETWORK, f"Stream of #{self._tag}", data)

    def _streaming_host(self) -> str:
        instance = json_object(self.http.get(f"{self._server}/api/v2/instance", headers=self._headers(), accept=(404,)))
        named = ((instance.get("configuration") or {}).get("urls") or {}).get("streaming")
        return re.sub(r"^ws", "http", named).rstrip("/") if named else self._server

    def _page(self, **bounds: str | None) -> list[Any]:
        url = f"{self._server}/api/v1/timelines/tag/{quote(self._tag, safe='')}"
        reply = self.http.get(url, params={"limit": _PAGE} | bounds, headers=self._headers(), accept=(404,))
        if reply.status == 404:
            if "error" not in json_object(reply):
                raise unexpected(reply, "a Mastodon timeline")
            return []  # nobody has used the tag yet
        page = reply.json()
        if not isinstance(page, list) or not all(isinstance(status, dict) and "id" in status for status in page):
            raise unexpected(reply, "a list of statuses")
        return page

    def _records(self, statuses: list[Any]) -> Iterator[Record]:
        recent = self._cursor.recent
        for status in statuses:
            for record in records_of(NETWORK, status, f"#{self._tag} on {self._server}"):
                if isinstance(record, Signal):
                    recent[str(status["id"])] = status["uri"]
                    record.erased_with = [*record.erased_with, self._alias(status["id"])]
                yield record
        latest = sorted(recent, key=_order, reverse=True)[: self.settings.recheck]
        self._cursor.recent = {key: recent[key] for key in latest}

    def _alias(self, key: str) -> str:
        """A streamed delete names only this server's id."""
        return f"{NETWORK}:{urlsplit(self._server).netloc}/{key}"

    def _headers(self) -> dict[str, str]:
        variable = self.settings.token_env
        return {"Authorization": f"Bearer {self.context.secret(variable)}"} if variable else {}

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(msgspec.to_builtins(self._cursor))


def _events(lines: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Server-sent events, as name and data. A heartbeat is an event with neither."""
    name = b""
    data: list[bytes] = []
    for line in lines:
        field, _, value = line.partition(b":")
        if not line:
            yield name, b"\n".join(data)
            name, data = b"", []
        elif not field:
            yield b"", b""
        elif field == b"event":
            name = value.strip()
        elif field == b"data":
            data.append(value.removeprefix(b" "))


def _order(key: str) -> tuple[int, str]:
    return len(key), key


def _ids(page: list[Any]) -> list[str]:
    return [str(status["id"]) for status in page]


def _newest(page: list[Any]) -> str:
    return max(_ids(page), key=_order)


def _oldest(page: list[Any]) -> str:
    return min(_ids(page), key=_order)
