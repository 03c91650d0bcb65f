"""Reddit listings, posts and comments, also as the bare objects of data dumps."""

from datetime import timedelta
from typing import Any

from hubbub.signal import Deletion, Record
from hubbub.sources.posts.fields import Payload, nested, post_signal, signal_id, unescape, without
from hubbub.sources.times import EPOCH

NETWORK = "reddit"

_GONE = ("[deleted]", "[removed]")


def records(value: Payload) -> list[Record] | None:
    kind, data = value.get("kind"), value.get("data")
    if isinstance(data, dict) and kind in ("t1", "t3", "more"):
        return thing_records(value)
    if "subreddit" in value and "created_utc" in value and "id" in value:
        return thing_records({"kind": "t3" if "title" in value else "t1", "data": value})
    return None


def wrapped(value: Payload) -> list[Any] | None:
    return nested(value, "data", "children") if value.get("kind") == "Listing" else None


def thing_records(thing: Payload) -> list[Record]:
    kind, data = thing["kind"], thing["data"]
    if kind == "Listing":
        return [record for child in data["children"] for record in thing_records(child)]
    if kind not in ("t1", "t3"):
        return []
    return [_record(kind, data), *(thing_records(data["replies"]) if data.get("replies") else ())]


def _record(kind: str, data: Payload) -> Record:
    name = data.get("name") or f"{kind}_{data['id']}"
    text = data["body"] if kind == "t1" else data.get("selftext") or ""
    if text in _GONE:
        return Deletion(signal_id(NETWORK, name))
    tags: dict[str, Any] = {
        "subreddit": data.get("subreddit"),
        "flair": data.get("link_flair_text"),
        "author_id": data.get("author_fullname"),
        "reply_to": signal_id(NETWORK, data.get("parent_id")),
        "quote_of": signal_id(NETWORK, data.get("crosspost_parent")),
    }
    if kind == "t3" and data.get("is_self") is False and data.get("url"):
        tags["link"] = unescape(data["url"])
    thread = str(data.get("link_id") or "").removeprefix("t3_")
    own = name.partition("_")[2]
    path = data.get("permalink") or (f"/comments/{thread}/_/{own}/" if thread else f"/comments/{own}/")
    # `edited` is false, a time, or on very old posts just true.
    edited = float(data.get("edited") or 0)
    return post_signal(
        NETWORK,
        name,
        title=unescape(data["title"]) if kind == "t3" else "",
        text=unescape(text),
        raw=without(data, "replies", "link_title", "crosspost_parent_list"),
        time=EPOCH + timedelta(seconds=float(data["created_utc"])),
        url=f"https://www.reddit.com{path}",
        author=None if data.get("author") in _GONE else data.get("author"),
        tags=tags,
        metrics={
            "likes": data.get("score"),
            "reposts": data.get("num_crossposts"),
            "replies": data.get("num_comments") if kind == "t3" else None,
        },
        version=timedelta(seconds=edited) // timedelta(microseconds=1),
    )
