"""What the posts of all networks share: ids, times, places and the names of tags and metrics."""

import html
import math
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any
from unicodedata import normalize

import msgspec

from hubbub.signal import Location, Signal
from hubbub.sources.times import EPOCH, parse_time

Payload = Mapping[str, Any]

# `\w` leaves out the combining marks that Indic scripts and Thai are written with.
_TAG_LETTER = r"\w\u0300-\u036f\u0900-\u0963\u0966-\u0eff"
_LINK = re.compile(r"https?://[^\s<>\"\])]*[^\s<>\"\]).,;:!?…]")
# For each tag: the mark that starts it, its letter case, and its shape.
_IN_TEXT: dict[str, tuple[str, Callable[[str], str], re.Pattern[str]]] = {
    "hashtag": ("#", str.lower, re.compile(rf"(?<![\w&#])#(?=\w*[^\W\d])([{_TAG_LETTER}]+)")),
    "cashtag": ("$", str.upper, re.compile(r"(?<![\w$])\$([A-Za-z]{1,6}(?:[._][A-Za-z]{1,2})?)(?![\w$])")),
    "mention": ("@", str, re.compile(r"(?<![\w@])@(\w+(?:[.@-]\w+)*)", re.ASCII)),
}
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-z]{2,6});")
# Twitter's marks for "no language", and the retired ISO codes that it still uses.
_LANGUAGES = dict.fromkeys(("und", "zxx", "qam", "qct", "qht", "qme", "qst", "art"), "") | {
    "in": "id",
    "iw": "he",
}


def exact_id(value: object) -> str:
    if isinstance(value, str) and value:
        return value
    if type(value) is int:
        return str(value)
    raise ValueError(f"its id is {value!r}, which is neither text nor a whole number")


def signal_id(network: str, value: object) -> str:
    """Empty where the payload names no post."""
    return f"{network}:{exact_id(value)}" if value else ""


def unescape(text: str) -> str:
    """Only whole entities, so that `?a=1&copy=2` in a link stays as it is."""
    if not isinstance(text, str):
        raise TypeError(f"its text is {text!r}")
    return _ENTITY.sub(lambda match: html.unescape(match[0]), text) if "&" in text else text


def post_time(value: object) -> datetime | None:
    return parse_time(value) if value else None


def microseconds(time: datetime | None) -> int:
    return (time - EPOCH) // timedelta(microseconds=1) if time else 0


def nested(payload: Any, *keys: str) -> Any:
    """The value under a path of keys, or None where the path ends early."""
    for key in keys:
        if not isinstance(payload, dict):
            return None
        payload = payload.get(key)
    return payload


def without(payload: Payload, *keys: str) -> dict[str, Any]:
    return {key: value for key, value in payload.items() if key not in keys}


def located(lat: Any, lon: Any, **details: str) -> Location | None:
    """Clients that have no fix send 0, 0."""
    if lat is None or lon is None:
        return None
    lat, lon = float(lat), float(lon)
    return Location(lat, lon, **details) if (lat or lon) and abs(lat) <= 90 and abs(lon) <= 180 else None


def post_signal(
    network: str,
    own_id: object,
    *,
    text: str,
    raw: Payload,
    time: datetime | None,
    title: str = "",
    url: str | None = None,
    author: str | None = None,
    lang: str | None = None,
    tags: Mapping[str, Any],
    metrics: Mapping[str, Any],
    location: Location | None = None,
    version: int = 0,
    erased_with: Sequence[str] = (),
    repost: bool = False,
) -> Signal:
    """Each tag is a value or a list of them. Marks that the network does not list are taken from the text."""
    values = {name: [value] if type(value) is str else _distinct(value) for name, value in tags.items() if value}
    words = f"{title}\n{text}" if title else text
    if "://" in words:
        if "link" not in tags:
            values["link"] = _distinct(_LINK.findall(words))
        words = _LINK.sub(" ", words)
    for name, (mark, case, pattern) in _IN_TEXT.items():
        found = values.get(name) or (pattern.findall(words) if mark in words else None)
        if found:
            values[name] = _distinct([case(normalize("NFC", value.lstrip(mark))) for value in found])
    repost = repost or "repost_of" in values
    kind = "quote" if "quote_of" in values else "reply" if "reply_to" in values else "post"
    values |= {"network": [network], "kind": ["repost" if repost else kind]}
    if repost:
        # Networks copy the original's counts onto each repost, where they would be summed many times.
        metrics = {"followers": metrics.get("followers")}
    lang = (lang or "").partition("-")[0].lower()
    return Signal(
        id=f"{network}:{exact_id(own_id)}",
        source=network,
        type="post",
        time=time,
        title=title.strip(),
        text=text.strip(),
        url=str(url or ""),
        author=str(author or ""),
        lang=_LANGUAGES.get(lang, lang),
        tags={name: found for name, found in values.items() if found},
        metrics=_numbers(metrics),
        location=location,
        raw=msgspec.json.encode(raw).decode(),
        version=version,
        erased_with=list(dict.fromkeys([*values.get("repost_of", ()), *erased_with])),
    )


def _distinct(value: Any) -> list[str]:
    if isinstance(value, list):
        return list(dict.fromkeys(map(str, filter(None, value))))
    return [str(value)]


def _numbers(metrics: Mapping[str, Any]) -> dict[str, float]:
    numbers = {}
    for name, value in metrics.items():
        # Archives write counts as text, and old replies as "100+".
        if isinstance(value, str):
            value = int(digits) if (digits := value.rstrip("+")).isdecimal() else None
        if isinstance(value, (int, float)) and math.isfinite(value):
            numbers[name] = float(value)
    return numbers
