"""StockTwits messages."""

from typing import Any

from hubbub.signal import Record, Signal
from hubbub.sources.posts.fields import Payload, nested, post_signal, post_time, signal_id, unescape, without

NETWORK = "stocktwits"


def is_message(value: object) -> bool:
    if not isinstance(value, dict) or "body" not in value or nested(value, "user", "username") is None:
        return False
    return "symbols" in value or "mentioned_users" in value or "ideas" in value["user"]


def records(value: Payload) -> list[Record] | None:
    return [message_signal(value)] if is_message(value) else None


def wrapped(value: Payload) -> list[Any] | None:
    messages = value.get("messages")
    if isinstance(messages, list) and (any(map(is_message, messages)) or {"cursor", "response"} <= value.keys()):
        return messages
    return None


def message_signal(message: Payload) -> Signal:
    user = message["user"]
    tags = {
        "cashtag": [symbol["symbol"] for symbol in message.get("symbols") or ()],
        "mention": message.get("mentioned_users"),
        "author_id": user.get("id"),
        "author_name": user.get("name"),
        "author_location": user.get("location"),
        "stance": (nested(message, "entities", "sentiment", "basic") or "").lower(),
        "reply_to": signal_id(NETWORK, nested(message, "conversation", "in_reply_to_message_id")),
        "quote_of": signal_id(NETWORK, nested(message, "reshare_message", "message", "id")),
    }
    if links := message.get("links"):
        tags["link"] = [link["url"] for link in links]
    return post_signal(
        NETWORK,
        message["id"],
        text=unescape(message["body"]),
        raw=without(message, "reshare_message"),
        time=post_time(message.get("created_at")),
        url=f"https://stocktwits.com/{user['username']}/message/{message['id']}",
        author=user["username"],
        tags=tags,
        metrics={
            "followers": user.get("followers"),
            "likes": nested(message, "likes", "total"),
            "reposts": nested(message, "reshares", "reshared_count"),
        },
    )
