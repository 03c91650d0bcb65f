"""Bluesky's search, with or without an account."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from hubbub.signal import Record, Signal
from hubbub.sources.context import Context
from hubbub.sources.live.replies import iso, json_object, unexpected
from hubbub.sources.network import Reply, SourceError, StatusError
from hubbub.sources.posts import records_of
from hubbub.sources.posts.bluesky import NETWORK
from hubbub.sources.reader import Checkpoint

# A post is sorted by its own time, and can be indexed this many seconds later.
_OVERLAP = 600
_PAGE = 100


class Search:
    def __init__(
        self,
        base: str,
        words: Sequence[str],
        languages: Sequence[str],
        handle: str,
        password_env: str,
        context: Context,
    ) -> None:
        self._base, self._handle, self._password_env, self._context = base, handle, password_env, context
        phrases = [f'"{word}"' if " " in word and ":" not in word else word for word in words]
        self._queries = [(phrase, language) for phrase in phrases for language in languages or [""]]
        self._session: dict[str, str] = {}

    def read(self, cursor: dict[str, Any] | None, back: float | None) -> Iterator[Record | Checkpoint]:
        """For each query the cursor has `since`, and during a walk back through time its `until` and `began`."""
        first = {"since": time.time() - (86_400 if back is None else back)}
        places = dict(cursor or {})
        for query, language in self._queries:
            key = f"{query} {language}".strip()
            for item in self._walk({"q": query, "lang": language or None}, places.get(key, first)):
                if isinstance(item, Checkpoint):
                    places = places | {key: item.cursor}
                    item = Checkpoint(places)
                yield item

    def _walk(self, params: dict[str, Any], place: dict[str, float]) -> Iterator[Record | Checkpoint]:
        """Pages by time, because the API's own cursor is refused without an account and can stop short."""
        since, until, began = place["since"], place.get("until"), place.get("began", time.time())
        while True:
            bounds = {"since": iso(since), "until": until and iso(until, "microseconds")}
            posts = self._posts(params | bounds | {"sort": "latest", "limit": _PAGE})
            records = [record for post in posts for record in records_of(NETWORK, post, "Bluesky search")]
            yield from records
            times = [record.time.timestamp() for record in records if isinstance(record, Signal) and record.time]
            if not times or (until and min(times) >= until):
                break
            # `until` is exclusive, and the next page may hold more posts of the same moment.
            following = min(times) + 0.001
            if until and following >= until:
                if len(posts) < _PAGE:
                    break
                self._context.warn(f"Over {_PAGE} posts share the time {iso(min(times))}; some may be missing.")
                following = min(times)
            until = following
            yield Checkpoint({"since": since, "until": until, "began": began})
        yield Checkpoint({"since": max(since, began - _OVERLAP)})
        if "began" in place:
            yield from self._walk(params, {"since": max(since, began - _OVERLAP)})

    def _posts(self, params: dict[str, Any]) -> list[Any]:
        try:
            try:
                reply = self._ask(params)
            except StatusError as error:
                if not (self._session and _token_is_stale(error)):
                    raise
                self._renew()
                reply = self._ask(params)
        except StatusError as error:
            if error.status in (401, 403) and not self._handle:
                remedy = "Add the source again with --handle and --password-env, or without --search."
                raise SourceError("Bluesky refuses anonymous search.", remedy) from None
            raise
        if not isinstance(posts := json_object(reply).get("posts"), list):
            raise unexpected(reply, "posts")
        return posts

    def _ask(self, params: dict[str, Any]) -> Reply:
        if self._handle and not self._session:
            self._log_in()
        url = self._base + "/xrpc/app.bsky.feed.searchPosts"
        return self._context.http.get(url, params=params, headers=self._bearer("accessJwt"))

    def _log_in(self) -> None:
        login = {"identifier": self._handle.removeprefix("@"), "password": self._context.secret(self._password_env)}
        try:
            self._open("createSession", json=login)
        except StatusError as error:
            if error.status not in (400, 401):
                raise
            remedy = f"Check the handle, and the app password in {self._password_env}."
            raise SourceError(f"Bluesky refused to log {self._handle} in.", remedy) from None

    def _renew(self) -> None:
        """Logging in is rationed, so the refresh token is used while it lasts."""
        try:
            self._open("refreshSession", headers=self._bearer("refreshJwt"))
        except StatusError as error:
            if not _token_is_stale(error):
                raise
            self._session = {}

    def _open(self, method: str, **parts: Any) -> None:
        session = self._context.http.post(f"{self._base}/xrpc/com.atproto.server.{method}", **parts).json()
        self._session = {name: self._context.hide(session[name]) for name in ("accessJwt", "refreshJwt")}

    def _bearer(self, token: str) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._session[token]}"} if self._session else {}


def _token_is_stale(error: StatusError) -> bool:
    return error.status == 401 or json_object(error.reply).get("error") in ("ExpiredToken", "InvalidToken")
