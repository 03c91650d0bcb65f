"""What Twitter's v1.1 and X's v2 payloads have in common, so that a tweet reads the same from either."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from hubbub.signal import Location
from hubbub.sources.posts.fields import Payload, exact_id, located, microseconds
from hubbub.sources.times import EPOCH

NETWORK = "twitter"

_SNOWFLAKE_EPOCH_MS = 1288834974657
# Ids were plain serial numbers until November 2010.
_SNOWFLAKES = range(10**14, 2**63)
_RETWEET_PREFIX = re.compile(r"RT @(\w{1,20}): ?")
_ATTACHMENT_LINK = re.compile(r"https?://(?:twitter|x)\.com/(?:i/web/status/\d+|\w+/status/\d+/(?:photo|video)/)")
_PRECISIONS = {"poi": "point", "admin": "region", "country": "country"}


class Edition(NamedTuple):
    """Each edit gets a new id. The signal keeps the first version's id and time."""

    first_id: str
    time: datetime | None
    version: int
    later_ids: list[str]


def edition(own_id: object, history: Sequence[object] | None, created: datetime | None) -> Edition:
    own = exact_id(own_id)
    time = created or snowflake_time(own)
    ids = [exact_id(value) for value in history or ()]
    if own not in ids:
        return Edition(own, time, 0, [])
    number = ids.index(own)
    version = microseconds(time) + number if number else 0
    edited, first = snowflake_time(own), snowflake_time(ids[0])
    if time and edited and first:
        time -= edited - first
    return Edition(ids[0], time, version, [f"{NETWORK}:{later}" for later in ids[1:]])


def snowflake_time(tweet_id: str) -> datetime | None:
    if not tweet_id.isdecimal() or int(tweet_id) not in _SNOWFLAKES:
        return None
    return EPOCH + timedelta(seconds=((int(tweet_id) >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000)


def split_retweet(text: str) -> tuple[str, str]:
    """The original's author and text, for a retweet that comes without its original."""
    match = _RETWEET_PREFIX.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


def tweet_url(handle: str | None, tweet_id: object) -> str:
    return f"https://x.com/{handle or 'i'}/status/{tweet_id}"


def link_tags(urls: Iterable[Payload] | None) -> dict[str, list[str]]:
    """Empty where the payload lists no links at all, so that those in the text are used."""
    if urls is None:
        return {}
    links = (url.get("expanded_url") or url.get("url") or "" for url in urls)
    return {"link": [link for link in links if not _ATTACHMENT_LINK.match(link)]}


def tweet_location(point: Sequence[Any] | None, place: Payload, box: Sequence[Any] | None) -> Location | None:
    """`point` is longitude then latitude; `box` is west, south, east, north."""
    names = {"name": str(place.get("full_name") or ""), "country": str(place.get("country_code") or "")}
    if point and (exact := located(point[1], point[0], **names)):
        return exact
    if not box:
        return None
    west, south, east, north = map(float, box)
    if east < west:
        east += 360
    elif east - west > 350:
        # A box around a country that spans the date line says nothing about where the country is.
        return None
    precision = _PRECISIONS.get(place.get("place_type", ""), "town")
    lon = ((west + east) / 2 + 180) % 360 - 180
    return located((south + north) / 2, round(lon, 7), origin="place", precision=precision, **names)
