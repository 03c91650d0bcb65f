"""Bluesky: Jetstream events, and the post views of search and feeds."""

from datetime import datetime, timedelta
from typing import Any

from hubbub.signal import Deletion, Record, Signal
from hubbub.sources.posts.fields import (
    Payload,
    microseconds,
    nested,
    post_signal,
    post_time,
    signal_id,
    without,
)
from hubbub.sources.times import EPOCH, optional_time

NETWORK = "bluesky"
POSTS = "app.bsky.feed.post"

# "deactivated" is left out: it is reversible, and every move to another host passes through it.
_CLOSED = ("deleted", "takendown")


def records(value: Payload) -> list[Record] | None:
    if ("did" in value and "time_us" in value) or "jetstream" in str(nested(value, "payload", "$type")):
        return event_records(value)
    if _is_view(value):
        return [view_signal(value)]
    if _is_view(value.get("post")) and "replies" not in value:
        return [feed_item_signal(value)]
    return None


def wrapped(value: Payload) -> list[Any] | None:
    for key, path in (("posts", ()), ("feed", ("post",))):
        items = value.get(key)
        if isinstance(items, list) and items and _is_view(nested(items[0], *path)):
            return items
    if _is_view(nested(value, "thread", "post")):
        return [value["thread"]]
    if _is_view(value.get("post")):
        return [value["post"], *(reply for reply in value["replies"] or () if "post" in reply)]
    return None


def event_records(event: Payload) -> list[Record]:
    """Takes an event of Jetstream v1, or a frame of v2, whose commits are not nested."""
    body = event.get("payload") or event
    commit = body.get("commit") or body
    if commit.get("collection") != POSTS:
        account = body.get("account") or body
        closed = account.get("active") is False and account.get("status") in _CLOSED
        return [Deletion(f"{NETWORK}:at://{body['did']}/", prefix=True)] if closed else []
    uri = f"at://{body['did']}/{POSTS}/{commit['rkey']}"
    if commit["operation"] == "delete":
        return [Deletion(signal_id(NETWORK, uri))]
    seen = EPOCH + timedelta(microseconds=body["time_us"]) if "time_us" in body else post_time(body.get("time"))
    version = microseconds(seen) if commit["operation"] == "update" else 0
    return [_signal(uri, commit["record"], {"did": body["did"]}, seen, event, version=version)]


def view_signal(view: Payload) -> Signal:
    # The view's `embed` holds the text of a quoted post; the record's own `embed` only points to it.
    raw = without(view, "embed", "viewer")
    return _signal(view["uri"], view["record"], view["author"], optional_time(view.get("indexedAt")), raw)


def feed_item_signal(item: Payload) -> Signal:
    view, reason = item["post"], item.get("reason") or {}
    if not str(reason.get("$type")).endswith("reasonRepost"):
        return view_signal(view)
    did, _, key = view["uri"].removeprefix("at://").split("/")
    # Older replies leave out the repost's own address. An account can repost a post only once.
    uri = reason.get("uri") or f"at://{reason['by']['did']}/app.bsky.feed.repost/{did}:{key}"
    raw = {"post": without(view, "embed", "viewer"), "reason": reason}
    return _signal(uri, view["record"], reason["by"], optional_time(reason.get("indexedAt")), raw, original=view)


def _is_view(value: object) -> bool:
    return str(nested(value, "uri")).startswith("at://") and nested(value, "record", "text") is not None


def _signal(
    uri: str,
    record: Payload,
    author: Payload,
    seen: datetime | None,
    raw: Payload,
    *,
    version: int = 0,
    original: Payload | None = None,
) -> Signal:
    embed = record.get("embed")
    tags: dict[str, Any] = {
        **_facet_tags(record),
        "author_id": author["did"],
        "author_name": author.get("displayName"),
    }
    if card := nested(embed, "external", "uri") or nested(embed, "media", "external", "uri"):
        tags.setdefault("link", []).append(card)
    if original:
        tags["repost_of"] = signal_id(NETWORK, original["uri"])
        tags["original_author"] = original["author"].get("handle")
    else:
        quoted = nested(embed, "record", "uri") or nested(embed, "record", "record", "uri") or ""
        tags["quote_of"] = signal_id(NETWORK, quoted if f"/{POSTS}/" in quoted else None)
        tags["reply_to"] = signal_id(NETWORK, nested(record, "reply", "parent", "uri"))
    did, _, key = (original["uri"] if original else uri).removeprefix("at://").split("/")
    return post_signal(
        NETWORK,
        uri,
        text=record["text"],
        raw=raw,
        time=seen if original else _believable_time(record.get("createdAt"), seen),
        url=f"https://bsky.app/profile/{did}/post/{key}",
        author=author.get("handle") or author["did"],
        lang=langs[0] if len(langs := record.get("langs") or []) == 1 else None,
        tags=tags,
        metrics={
            "followers": author.get("followersCount"),
            "likes": raw.get("likeCount"),
            "reposts": raw.get("repostCount"),
            "replies": raw.get("replyCount"),
        },
        version=version,
    )


def _believable_time(claimed: str | None, seen: datetime | None) -> datetime | None:
    """The author's client can claim any time, or write nonsense."""
    return min(filter(None, (optional_time(claimed), seen)), default=None)


def _facet_tags(record: Payload) -> dict[str, list[str]]:
    tags = {"hashtag": list(record.get("tags") or ())}
    # Facets count bytes of UTF-8.
    encoded, taken = record["text"].encode(), 0
    for facet in sorted(record.get("facets") or (), key=lambda facet: facet["index"]["byteStart"]):
        start, end = facet["index"]["byteStart"], facet["index"]["byteEnd"]
        if start < taken:
            continue
        taken = end
        for feature in facet["features"]:
            if "tag" in feature:
                name, value = "cashtag" if feature["tag"].startswith("$") else "hashtag", feature["tag"]
            elif "did" in feature:
                name, value = "mention", encoded[start:end].decode(errors="ignore").strip()
            else:
                name, value = "link", feature.get("uri")
            tags.setdefault(name, []).append(value)
    return tags
