"""A feed's entries as signals, with ids that survive an update."""

import codecs
import re
from collections import Counter
from typing import NamedTuple

import msgspec

from hubbub.errors import InputError
from hubbub.signal import LATEST, Signal
from hubbub.sources.documents.feed_entries import (
    Channel,
    Entry,
    absolute,
    is_json_feed,
    json_channel,
    xml_channel,
)
from hubbub.sources.documents.identity import article_id, content_id, is_web_address
from hubbub.sources.posts.fields import microseconds
from hubbub.sources.times import optional_time

_GLOBAL_ID = re.compile(r"tag:.+,\d{4}.*:|urn:uuid:")
# Some publishers count an article's revisions at the end of its id.
_REVISION = re.compile(r"#\d\d?$")


class Feed(NamedTuple):
    title: str
    signals: list[Signal]


def parse_feed(data: bytes, source: str, url: str = "", zone: str = "UTC", charset: str | None = None) -> Feed:
    """`url` is where the feed came from, and `charset` what its server or its user says it is written in."""
    if data.removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"{"):
        try:
            value = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8))
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            raise InputError(f"The feed is not valid JSON: {error}") from None
        if not is_json_feed(value):
            raise InputError("This is not an RSS, Atom or JSON feed.")
        return channel_feed(json_channel(value), source, url, zone)
    return channel_feed(xml_channel(xml_text(data, charset)), source, url, zone)


def xml_text(data: bytes, charset: str | None = None) -> str:
    from feedparser.encodings import convert_to_utf8

    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    # The declaration, which names the encoding, is only looked for at the very start.
    declared = data[max(data.find(b"<?xml", 0, 4096), 0) :]
    # A feed's own word is more often right than its server's default.
    told = charset and b"encoding" not in declared.partition(b">")[0]
    headers = {"content-type": f"application/xml; charset={charset}"} if told else {}
    try:
        return str(convert_to_utf8(headers, declared, {}), "utf-8")
    except ValueError:
        raise InputError("The XML declaration names no usable encoding. Save the file as UTF-8.") from None


def channel_feed(channel: Channel, source: str, url: str = "", zone: str = "UTC") -> Feed:
    home = absolute(url, channel.home)
    for entry in channel.entries:
        entry.link = absolute(url or home, entry.link)
    links = Counter([home, *(entry.link for entry in channel.entries)])
    guids = Counter(entry.guid for entry in channel.entries)
    # An id such as `17` means something only within its own feed.
    scope = f"{home or url} {channel.title}"

    def identity(entry: Entry) -> str:
        if entry.guid and (channel.strict_ids or guids[entry.guid] == 1):
            if is_web_address(entry.guid):
                revised = "#" not in entry.link and entry.link
                return article_id(_REVISION.sub("", entry.guid) if revised else entry.guid)
            return content_id("article", "" if _GLOBAL_ID.match(entry.guid) else scope, entry.guid)
        if is_web_address(entry.link) and links[entry.link] == 1:
            return article_id(entry.link)
        return content_id("article", scope, entry.link, entry.title or entry.text, entry.published)

    # Feeds list the newest first, and of two undated versions the later one to arrive wins.
    signals = [_signal(identity(entry), entry, channel.title, source, zone) for entry in reversed(channel.entries)]
    return Feed(channel.title, signals)


def _signal(signal_id: str, entry: Entry, feed_title: str, source: str, zone: str) -> Signal:
    updated = optional_time(entry.updated, zone) if entry.updated else None
    tags = {"feed": [feed_title] if feed_title else [], "category": list(dict.fromkeys(entry.categories))}
    return Signal(
        id=signal_id,
        source=source,
        type="article",
        time=(optional_time(entry.published, zone) if entry.published else None) or updated,
        title=entry.title,
        text=entry.text,
        url=entry.link if is_web_address(entry.link) else "",
        author=entry.author,
        tags={name: values for name, values in tags.items() if values},
        raw=entry.raw,
        version=max(microseconds(updated), 0) or LATEST,
    )
