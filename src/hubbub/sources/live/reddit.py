"""Reddit: a subreddit's posts and comments, or a search, through OAuth."""

import re
import time
from collections.abc import Iterator
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from pydantic import Field, field_validator

from hubbub.signal import Record, Signal
from hubbub.sources.context import Context
from hubbub.sources.live.replies import BaseUrl, iso, json_object, unexpected
from hubbub.sources.network import SourceError, StatusError
from hubbub.sources.posts import records_of
from hubbub.sources.posts.reddit import NETWORK
from hubbub.sources.reader import Checkpoint, Duration, OwnerOnly, Reader, ReaderSettings, SecretVariable

_API, _LOGIN = "https://oauth.reddit.com", "https://www.reddit.com"
_SUBREDDIT = re.compile(r"(?:https?://(?:\w+\.)?reddit\.com)?/?(?:r/)?(\w+(?:\+\w+)*)/?")
_PAGE, _PAGES = 100, 10
# In seconds. Items held by a moderator or slow to be indexed turn up behind newer ones.
_OVERLAP = 600
_RECHECK_EVERY = 3_600


class RedditSettings(ReaderSettings):
    target: str = Field(description="A subreddit, as r/trains, r/trains+transit or r/all.")
    every: Duration = Field(default=120, description="Time between polls.")
    user: str = Field(pattern=r"^(/?u/)?[\w-]+$", description="Your Reddit name, which Reddit wants in each request.")
    search: str = Field(default="", description="Only posts that match this query. Reddit cannot search comments.")
    comments: bool = Field(default=True, description="Read the subreddit's comments too.")
    back: Duration = Field(default=86_400, description="How far back the first load goes, up to 1,000 items.")
    recheck: int = Field(
        default=1_000, ge=0, le=20_000, description="How many of the latest items are checked hourly for deletion."
    )
    client_id_env: SecretVariable = Field(default="REDDIT_CLIENT_ID", description="The variable with the app's id.")
    client_secret_env: SecretVariable = Field(
        default="REDDIT_CLIENT_SECRET", description="The variable with the app's secret."
    )
    base_url: Annotated[BaseUrl, OwnerOnly] = Field(default=_API, description="The API's address.")
    auth_url: Annotated[BaseUrl, OwnerOnly] = Field(
        default="", description=f"Where tokens come from. Default: {_LOGIN}, or the base address if that is changed."
    )

    @field_validator("target")
    @classmethod
    def _subreddit(cls, target: str) -> str:
        if not (match := _SUBREDDIT.fullmatch(target)):
            raise ValueError("give a subreddit such as r/trains; to search all of Reddit, give r/all and search")
        return f"r/{match[1]}"


class _Cursor(msgspec.Struct):
    # By listing: the time of its newest item.
    reached: dict[str, float] = {}
    recent: list[str] = []
    rechecked: float = 0


class RedditReader(Reader[RedditSettings]):
    """A subreddit's posts and comments, or the posts that match a search."""

    owner_only = False
    adjustable = ("user", "comments", "recheck")

    def __init__(self, settings: RedditSettings, context: Context) -> None:
        super().__init__(settings, context)
        self._agent = f"python:hubbub:{version('hubbub')} (by /u/{settings.user.rpartition('/')[2]})"
        self._token, self._expires = "", 0.0

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        place = msgspec.convert(cursor or {"rechecked": time.time()}, _Cursor)
        listings: dict[str, dict[str, Any]] = {"new": {}} | ({"comments": {}} if self.settings.comments else {})
        if query := self.settings.search:
            listings = {"search": {"q": query, "sort": "new", "restrict_sr": self.settings.target != "r/all"}}
        for listing, params in listings.items():
            yield from self._walk(listing, params, place)
            yield Checkpoint(msgspec.to_builtins(place))
        if time.time() - place.rechecked >= _RECHECK_EVERY:
            # Deleted items just leave the listings, so they have to be asked for by name.
            for start in range(0, len(place.recent), _PAGE):
                names = ",".join(place.recent[start : start + _PAGE])
                yield from _records(self._listing("/api/info", {"id": names})["children"], "Reddit recheck")
            place.rechecked = time.time()
            yield Checkpoint(msgspec.to_builtins(place))

    def _walk(self, listing: str, params: dict[str, Any], place: _Cursor) -> Iterator[Record]:
        """Down from the top until known ground. `before` is never used: it fails once its anchor is deleted."""
        path, reached = f"/{self.settings.target}/{listing}", place.reached.get(listing)
        horizon = time.time() - self.settings.back if reached is None else reached - _OVERLAP
        times: dict[str, float] = {}
        after = None
        for _ in range(2 * _PAGES):
            page = self._listing(path, params | {"limit": _PAGE, "after": after})
            yield from _records(page["children"], path)
            items = [child.get("data") or {} for child in page["children"]]
            found = {
                item["name"]: float(item["created_utc"]) for item in items if item.keys() >= {"name", "created_utc"}
            }
            times |= found
            # The last item decides, since an old pinned post can stand first.
            if not (after := page.get("after")) or (found and list(found.values())[-1] < horizon):
                break
        if reached and len(times) > _PAGE * (_PAGES - 1) and (oldest := min(times.values())) > reached:
            gap = f"from {iso(reached)} to {iso(oldest)}"
            self.context.warn(f"Items of {path} {gap} are missing, as Reddit lists only 1,000. Poll more often.")
        place.reached[listing] = max([*times.values(), reached or (0 if times else horizon)])
        known = set(place.recent)
        place.recent = [*(name for name in times if name not in known), *place.recent][: self.settings.recheck]

    def _listing(self, path: str, params: dict[str, Any]) -> dict[str, Any]:
        def ask() -> Any:
            headers = {"Authorization": f"Bearer {self._access_token()}", "User-Agent": self._agent}
            return self.http.get(self.settings.base_url + path, params=params | {"raw_json": 1}, headers=headers)

        try:
            reply = ask()
        except StatusError as error:
            if error.status in (403, 404):
                remedy = "Check its name, that it is public, and that Reddit has approved the app."
                raise SourceError(
                    f"Reddit does not show {self.settings.target} (HTTP {error.status}).", remedy
                ) from None
            if error.status != 401:
                raise
            self._expires = 0
            reply = ask()
        data = json_object(reply).get("data")
        if not isinstance(data, dict) or not isinstance(data.get("children"), list):
            raise unexpected(reply, "a listing")
        return data

    def _access_token(self) -> str:
        if time.monotonic() >= self._expires:
            settings, secret = self.settings, self.context.secret
            base = settings.auth_url or (_LOGIN if settings.base_url == _API else settings.base_url)
            reply = self.http.post(
                base + "/api/v1/access_token",
                data={"grant_type": "client_credentials"},
                auth=(secret(settings.client_id_env), secret(settings.client_secret_env)),
                headers={"User-Agent": self._agent},
                accept=(400, 401, 403),
            )
            if "access_token" not in (grant := json_object(reply)):
                raise SourceError(
                    f"Reddit refused the app's credentials ({grant.get('error', reply.status)}).",
                    f"Check {settings.client_id_env} and {settings.client_secret_env}.",
                )
            self._token = self.context.hide(grant["access_token"])
            self._expires = time.monotonic() + 0.9 * float(grant.get("expires_in", 3_600))
        return self._token


def _records(children: list[Any], position: str) -> Iterator[Record]:
    for child in children:
        for record in records_of(NETWORK, child, position):
            if isinstance(record, Signal) and not record.author:
                record.version += 1  # the account is deleted, so this must replace the copy that names it
            yield record
