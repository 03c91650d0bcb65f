"""The invented news as its outlets publish it: feeds, and a page for each story."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from email.utils import format_datetime
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from hubbub.demo.business import Article


def by_outlet(articles: Iterable[Article]) -> dict[str, list[Article]]:
    """Each outlet's stories, oldest first, under its name as an address has it."""
    outlets = defaultdict(list)
    for article in sorted(articles, key=lambda article: article.time):
        outlets[article.outlet.lower().removeprefix("the ").replace(" ", "-")].append(article)
    return outlets


def feed(articles: Sequence[Article], home: str, *, whole: bool) -> bytes:
    """RSS with each story `whole`, or with its first paragraph only."""
    root = Element("rss", version="2.0")
    channel = _add(root, "channel", title=articles[0].outlet, link=home, description="Invented business news")
    for number, article in enumerate(articles, 1):
        _add(
            channel,
            "item",
            title=article.title,
            link=f"{home}stories/{number}",
            pubDate=format_datetime(article.time),
            description=_html(article.paragraphs if whole else article.paragraphs[:1]),
        )
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


def page(article: Article) -> bytes:
    title = escape(article.title)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>'
        f"<article><h1>{title}</h1>{_html(article.paragraphs)}</article>"
        f"<footer>{escape(article.outlet)} is invented.</footer></body></html>"
    ).encode()


def _html(paragraphs: Iterable[str]) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)


def _add(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = text
    return element
