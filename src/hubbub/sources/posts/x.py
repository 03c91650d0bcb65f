"""X API v2: reply pages, stream lines, twarc's flattened tweets and compliance rows."""

from typing import Any

from hubbub.signal import Deletion, Record, Signal
from hubbub.sources.posts.fields import Payload, nested, post_signal, post_time, signal_id, unescape, without
from hubbub.sources.posts.tweets import (
    NETWORK,
    Edition,
    edition,
    link_tags,
    snowflake_time,
    split_retweet,
    tweet_location,
    tweet_url,
)

# The service's own descriptions disagree on whether these say "tweet" or "post".
_SPELLINGS = {
    "note_post": "note_tweet",
    "referenced_posts": "referenced_tweets",
    "edit_history_post_ids": "edit_history_tweet_ids",
}
_TWEET_KEYS = {*_SPELLINGS, *_SPELLINGS.values(), "public_metrics", "reply_settings", "__twarc"}
_COMPLIANCE_KEYS = {"id", "action", "created_at", "redacted_at", "reason"}
_RELATIONS = {"replied_to": "reply_to", "quoted": "quote_of"}


def is_tweet(value: object) -> bool:
    if not isinstance(value, dict) or "text" not in value or "id" not in value:
        return False
    return not _TWEET_KEYS.isdisjoint(value) or bool("author_id" in value and snowflake_time(str(value["id"])))


def records(value: Payload) -> list[Record] | None:
    if is_tweet(value):
        return [tweet_signal(value)]
    if deleted := nested(value, "data", "delete", "tweet", "id"):
        return [Deletion(signal_id(NETWORK, deleted))]
    if value.get("action") == "delete" and {"id", "reason"} <= value.keys() <= _COMPLIANCE_KEYS:
        return [Deletion(signal_id(NETWORK, value["id"]))]
    return None


def wrapped(value: Payload) -> list[Any] | None:
    return joined_tweets(value) if _is_reply(value) else None


def joined_tweets(reply: Payload) -> list[dict[str, Any]]:
    """The tweets of a reply, each with its author, its place and the tweet that it reposts put inside it."""
    includes = reply.get("includes") or {}
    users, places, tweets, posts = (
        {item.get("id"): item for item in includes.get(name) or ()} for name in ("users", "places", "tweets", "posts")
    )
    tweets |= posts

    def join(tweet: Payload) -> dict[str, Any]:
        joined = {_SPELLINGS.get(key, key): value for key, value in tweet.items()}
        if author := users.get(tweet.get("author_id")):
            joined["author"] = author
        if place := places.get(nested(tweet, "geo", "place_id")):
            joined["geo"] = {**place, **tweet["geo"]}
        return joined

    found = [join(tweet) for tweet in _listed(reply)]
    for tweet in found:
        if references := tweet.get("referenced_tweets"):
            tweet["referenced_tweets"] = [
                {**join(tweets.get(reference["id"], {})), **reference} if _is_repost(reference) else reference
                for reference in references
            ]
        # Always present, so that the tweet is still known as one outside its reply.
        tweet.setdefault("edit_history_tweet_ids", [tweet.get("id")])
        if rules := reply.get("matching_rules"):
            tweet["matching_rules"] = rules
    return found


def tweet_signal(flat: Payload) -> Signal:
    tweet = _without_others_text({_SPELLINGS.get(key, key): value for key, value in flat.items()})
    references = tweet.get("referenced_tweets") or ()
    original = next(filter(_is_repost, references), None)
    shown = original if original and "text" in original else tweet
    whole = shown.get("note_tweet") or shown
    text = unescape(whole["text"])
    entities = whole.get("entities") or {}
    user = tweet.get("author") or {}
    place = tweet.get("geo") or {}
    counts = tweet.get("public_metrics") or {}
    own = _edition(tweet)
    tags = {
        "hashtag": [tag["tag"] for tag in entities.get("hashtags") or ()],
        "cashtag": [tag["tag"] for tag in entities.get("cashtags") or ()],
        "mention": [mention["username"] for mention in entities.get("mentions") or ()],
        "author_id": tweet.get("author_id"),
        "author_name": user.get("name"),
        "author_location": user.get("location"),
        "place": place.get("full_name"),
        "rule": [rule.get("tag") for rule in tweet.get("matching_rules") or ()],
        "withheld_in": nested(tweet, "withheld", "country_codes") or nested(user, "withheld", "country_codes"),
        **link_tags(entities.get("urls")),
    }
    if shown is tweet:
        tags["original_author"], text = split_retweet(text)
    else:
        tags["original_author"] = nested(shown, "author", "username") or split_retweet(tweet["text"])[0]
    erased_with = own.later_ids
    if original:
        reposted = _edition(original)
        tags["repost_of"], erased_with = signal_id(NETWORK, reposted.first_id), reposted.later_ids
    else:
        for reference in references:
            if relation := _RELATIONS.get(reference["type"]):
                tags[relation] = signal_id(NETWORK, reference["id"])
    return post_signal(
        NETWORK,
        own.first_id,
        text=text,
        raw=tweet,
        time=own.time,
        url=tweet_url(user.get("username"), tweet["id"]),
        author=user.get("username") or tweet.get("author_id"),
        lang=shown.get("lang") or tweet.get("lang"),
        tags=tags,
        metrics={
            "followers": nested(user, "public_metrics", "followers_count"),
            "likes": counts.get("like_count"),
            "reposts": counts.get("retweet_count", counts.get("repost_count")),
            "replies": counts.get("reply_count"),
        },
        location=tweet_location(nested(place, "coordinates", "coordinates"), place, nested(place, "geo", "bbox")),
        version=own.version,
        erased_with=erased_with,
        repost=bool(tags["original_author"]),
    )


def _is_reply(value: Payload) -> bool:
    if "data" not in value:
        empty_page = nested(value, "meta", "result_count") == 0
        return empty_page or (value.keys() <= {"errors", "__twarc"} and "/2/problems/" in str(value))
    marked = "matching_rules" in value or "includes" in value or nested(value, "meta", "newest_id") is not None
    return any(
        is_tweet(item) or (marked and isinstance(item, dict) and {"id", "text"} <= item.keys())
        for item in _listed(value)[:3]
    )


def _listed(reply: Payload) -> list[Any]:
    data = reply.get("data") or []
    return data if isinstance(data, list) else [data]


def _is_repost(reference: Payload) -> bool:
    return reference["type"] in ("retweeted", "reposted")


def _edition(tweet: Payload) -> Edition:
    return edition(tweet["id"], tweet.get("edit_history_tweet_ids"), post_time(tweet.get("created_at")))


def _without_others_text(tweet: Payload) -> dict[str, Any]:
    """Quoted, answered and pinned tweets can be deleted while this one stays."""
    kept = without(tweet, "in_reply_to_user", "__twarc")
    if author := tweet.get("author"):
        kept["author"] = without(author, "pinned_tweet")
    if references := tweet.get("referenced_tweets"):
        kept["referenced_tweets"] = [
            _without_others_text(other) if _is_repost(other) else {"type": other["type"], "id": other["id"]}
            for other in references
        ]
    return kept
