"""Ids that depend on what a document is, not on where it was saved."""

from urllib.parse import urlsplit, urlunsplit

from xxhash import xxh3_128_hexdigest

_TRACKING = ("utm_", "fbclid=", "gclid=", "mc_cid=", "mc_eid=")


def content_id(namespace: str, *parts: str) -> str:
    """White space does not count, so a copy saved with other line ends is the same document."""
    words = "\0".join(" ".join(part.split()) for part in parts)
    return f"{namespace}:{xxh3_128_hexdigest(words.encode())}"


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
