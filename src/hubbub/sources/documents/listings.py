"""Documents that list addresses: OPML, sitemaps, and a page's links to its feeds."""

import re
from typing import NamedTuple

from lxml import etree

from hubbub.sources.documents.feed_entries import absolute, parse_xml
from hubbub.sources.documents.feeds import xml_text
from hubbub.sources.documents.identity import is_web_address

_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json", "application/rdf+xml")
_FEED_PATH = re.compile(r"(?:[/.](?:feed|rss|atom)(?:\.xml|\.json)?/?)$", re.IGNORECASE)


class Subscription(NamedTuple):
    url: str
    folder: str


class Sitemap(NamedTuple):
    # Whether it lists other sitemaps, not pages.
    is_index: bool
    # When each address last changed, as written, or "".
    changed: dict[str, str]


def subscriptions(data: bytes) -> list[Subscription] | None:
    """None if this is not OPML."""
    root = _root(data, "opml")
    if root is None:
        return None
    found = {}
    for outline in root.iter("outline"):
        url = next((value for name, value in outline.items() if name.lower() == "xmlurl"), "")
        url = url.strip().replace("feed://", "http://", 1)
        if is_web_address(url):
            parent = outline.getparent()
            found[url] = Subscription(url, (parent.get("title") or parent.get("text") or "").strip())
    return list(found.values())


def sitemap(data: bytes, url: str) -> Sitemap | None:
    """None if this is not a sitemap."""
    root = _root(data, "urlset|sitemapindex")
    if root is None:
        return None
    changed = {}
    for entry in root.iterchildren("{*}url", "{*}sitemap"):
        address = absolute(url, entry.findtext("{*}loc", "").strip())
        if is_web_address(address):
            changed[address] = (entry.findtext("{*}lastmod") or entry.findtext(".//{*}publication_date", "")).strip()
    return Sitemap(root.tag.endswith("sitemapindex"), changed)


def feed_links(page: bytes, url: str) -> list[str]:
    """The likeliest first: those that the page declares, with feeds of comments last, then those it links to."""
    tree = etree.HTML(page or b" ")
    if tree is None:
        return []
    base = absolute(url, "".join(tree.xpath("(//base/@href)[1]"))) or url
    declared = [link.get("href", "") for link in tree.iter("link") if link.get("type", "").lower() in _FEED_TYPES]
    linked = [href for href in tree.xpath("//a/@href") if _FEED_PATH.search(href)]
    links = [*sorted(declared, key=lambda href: "comment" in href.lower()), *linked]
    return list(dict.fromkeys(filter(is_web_address, (absolute(base, link.strip()) for link in links))))


def _root(data: bytes, names: str) -> etree._Element | None:
    opening = re.compile(rf"<(?:\w+:)?(?:{names})[\s>]")
    if not opening.search(data[:8192].replace(b"\0", b"").decode("latin-1")):
        return None
    text = xml_text(data)
    start = opening.search(text)
    return parse_xml(text[start.start() :]) if start else None
