"""A web page's article, without its navigation and adverts."""

import re
import warnings
from datetime import datetime
from urllib.parse import urlsplit

from lxml.html import HtmlElement

from hubbub.errors import InputError
from hubbub.signal import LATEST, Signal
from hubbub.sources.documents.identity import article_id, content_id, is_web_address
from hubbub.sources.documents.text import join_paragraphs
from hubbub.sources.markup import tidy
from hubbub.sources.times import optional_time

with warnings.catch_warnings():
    # It warns that its own downloader, which is not used, has no SOCKS support.
    warnings.filterwarnings("ignore", "SOCKS")
    import trafilatura

_PUBLISHED = """//meta[@property='article:published_time' or @name='article:published_time'
    or @itemprop='datePublished']/@content | //time[@itemprop='datePublished' or @pubdate]/@datetime"""
_LINKED_DATA_PUBLISHED = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
# What can stand before a teaser's link: a bullet, or a label such as "Related:".
_TEASER_LABEL = re.compile(r"(?:- )?(?:[^:]{1,24}: ?)?")


def page_signal(data: bytes | str, source: str, url: str = "", zone: str = "UTC") -> Signal:
    """Raises InputError for a page without text. Without `url`, the address that the page gives is used."""
    tree = load_page(data)
    time = _published(tree, zone)
    # The wider search for a date takes any year on the page, such as a copyright line's.
    dates = {"extensive_search": False, "original_date": True}
    about = trafilatura.extract_metadata(tree, date_config=dates)
    title, text = tidy(about.title or ""), _article_text(tree)
    if not text:
        raise InputError("The page has no text. If a script draws it, save it from a browser once loaded.")
    if title:
        text = text.removeprefix(f"{title}\n\n")
    stated = about.url or ""
    # Some sites give their home page as the address of every page.
    if not url and is_web_address(stated) and (urlsplit(stated).path.strip("/") or urlsplit(stated).query):
        url = stated
    return Signal(
        id=article_id(url) if url else content_id("article", title, text),
        source=source,
        type="article",
        time=time or optional_time(about.date, zone),
        title=title,
        text=text,
        url=url,
        author=about.author or "",
        tags={"site": [about.sitename]} if about.sitename else {},
        version=LATEST if url else 0,
    )


def load_page(data: bytes | str) -> HtmlElement:
    tree = trafilatura.load_html(data)
    if tree is None:
        # Without this tag, a page of one element is refused.
        tree = trafilatura.load_html(f"<html>{data}" if isinstance(data, str) else b"<html>" + data)
    if tree is None:
        raise InputError("This is not an HTML page.")
    return tree


def _article_text(tree: HtmlElement) -> str:
    link_texts = {tidy(anchor.text_content()) for anchor in tree.iter("a") if "/" in anchor.get("href", "")}
    lines = (trafilatura.extract(tree, include_comments=False, fast=True) or "").split("\n")
    kept = [line for line in lines if not _is_teaser(tidy(line), link_texts)]
    # On a page that is mostly links, they are the content.
    return join_paragraphs(kept if 2 * len("".join(kept)) > len("".join(lines)) else lines)


def _is_teaser(line: str, link_texts: set[str]) -> bool:
    """A paragraph that is nothing but a headline linking to another page."""
    label = _TEASER_LABEL.match(line)
    headlines = (line.removeprefix("- "), line[label.end() if label else 0 :])
    return any(headline in link_texts and headline.count(" ") >= 3 for headline in headlines)


def _published(tree: HtmlElement, zone: str) -> datetime | None:
    scripts = "".join(tree.xpath("//script[@type='application/ld+json']/text()"))
    stated = [*tree.xpath(_PUBLISHED), *_LINKED_DATA_PUBLISHED.findall(scripts)]
    return next(filter(None, (optional_time(value, zone) for value in stated)), None)
