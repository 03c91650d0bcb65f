"""Mastodon statuses."""

from typing import Any
from urllib.parse import urlsplit

from hubbub.signal import Record, Signal
from hubbub.sources.markup import fragment, tree_text
from hubbub.sources.posts.fields import (
    Payload,
    microseconds,
    nested,
    post_signal,
    post_time,
    signal_id,
    without,
)

NETWORK = "mastodon"


def is_status(value: object) -> bool:
    return isinstance(value, dict) and "content" in value and "uri" in value and "account" in value


def records(value: Payload) -> list[Record] | None:
    return [status_signal(value)] if is_status(value) else None


def wrapped(value: Payload) -> list[Any] | None:
    if value.keys() == {"ancestors", "descendants"} or value.keys() == {"accounts", "statuses", "hashtags"}:
        return [status for key in ("ancestors", "descendants", "statuses") for status in value.get(key, ())]
    return None


def status_signal(status: Payload) -> Signal:
    original = status.get("reblog")
    shown = original or status
    account = status["account"]
    content = fragment(shown["content"])
    links = [
        anchor.get("href")
        for anchor in content.iter("a")
        if not (anchor.text_content().startswith(("#", "@")) or "mention" in anchor.get("class", ""))
    ]
    tags = {
        "hashtag": [tag["name"] for tag in shown.get("tags") or ()],
        "mention": [_handle(mention) for mention in shown.get("mentions") or ()],
        "link": links,
        "author_id": account.get("uri") or account.get("url"),
        "author_name": account.get("display_name"),
    }
    raw = without(status, "quote")
    if original:
        tags["repost_of"] = signal_id(NETWORK, original["uri"])
        tags["original_author"] = _handle(original["account"])
        raw["reblog"] = without(original, "quote")
    else:
        tags["reply_to"] = signal_id(NETWORK, _parent(status))
        quoted = nested(status, "quote", "quoted_status", "uri") or nested(status, "quote", "uri")
        tags["quote_of"] = signal_id(NETWORK, quoted)
    return post_signal(
        NETWORK,
        status["uri"],
        title=shown.get("spoiler_text") or "",
        text=tree_text(content),
        raw=raw,
        time=post_time(status.get("created_at")),
        url=shown.get("url") or shown["uri"],
        author=_handle(account),
        lang=shown.get("language"),
        tags=tags,
        metrics={
            "followers": account.get("followers_count"),
            "likes": status.get("favourites_count"),
            "reposts": status.get("reblogs_count"),
            "replies": status.get("replies_count"),
        },
        version=microseconds(post_time(shown.get("edited_at"))),
    )


def _handle(account: Payload) -> str:
    """A server leaves its own name off its users' handles, so that one person would have two."""
    handle = str(account.get("acct") or account.get("username") or "")
    host = urlsplit(account.get("url") or "").hostname
    return handle if "@" in handle or not (handle and host) else f"{handle}@{host}"


def _parent(status: Payload) -> str | None:
    """A reply names its parent by the number that the answering server gave it, which is the parent's
    address only where both statuses were written on that server."""
    number = status.get("in_reply_to_id")
    if not number:
        return None
    home, _, own_number = status["uri"].rpartition("/")
    if own_number == status.get("id"):
        for account in (status["account"], *(status.get("mentions") or ())):
            if account.get("id") == status.get("in_reply_to_account_id") and "@" not in account.get("acct", "@"):
                return f"{home.partition('/users/')[0]}/users/{account['acct']}/statuses/{number}"
    return str(number)
