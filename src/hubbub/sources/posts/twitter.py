"""Twitter API v1.1 streams and replies, and account archives."""

from typing import Any

from hubbub.signal import Amendment, Deletion, Location, Record, Signal
from hubbub.sources.posts.fields import Payload, exact_id, nested, post_signal, post_time, signal_id, unescape, without
from hubbub.sources.posts.tweets import (
    NETWORK,
    Edition,
    edition,
    link_tags,
    split_retweet,
    tweet_location,
    tweet_url,
)

# Each notice about the stream itself, with a key that its body has.
_NOTICES = {"limit": "track", "disconnect": "stream_name", "warning": "code"}


def is_tweet(value: Payload) -> bool:
    if "text" not in value and "full_text" not in value:
        return "id_str" in value and "user" in value
    return "id_str" in value or (
        "id" in value and ("retweeted_status" in value or nested(value, "user", "screen_name") is not None)
    )


def records(value: Payload) -> list[Record] | None:
    if is_tweet(value):
        return [tweet_signal(value)]
    if deleted := nested(value, "delete", "status"):
        return [Deletion(signal_id(NETWORK, deleted.get("id_str") or deleted["id"]))]
    return _notice(value) if len(value) <= 2 else None


def _notice(value: Payload) -> list[Record] | None:
    if last := nested(value, "scrub_geo", "up_to_status_id"):
        return [Amendment(NETWORK, author_id=exact_id(value["scrub_geo"]["user_id"]), unlocated_up_to=int(last))]
    if countries := nested(value, "status_withheld", "withheld_in_countries"):
        post = signal_id(NETWORK, value["status_withheld"]["id"])
        return [Amendment(NETWORK, id=post, withheld_in=tuple(map(str, countries)))]
    if countries := nested(value, "user_withheld", "withheld_in_countries"):
        author = exact_id(value["user_withheld"]["id"])
        return [Amendment(NETWORK, author_id=author, withheld_in=tuple(map(str, countries)))]
    return [] if any(nested(value, name, key) is not None for name, key in _NOTICES.items()) else None


def wrapped(value: Payload) -> list[Any] | None:
    if isinstance(statuses := value.get("statuses"), list) and "search_metadata" in value:
        return statuses
    if len(value) == 1 and isinstance(tweet := value.get("tweet"), dict) and is_tweet(tweet):
        return [tweet]
    return None


def tweet_signal(tweet: Payload) -> Signal:
    original = tweet.get("retweeted_status")
    shown = original or tweet
    whole = shown.get("extended_tweet") or shown
    text = unescape(whole["full_text"] if "full_text" in whole else whole["text"])
    entities = whole.get("entities") or {}
    user = tweet.get("user") or {}
    own = _edition(tweet)
    tags = {
        "hashtag": [tag["text"] for tag in entities.get("hashtags") or ()],
        "cashtag": [tag["text"] for tag in entities.get("symbols") or ()],
        "mention": [mention["screen_name"] for mention in entities.get("user_mentions") or ()],
        "author_id": user.get("id_str") or user.get("id"),
        "author_name": user.get("name"),
        "author_location": user.get("location"),
        "place": nested(tweet, "place", "full_name"),
        "withheld_in": tweet.get("withheld_in_countries") or user.get("withheld_in_countries"),
        **link_tags(entities.get("urls")),
    }
    raw = without(tweet, "quoted_status") if "quoted_status" in tweet else tweet
    erased_with = own.later_ids
    if original:
        if original.get("id_str") or original.get("id"):
            reposted = _edition(original)
            tags["repost_of"] = signal_id(NETWORK, reposted.first_id)
            erased_with = reposted.later_ids
        tags["original_author"] = nested(original, "user", "screen_name")
        raw = {**raw, "retweeted_status": without(original, "quoted_status")}
    else:
        tags["original_author"], text = split_retweet(text)
        for name, key in (("reply_to", "in_reply_to_status_id"), ("quote_of", "quoted_status_id")):
            tags[name] = signal_id(NETWORK, tweet.get(f"{key}_str") or tweet.get(key))
    return post_signal(
        NETWORK,
        own.first_id,
        text=text,
        raw=raw,
        time=own.time,
        url=tweet_url(user.get("screen_name"), tweet.get("id_str") or tweet["id"]),
        author=user.get("screen_name"),
        lang=shown.get("lang") or tweet.get("lang"),
        tags=tags,
        metrics={
            "followers": user.get("followers_count"),
            "likes": tweet.get("favorite_count"),
            "reposts": tweet.get("retweet_count"),
            "replies": tweet.get("reply_count"),
        },
        location=_location(tweet),
        version=own.version,
        erased_with=erased_with,
        repost=bool(original or tags["original_author"]),
    )


def _edition(tweet: Payload) -> Edition:
    history = (
        nested(tweet, "edit_history", "edit_tweet_ids")
        or nested(tweet, "edit_info", "initial", "editTweetIds")
        or nested(tweet, "edit_info", "edit", "editControlInitial", "editTweetIds")
    )
    return edition(tweet.get("id_str") or tweet["id"], history, post_time(tweet.get("created_at")))


def _location(tweet: Payload) -> Location | None:
    point = nested(tweet, "coordinates", "coordinates") or (nested(tweet, "geo", "coordinates") or ())[::-1]
    place = tweet.get("place") or {}
    if not point and not place:
        return None
    box = None
    if (rings := nested(place, "bounding_box", "coordinates")) and rings[0]:
        lons, lats = ([float(corner[axis]) for corner in rings[0]] for axis in (0, 1))
        box = (min(lons), min(lats), max(lons), max(lats))
    return tweet_location(point, place, box)
