"""Fields that a pack takes from a signal by regular expression, XPath or JSONPath. They become tags."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from hubbub.signal import Signal
from hubbub.text.rules.format import FieldRule

# Names the tags that packs added, so that analysing again can take them away.
ADDED_TAGS = "pack_fields"
_MOST_VALUES = 100
Extractor = Callable[[Signal], Iterable[Any]]


def extractor(rule: FieldRule) -> Extractor:
    """Raises ValueError if the rule is faulty."""
    if not re.fullmatch(r"[\w.]+", rule.name):
        raise ValueError("a field's name has only letters, digits, _ and .")
    if sum(map(bool, (rule.regex, rule.xpath, rule.jsonpath))) != 1:
        raise ValueError("a field needs exactly one of regex, xpath and jsonpath")
    return _by_regex(rule) if rule.regex else _by_xpath(rule.xpath) if rule.xpath else _by_jsonpath(rule.jsonpath)


def field_tags(signal: Signal, extractors: list[tuple[str, Extractor]]) -> dict[str, list[str]]:
    """A tag that the signal came with stays as it is."""
    tags: dict[str, list[str]] = {}
    for name, extract in extractors:
        if name not in signal.tags and (values := [text for value in extract(signal) if (text := _text(value))]):
            tags[name] = list(dict.fromkeys([*tags.get(name, ()), *values]))[:_MOST_VALUES]
    return tags | {ADDED_TAGS: list(tags)} if tags else tags


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return (value or "").strip().encode(errors="replace").decode()
    if hasattr(value, "itertext"):
        return " ".join("".join(value.itertext()).split())
    return json.dumps(value)


def _by_regex(rule: FieldRule) -> Extractor:
    try:
        regex = re.compile(rule.regex)
    except re.error as error:
        raise ValueError(f"this regex is faulty: {error}") from None

    def extract(signal: Signal) -> Iterable[str]:
        texts = (signal.title, signal.text) if rule.within == "text" else (getattr(signal, rule.within),)
        for text in texts:
            for match in regex.finditer(text):
                yield next(filter(None, match.groups()), "") if regex.groups else match[0]

    return extract


def _by_xpath(path: str) -> Extractor:
    from lxml import etree

    try:
        select = etree.XPath(path, smart_strings=False)
        select(etree.Element("trial"))
    except etree.XPathError as error:
        raise ValueError(f"this XPath is faulty: {error}") from None

    def extract(signal: Signal) -> Iterable[Any]:
        if not signal.raw.lstrip().startswith("<"):
            return []
        markup = signal.raw.strip().encode()
        try:
            root = etree.fromstring(markup, etree.XMLParser(encoding="utf-8", resolve_entities=False))
        except etree.XMLSyntaxError:
            root = etree.fromstring(markup, etree.HTMLParser(encoding="utf-8"))
        if root is None:
            return []
        for element in root.iter(etree.Element):  # so that paths need no namespaces
            element.tag = element.tag.rpartition("}")[2].rpartition(":")[2]
        found = select(root)
        return found if isinstance(found, list) else [found]

    return extract


def _by_jsonpath(path: str) -> Extractor:
    import jsonpath_rfc9535 as jsonpath

    try:
        query = jsonpath.compile(path)
    except jsonpath.JSONPathError as error:
        raise ValueError(f"this JSONPath is faulty: {error}") from None

    def extract(signal: Signal) -> Iterable[Any]:
        try:
            found = query.find(json.loads(signal.raw)).values()
        except (ValueError, RecursionError, jsonpath.JSONPathError):
            return []
        return [item for value in found for item in (value if isinstance(value, list) else [value])]

    return extract
