"""RSS, Atom and JSON Feed, read into one shape. Real feeds are often not well-formed XML."""

import re
from collections.abc import Iterator
from html.entities import html5
from typing import Any
from urllib.parse import urljoin

import msgspec
from lxml import etree

from hubbub.errors import InputError
from hubbub.sources.markup import CONTROL_CHARACTERS, plain_text, tidy

# Elements of these namespaces are known by their local name; the rest by a prefix, or not at all.
_PREFIXES = {
    "": "",
    "http://www.w3.org/2005/Atom": "",
    "http://purl.org/atom/ns#": "",
    "http://purl.org/rss/1.0/": "",
    "http://my.netscape.com/rdf/simple/0.9/": "",
    "http://purl.org/rss/1.0/modules/content/": "content:",
    "http://purl.org/dc/elements/1.1/": "dc:",
    "http://purl.org/dc/terms/": "dc:",
    "http://search.yahoo.com/mrss/": "media:",
    "http://www.itunes.com/dtds/podcast-1.0.dtd": "itunes:",
}
_ABOUT = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}about"
_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF)[\s>]")
_CDATA = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))", re.DOTALL)
_AMPERSAND = re.compile(r"&(?:(\w+;)|(#\d+;|#x[0-9a-fA-F]+;))?")
_FREE_TEXT = re.compile(r"(<(title|description|content:encoded)>)(.*?)(</\2>|\Z)", re.DOTALL)

Fields = dict[str, list[etree._Element]]


class Entry(msgspec.Struct, kw_only=True):
    guid: str = ""
    link: str = ""
    title: str = ""
    text: str = ""
    author: str = ""
    published: str = ""
    updated: str = ""
    categories: list[str] = []
    raw: str = ""


class Channel(msgspec.Struct, kw_only=True):
    title: str
    home: str
    entries: list[Entry]
    # Only Atom and JSON Feed promise that ids are unique.
    strict_ids: bool


def is_json_feed(value: object) -> bool:
    return isinstance(value, dict) and "jsonfeed.org" in str(value.get("version")) and "items" in value


def json_channel(feed: dict[str, Any]) -> Channel:
    def field(item: dict[str, Any], name: str) -> str:
        return "" if item.get(name) is None else str(item[name]).strip()

    def authors(item: dict[str, Any]) -> str:
        listed = item.get("authors") or [item.get("author")]
        return ", ".join(field(author, "name") for author in listed if isinstance(author, dict))

    try:
        entries = [
            Entry(
                guid=field(item, "id"),
                link=field(item, "url") or field(item, "external_url"),
                title=plain_text(field(item, "title")),
                text=plain_text(field(item, "content_html")) or field(item, "content_text") or field(item, "summary"),
                author=authors(item) or authors(feed),
                published=field(item, "date_published"),
                updated=field(item, "date_modified"),
                categories=[str(tag) for tag in item.get("tags") or ()],
                raw=msgspec.json.encode(item).decode(),
            )
            for item in feed["items"]
        ]
    except (TypeError, AttributeError):
        raise InputError("This JSON Feed is malformed: `items` must be a list of objects.") from None
    return Channel(title=field(feed, "title"), home=field(feed, "home_page_url"), entries=entries, strict_ids=True)


def xml_channel(text: str) -> Channel:
    start = _ROOT.search(text)
    if start is None:
        raise InputError("This is not an RSS, Atom or JSON feed.")
    root = parse_xml(text[start.start() :])
    channel = next(root.iter("{*}channel"), None)
    about = _fields(root if channel is None else channel)
    entries = [_entry(item, about) for item in root.iter("{*}item", "{*}entry") if _name(item)]
    return Channel(title=_text(about, "title"), home=_link(about), entries=entries, strict_ids=channel is None)


def parse_xml(text: str) -> etree._Element:
    """`text` starts at the root element: without a DOCTYPE, no entity can be declared."""
    safely = {"resolve_entities": False, "no_network": True, "remove_comments": True, "remove_pis": True}
    try:
        return etree.fromstring(text.encode(), etree.XMLParser(**safely))
    except etree.XMLSyntaxError:
        root = etree.fromstring(_repaired(text).encode(), etree.XMLParser(recover=True, **safely))
    if root is None:
        raise InputError("The feed's XML is broken beyond repair.")
    return root


def _repaired(text: str) -> str:
    """Mends control characters, bare ampersands, HTML's entities, and HTML that was not escaped."""

    def protected(match: re.Match[str]) -> str:
        unescaped = "<" in match[3] and "<![CDATA[" not in match[3] and match[4]
        return f"{match[1]}<![CDATA[{match[3]}]]>{match[4]}" if unescaped else match[0]

    def entity(match: re.Match[str]) -> str:
        if match[1] in html5:
            return "".join(f"&#{ord(character)};" for character in html5[match[1]])
        return match[0] if match[2] else f"&amp;{match[1] or ''}"

    pieces = _CDATA.split(_FREE_TEXT.sub(protected, CONTROL_CHARACTERS.sub(" ", text)))
    pieces[::2] = [_AMPERSAND.sub(entity, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _name(element: etree._Element) -> str:
    if not isinstance(element.tag, str):
        return ""
    namespace, _, local = element.tag.rpartition("}")
    prefix = _PREFIXES.get(namespace[1:], None if element.prefix else "")
    return "" if prefix is None else prefix + local.lower()


def _fields(parent: etree._Element) -> Fields:
    fields: Fields = {}
    for child in parent:
        name = _name(child)
        if name == "media:group":
            fields = _fields(child) | fields
        fields.setdefault(name, []).append(child)
    return fields


def _values(fields: Fields, *names: str) -> Iterator[str]:
    for name in names:
        for element in fields.get(name, ()):
            if value := (element.get("term") or element.findtext("{*}name") or element.text or "").strip():
                yield value


def _first(fields: Fields, *names: str) -> str:
    return next(_values(fields, *names), "")


def _text(fields: Fields, *names: str) -> str:
    for name in names:
        for element in fields.get(name, ()):
            if len(element):
                inner = (etree.tostring(child, encoding="unicode") for child in element)
                text = plain_text((element.text or "") + "".join(inner))
            else:
                text = element.text or ""
                text = text.strip() if element.get("type") == "text" else plain_text(text)
            if text:
                return text
    return ""


def _link(fields: Fields) -> str:
    for element in fields.get("link", ()):
        link = (element.get("href") or element.text or "").strip()
        if link and element.get("rel", "alternate") == "alternate":
            return absolute(element.base or "", link)
    return ""


def absolute(base: str, link: str) -> str:
    try:
        return urljoin(base, link) if link else ""
    except ValueError:
        return link


def _entry(item: etree._Element, about: Fields) -> Entry:
    fields = _fields(item)
    guid = _first(fields, "guid", "id") or item.get(_ABOUT, "")
    permalink = guid.startswith("http") and any(tag.get("isPermaLink") != "false" for tag in fields.get("guid", ()))
    author = _first(fields, "dc:creator", "author", "itunes:author") or _first(about, "author")
    # RSS writes an author as `address (Name)`.
    named = re.fullmatch(r"\S+@\S+ \((.+)\)", author)
    return Entry(
        guid=guid,
        link=_link(fields) or (guid if permalink else ""),
        title=tidy(_text(fields, "title", "dc:title", "media:title")),
        text=_text(fields, "content:encoded", "content", "description", "summary")
        or _text(fields, "dc:description", "media:description", "itunes:summary"),
        author=named[1] if named else author,
        published=_first(fields, "pubdate", "published", "issued", "dc:date"),
        updated=_first(fields, "updated", "modified", "dc:modified"),
        categories=list(_values(fields, "category", "dc:subject")),
        raw=etree.tostring(item, encoding="unicode", with_tail=False),
    )
