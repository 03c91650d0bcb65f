"""Ids that depend on what a document is, not on where it was saved."""

import re
from unicodedata import normalize
from urllib.parse import urlsplit, urlunsplit

from xxhash import xxh3_128_hexdigest

from hubbub.errors import UsageError

_TRACKING = ("utm_", "fbclid=", "gclid=", "mc_cid=", "mc_eid=")


def content_id(namespace: str, *parts: str) -> str:
    """White space does not count, so a copy saved with other line ends is the same document."""
    words = "\0".join(" ".join(part.split()) for part in parts)
    return f"{namespace}:{xxh3_128_hexdigest(normalize('NFC', words).encode())}"


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.netloc)


def article_id(url: str) -> str:
    """One id for a page, whether a feed, a sitemap or a saved file names it."""
    parts = urlsplit(url)
    query = "&".join(pair for pair in parts.query.split("&") if not pair.startswith(_TRACKING))
    host = parts.netloc.rpartition("@")[2].lower().removeprefix("www.")
    return f"article:{host}{urlunsplit(('', '', parts.path.rstrip('/'), query, parts.fragment))}"


def typed_address(text: str) -> str:
    """As a browser's address bar takes it: `news.example` is `https://news.example`."""
    url = text.strip() if "://" in text else f"https://{text.strip()}"
    looks_like_file = "://" not in text and re.fullmatch(r"[.~/].*|[^/]*\.(opml|xml|html?)", text)
    if looks_like_file or not is_web_address(url) or " " in urlsplit(url).netloc:
        raise UsageError(f"{text!r} is not a web address, and no such file can be used here.")
    return url
