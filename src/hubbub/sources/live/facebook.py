"""Facebook: a page's posts and their comments, through the Graph API."""

import re
import time
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import parse_qsl, quote, urlsplit

import msgspec
from pydantic import Field, field_validator

from hubbub.signal import Record, Signal
from hubbub.sources.live.replies import BaseUrl, json_object, unexpected
from hubbub.sources.network import Reply, SourceError, StatusError
from hubbub.sources.posts import records_of
from hubbub.sources.posts.facebook import NETWORK
from hubbub.sources.posts.fields import nested
from hubbub.sources.reader import Checkpoint, Duration, OwnerOnly, Reader, ReaderSettings, SecretVariable
from hubbub.sources.times import optional_time

_PAGE_NAME = re.compile(r"(?:https?://(?:\w+\.)?facebook\.com/(?:profile\.php\?id=)?)?(\w[\w.-]*)/?")
_POST_FIELDS = (
    "id,message,story,from,created_time,updated_time,permalink_url,message_tags,place,shares,"
    "attachments{media_type,unshimmed_url},reactions.limit(0).summary(true),"
    "comments.filter(stream).limit(0).summary(true)"
)
_COMMENT_FIELDS = "id,message,from,created_time,permalink_url,message_tags,like_count,comment_count,parent{id}"
_THROTTLED = {4, 17, 32, 613, 80001, 368}
_TOKEN_FAULTS = {460: "is void, because the password was changed", 463: "has expired"}
# Seconds. Every call during a block lengthens it.
_BLOCK, _NEAR_LIMIT_REST = 1_800, 600
_MOST_PAGES = 1_000


class FacebookSettings(ReaderSettings):
    target: str = Field(description="The page's id, name or address.")
    comments: bool = Field(default=True, description="Read the comments too.")
    back: Duration = Field(
        default=7 * 86_400, description="How far back the first load goes, and how long posts are watched for comments."
    )
    token_env: SecretVariable = Field(default="FACEBOOK_PAGE_TOKEN", description="The variable with the Page token.")
    base_url: Annotated[BaseUrl, OwnerOnly] = Field(
        default="https://graph.facebook.com/v23.0", description="The API's address, with its version."
    )

    @field_validator("target")
    @classmethod
    def _page(cls, target: str) -> str:
        if not (match := _PAGE_NAME.fullmatch(target)):
            raise ValueError("give a page's id, its name, or an address such as https://www.facebook.com/acmerail")
        return match[1]


class GraphError(SourceError):
    def __init__(self, reply: Reply, fault: dict[str, Any], token_env: str) -> None:
        self.code = code = fault.get("code")
        message, wait = f"Facebook answered error {code}: {str(fault.get('message')).rstrip('.')}.", None
        if code in (102, 190):
            cause = _TOKEN_FAULTS.get(fault.get("error_subcode", 0), "has expired or is invalid")
            message = f"The Facebook token {cause}."
            remedy = f"Put a new Page token in {token_env}, and start the collector again."
        elif code in _THROTTLED:
            remedy, wait = "Facebook is limiting calls, so hubbub waits. Poll less often.", _usage(reply)[1] or _BLOCK
        elif code == 10 or code in range(200, 300):
            remedy = (
                "A permission is missing: your own page needs pages_read_engagement and pages_read_user_content, "
                "and others' pages need Page Public Content Access."
            )
        else:
            remedy = "Check the page's id." if code == 100 else "hubbub keeps trying."
        super().__init__(message, remedy, retry_after=wait)


class _Cursor(msgspec.Struct):
    # When the last whole poll began; before that, the start of the first load.
    polled: float
    # For each watched post, what it looked like when its comments were last read.
    marks: dict[str, str] = {}


class FacebookReader(Reader[FacebookSettings]):
    """A Facebook page's posts and comments."""

    owner_only = False
    adjustable = ("comments", "back")
    _rest_until = 0.0

    def read(self, cursor: Any) -> Iterator[Record | Checkpoint]:
        """Facebook may ignore `since`, and its paging cursors must not be kept, so each poll starts at the top."""
        began = time.time()
        place = msgspec.convert(cursor or {"polled": began - self.settings.back}, _Cursor)
        horizon = min(place.polled, began - self.settings.back)
        seen = set()
        for posts in self._pages(self.settings.target, "feed", {"fields": _POST_FIELDS}):
            for post in posts:
                yield from records_of(NETWORK, post, f"Feed of {self.settings.target}")
                if self.settings.comments and "id" in post:
                    seen.add(post["id"])
                    yield from self._comments_if_changed(post, place)
            if posts and all(_last_touched(post) < horizon for post in posts):
                break
        marks = {post: mark for post, mark in place.marks.items() if post in seen}
        yield Checkpoint(msgspec.to_builtins(_Cursor(began, marks)))

    def _comments_if_changed(self, post: dict[str, Any], place: _Cursor) -> Iterator[Record | Checkpoint]:
        total = nested(post, "comments", "summary", "total_count")
        mark = f"{post.get('updated_time')} {total}"
        if total == 0 or place.marks.get(post["id"]) == mark:
            return
        try:
            for comments in self._pages(post["id"], "comments", {"fields": _COMMENT_FIELDS, "filter": "stream"}):
                for comment in comments:
                    for record in records_of(NETWORK, comment, f"Comments of {post['id']}"):
                        if isinstance(record, Signal) and "parent" not in comment:
                            record.tags["reply_to"] = [f"{NETWORK}:{post['id']}"]
                        yield record
        except GraphError as error:
            if error.code != 100:
                raise
            self.context.warn(f"The comments of {post['id']} cannot be read. {error.message}")
        else:
            place.marks[post["id"]] = mark
            yield Checkpoint(msgspec.to_builtins(place))

    def _pages(self, node: str, edge: str, params: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
        url = f"{self.settings.base_url}/{quote(node, safe='')}/{edge}"
        params = first = params | {"limit": 100}
        for _ in range(_MOST_PAGES):
            reply = self._get(url, params)
            body = json_object(reply)
            if not isinstance(items := body.get("data"), list) or not all(isinstance(i, dict) for i in items):
                raise unexpected(reply, "a list")
            yield items
            # A short or empty page is not the end. Only the link's query is taken, less the token in it.
            if not (following := nested(body, "paging", "next")):
                return
            query = {name: value for name, value in parse_qsl(urlsplit(following).query) if name != "access_token"}
            if first | query == params:
                return
            params = first | query
        self.context.warn(f"Only the first {_MOST_PAGES:,} pages of {node}/{edge} were read.")

    def _get(self, url: str, params: dict[str, Any]) -> Reply:
        if (rest := self._rest_until - time.time()) > 0:
            raise SourceError("Facebook's call limit is nearly used up.", "hubbub waits.", retry_after=rest)
        headers = {"Authorization": f"Bearer {self.context.secret(self.settings.token_env)}"}
        try:
            reply = self.http.get(url, params=params, headers=headers, accept=(429,))
            if reply.status == 429:
                raise StatusError(reply, _BLOCK)
        except StatusError as error:
            if not isinstance(fault := json_object(error.reply).get("error"), dict):
                raise
            raise GraphError(error.reply, fault, self.settings.token_env) from None
        if _usage(reply)[0] >= 95:
            self._rest_until = time.time() + _NEAR_LIMIT_REST
        return reply


def _usage(reply: Reply) -> tuple[float, float]:
    """The highest percentage used of any limit, and the seconds until a block ends."""
    text = " ".join(reply.headers.get(name, "") for name in ("x-app-usage", "x-business-use-case-usage"))
    used = re.findall(r'"(?:call_count|total_time|total_cputime)"\s*:\s*(\d+)', text)
    minutes = re.findall(r'"estimated_time_to_regain_access"\s*:\s*(\d+)', text)
    return max(map(float, used), default=0), 60 * max(map(float, minutes), default=0)


def _last_touched(post: dict[str, Any]) -> float:
    times = filter(None, (optional_time(post.get(name)) for name in ("created_time", "updated_time")))
    return max((moment.timestamp() for moment in times), default=0)
