"""robots.txt, as RFC 9309 has it."""

import time
from typing import TYPE_CHECKING, Any

import httpx

from hubbub.sources.network.errors import NetworkError, RefusedError, SourceError, StatusError
from hubbub.sources.network.reply import address

if TYPE_CHECKING:
    from hubbub.sources.network.client import Http

_TOKEN = "hubbub"
_KEPT, _KEPT_IF_UNREACHABLE = 86_400, 60
_PARSED_BYTES = 1_000_000
_LONGEST_DELAY = 60
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost")


def page_gap(http: "Http", url: httpx.URL, typed: bool) -> float:
    """The seconds to leave between this host's pages. Raises if this page may not be fetched."""
    rules = _rules(http, url, typed)
    if rules is None:
        raise SourceError(
            f"The robots.txt of {url.host} cannot be read, so its pages are left alone.",
            "hubbub tries again later.",
            retry_after=_KEPT_IF_UNREACHABLE,
        )
    if url.path != "/robots.txt" and not rules.can_fetch(str(url), _TOKEN):
        raise RefusedError(f"The site's robots.txt does not allow {address(url)}.")
    usual = 0 if url.host in _THIS_MACHINE else http.settings.page_delay
    return float(max(usual, min(rules.crawl_delay(_TOKEN) or 0, _LONGEST_DELAY)))


def _rules(http: "Http", url: httpx.URL, typed: bool) -> Any:
    host = http.network.host(url)
    with host.robots_lock:
        expires, rules = host.robots.get(typed, (0.0, None))
        if time.monotonic() >= expires:
            fresh = _fetch(http, url, typed)
            rules = fresh or rules
            host.robots[typed] = (time.monotonic() + (_KEPT if fresh else _KEPT_IF_UNREACHABLE), rules)
        return rules


def _fetch(http: "Http", url: httpx.URL, typed: bool) -> Any:
    from protego import Protego

    try:
        body = http.get(str(url.join("/robots.txt")), link=not typed).body
    except NetworkError:
        return None
    except StatusError as error:
        if error.status >= 500 or error.status == 429:
            return None
        body = b""
    return Protego.parse(body[:_PARSED_BYTES].decode("utf-8-sig", "replace"))
