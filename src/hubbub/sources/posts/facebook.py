"""Facebook Graph posts and comments."""

import re
from typing import Any

from hubbub.signal import Location, Record, Signal
from hubbub.sources.posts.fields import (
    Payload,
    located,
    microseconds,
    nested,
    post_signal,
    post_time,
    signal_id,
)

NETWORK = "facebook"

_POST_ID = re.compile(r"\d+_\d{6,}")
_GRAPH_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\+0000")


def is_post(value: object) -> bool:
    if not isinstance(value, dict) or "id" not in value:
        return False
    if "message_tags" in value:
        return True
    own_id, time = str(value["id"]), str(value.get("created_time") or value.get("updated_time"))
    if _GRAPH_TIME.fullmatch(time):
        return own_id.replace("_", "").isdecimal() and ("_" in own_id or "message" in value or "from" in value)
    return bool(_POST_ID.fullmatch(own_id)) and "message" in value and ("created_time" in value or len(value) == 2)


def records(value: Payload) -> list[Record] | None:
    if is_post(value):
        return list(post_signals(value))
    error = nested(value, "error", "type") or value.get("error_type")
    return [] if error in ("OAuthException", "GraphMethodException") else None


def wrapped(value: Payload) -> list[Any] | None:
    items = value.get("data")
    if isinstance(items, list) and (is_post(items[0]) if items else value.keys() <= {"data", "paging"}):
        return items
    # The reply to `?ids=a,b` is keyed by id.
    if value and all(is_post(post) and post["id"] == key for key, post in value.items()):
        return list(value.values())
    return None


def post_signals(post: Payload, reply_to: str = "") -> list[Signal]:
    """The post or comment, then the comments inside it. `reply_to` is the signal id of what it answers."""
    author = post.get("from") or {}
    comments = nested(post, "comments", "data") or ()
    if not reply_to and ("can_remove" in post or "parent" in post):
        reply_to = signal_id(NETWORK, nested(post, "parent", "id") or post["id"].partition("_")[0])
    tags: dict[str, Any] = {
        "mention": [tag.get("name") for tag in _message_tags(post) if not tag.get("name", "").startswith("#")],
        "author_id": author.get("id"),
        "author_name": author.get("name"),
        "place": nested(post, "place", "name"),
        "reply_to": reply_to,
    }
    attachments = nested(post, "attachments", "data") or ()
    links = [item.get("unshimmed_url") for item in attachments if item.get("media_type") == "link"]
    if post.get("link") and post.get("type") != "photo":
        links.append(post["link"])
    if links:
        tags["link"] = links
    updated = post_time(post.get("updated_time"))
    time = post_time(post.get("created_time")) or updated
    signal = post_signal(
        NETWORK,
        post["id"],
        text=post.get("message") or post.get("story") or post.get("name") or "",
        raw=_own_fields(post),
        time=time,
        url=post.get("permalink_url") or f"https://www.facebook.com/{post['id']}",
        author=author.get("username") or author.get("name"),
        tags=tags,
        metrics={
            "likes": _count(post, "reactions") or _count(post, "likes") or post.get("like_count"),
            "reposts": nested(post, "shares", "count"),
            "replies": _count(post, "comments") or post.get("comment_count"),
        },
        location=_location(post.get("place")),
        version=microseconds(updated) if updated != time else 0,
    )
    return [signal, *(reply for comment in comments for reply in post_signals(comment, signal.id))]


def _message_tags(post: Payload) -> list[Payload]:
    """Up to v2.4 they are keyed by offset."""
    tags = post.get("message_tags") or []
    return [tag for group in tags.values() for tag in group] if isinstance(tags, dict) else tags


def _count(post: Payload, edge: str) -> Any:
    listed = nested(post, edge, "data")
    whole = listed and not nested(post, edge, "paging", "next")
    stated = nested(post, edge, "summary", "total_count") or nested(post, edge, "count")
    return stated or (len(listed) if whole else None)


def _location(place: object) -> Location | None:
    lat, lon = (nested(place, "location", axis) for axis in ("latitude", "longitude"))
    return located(lat, lon, origin="place", name=str(nested(place, "name") or ""))


def _own_fields(value: Any) -> Any:
    """Paging links carry the access token, and other people's comments can be deleted on their own."""
    if isinstance(value, list):
        return [_own_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: _own_fields(item) for key, item in value.items() if key not in ("paging", "comments", "parent")}
    if parent := nested(value, "parent", "id"):
        kept["parent"] = {"id": parent}
    return kept
