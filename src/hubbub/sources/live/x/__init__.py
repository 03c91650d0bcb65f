"""X: recent search and the filtered stream, within a monthly cap."""

import time
from collections.abc import Iterator
from typing import Annotated, Any

import msgspec
from pydantic import Field

from hubbub.signal import Record, Signal
from hubbub.sources.context import Context
from hubbub.sources.live.replies import BaseUrl, iso, not_json
from hubbub.sources.live.x.api import Api, XError, explanation
from hubbub.sources.network import NetworkError, SourceError
from hubbub.sources.posts import records_of
from hubbub.sources.posts.tweets import NETWORK
from hubbub.sources.reader import Checkpoint, Duration, Items, OwnerOnly, Reader, ReaderSettings, SecretVariable

_WEEK = 7 * 86_400
# Seconds that a post may take to become searchable.
_INDEXING = 30
_SMALLEST_PAGE, _LARGEST_PAGE = 10, 100


class XSettings(ReaderSettings):
    target: str = Field(min_length=1, description="A query in X's syntax, such as '@acmerail OR #acmerail'.")
    every: Duration = Field(default=60, description="Time between searches.")
    stream: bool = Field(default=False, description="Use the filtered stream, and search only to fill gaps.")
    rule: list[str] = Field(default=[], description="A further query.")
    back: Duration = Field(default=86_400, le=_WEEK, description="How far back the first load goes, up to 7d.")
    monthly_cap: Annotated[int, OwnerOnly] = Field(
        default=10_000, ge=_SMALLEST_PAGE, description="Most posts to read in a calendar month. X bills for each."
    )
    token_env: SecretVariable = Field(default="X_BEARER_TOKEN", description="The variable with the bearer token.")
    base_url: Annotated[BaseUrl, OwnerOnly] = Field(default="https://api.x.com", description="The API's address.")


class _Walk(msgspec.Struct):
    """A search under way. Pages go from new to old, so its newest id counts only after its last page."""

    bounds: dict[str, str]
    began: float
    newest_id: str | None = None
    token: str | None = None


class _Place(msgspec.Struct):
    # All posts before this time are read.
    checked: float
    since_id: str | None = None
    walk: _Walk | None = None


class _Cursor(msgspec.Struct):
    places: dict[str, _Place] = {}
    month: str = ""
    used: int = 0


class XReader(Reader[XSettings]):
    """Posts on X that match a query, by search or by the filtered stream."""

    owner_only = False
    adjustable = ("stream", "rule", "monthly_cap")

    def __init__(self, settings: XSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._api = Api(settings.base_url, settings.token_env, context)
        self._queries = list(dict.fromkeys([settings.target, *settings.rule]))
        self._cursor = _Cursor()
        self._billed: set[str] = set()
        self._billed_on = ""

    @property
    def streams(self) -> bool:
        return self.settings.stream and not self.context.once

    def read(self, cursor: Any) -> Items:
        self._cursor = msgspec.convert(cursor or {}, _Cursor)
        start = time.time() - max(self.settings.back, _INDEXING)
        self._cursor.places = {query: self._cursor.places.get(query) or _Place(start) for query in self._queries}
        if self.streams:
            yield from self._stream()
        else:
            for query in self._queries:
                yield from self._catch_up(query)

    def retire(self) -> None:
        if self.settings.stream:
            self._api.set_rules(self._tag, [])

    def retry_wait(self, error: Exception, failures: int) -> float | None:
        if not self.streams:
            return None
        if isinstance(error, NetworkError):
            return min(0.25 * failures, 16)
        if isinstance(error, XError):
            first, longest = (60, 960) if error.status == 429 else (5, 320)
            return float(min(first * 2 ** min(failures - 1, 8), longest))
        return None

    @property
    def _tag(self) -> str:
        return f"hubbub:{self.context.name}"

    def _catch_up(self, query: str) -> Items:
        place = self._cursor.places[query]
        try:
            if place.walk:
                yield from self._pages(query, place)
            yield from self._pages(query, place)
        except XError as error:
            if not error.stale:
                raise
            place.since_id = place.walk = None  # over a week old: go by time
            yield from self._pages(query, place)

    def _pages(self, query: str, place: _Place) -> Items:
        walk = place.walk = place.walk or _Walk(self._bounds(place), time.time() - _INDEXING)
        while place.walk:
            size = min(_LARGEST_PAGE, self._allowance(_SMALLEST_PAGE))
            page = self._api.search({"query": query, "max_results": size, "next_token": walk.token} | walk.bounds)
            meta = page.get("meta") or {}
            if page.get("data"):
                self._bill(page, already=place.since_id)
                yield from records_of(NETWORK, {"includes": {}} | page, f"X search for {query}")
            walk.newest_id, walk.token = walk.newest_id or meta.get("newest_id"), meta.get("next_token")
            if not walk.token:
                place.since_id, place.checked, place.walk = walk.newest_id or place.since_id, walk.began, None
            yield self._checkpoint()

    def _bounds(self, place: _Place) -> dict[str, str]:
        if place.since_id:
            return {"since_id": place.since_id}
        earliest = time.time() - _WEEK + 600
        if place.checked < earliest - 1_200:
            self.context.warn(f"Posts from {iso(place.checked)} to {iso(earliest)} are missing: search covers a week.")
        return {"start_time": iso(max(place.checked, earliest))}

    def _stream(self) -> Items:
        self._allowance(1)
        foreign = self._api.set_rules(self._tag, self._queries)
        if foreign:
            self.context.warn("The app has other stream rules. Their posts count towards the cap, and are not kept.")
        # Connected before the gap is searched, so that nothing falls between the two.
        with self._api.stream() as lines:
            yield from self._fill_gap()
            settled_at: float | None = time.monotonic() + 2 * _INDEXING
            for line in lines:
                records = list(self._line(line, foreign))
                yield from records
                if settled_at and time.monotonic() > settled_at:
                    settled_at = None
                    yield from self._fill_gap()  # for posts that were not yet searchable the first time
                elif not settled_at:
                    self._advance(records)
                yield self._checkpoint()
                self._allowance(1)
        raise NetworkError("X closed the stream.", "hubbub reconnects.")

    def _fill_gap(self) -> Items:
        for query, place in self._cursor.places.items():
            try:
                yield from self._catch_up(query)
            except XError as error:
                if error.status not in (400, 403):
                    raise
                place.walk = None
                self.context.warn(f"A gap in the stream cannot be filled by search. {error.message}")

    def _line(self, line: bytes, foreign: set[str]) -> Iterator[Record]:
        if not line.strip():
            return
        try:
            event = msgspec.json.decode(line, type=dict[str, Any])
        except msgspec.DecodeError:
            yield not_json(NETWORK, "X stream", line)
            return
        if "data" not in event:
            raise NetworkError(f"X ended the stream: {explanation(event)}.", "hubbub reconnects.")
        self._bill(event)
        matched = {str(rule.get("id")) for rule in event.get("matching_rules") or ()}
        if not matched or matched - foreign:
            yield from records_of(NETWORK, {"includes": {}} | event, "X stream")

    def _advance(self, records: list[Record]) -> None:
        """Lines can lie unread in the socket, so only a post's own time shows how far the stream has come."""
        for record in records:
            if isinstance(record, Signal) and record.time:
                for place in self._cursor.places.values():
                    place.since_id = None  # streamed posts come out of order
                    place.checked = max(place.checked, record.time.timestamp() - _INDEXING)

    def _allowance(self, least: int) -> int:
        cursor, cap = self._cursor, self.settings.monthly_cap
        if cursor.month != (month := iso(time.time())[:7]):
            cursor.month, cursor.used = month, 0
        if cap - cursor.used < least:
            raise SourceError(
                f"The monthly cap of {cap:,} posts is reached: {cursor.used:,} were read.",
                "Reading goes on next month, or once you add the source again with a higher --monthly-cap.",
            )
        return cap - cursor.used

    def _bill(self, reply: dict[str, Any], already: str | None = None) -> None:
        """X bills a post once a day. Those that come along as the originals of reposts count too."""
        if self._billed_on != (today := iso(time.time())[:10]):
            self._billed, self._billed_on = set(), today
        data, includes = reply["data"], reply.get("includes") or {}
        posts = [*(data if isinstance(data, list) else [data]), *includes.get("tweets", ()), *includes.get("posts", ())]
        ids = {str(post.get("id")) for post in posts if isinstance(post, dict)} - self._billed - {already}
        self._billed |= ids
        self._cursor.used += len(ids)

    def _checkpoint(self) -> Checkpoint:
        return Checkpoint(msgspec.to_builtins(self._cursor))
