"""Decides whether a JSON file holds a network's posts, a feed, or rows."""

from collections.abc import Iterator
from itertools import chain
from typing import IO, Any

import msgspec

from hubbub.errors import InputError
from hubbub.signal import Record, Reject
from hubbub.sources.documents.feed_entries import is_json_feed, json_channel
from hubbub.sources.documents.feeds import channel_feed
from hubbub.sources.files.json_values import Value, json_values
from hubbub.sources.files.limits import UnpackingError
from hubbub.sources.options import ReadOptions
from hubbub.sources.posts import post_records
from hubbub.sources.tables import read_objects

_SAMPLE = 8
_UNKNOWN = "This record is not a post, though the file's first records are. Move it to a file of its own."


def json_records(stream: IO[bytes], name: str, source: str, options: ReadOptions) -> Iterator[Record]:
    values = _failure_last(json_values(stream, name), name)
    sample: list[Value] = []
    for value in values:
        if isinstance(value, Reject):
            yield value
        elif len(sample := [*sample, value]) == _SAMPLE:
            break
    if not sample:
        return
    if not options.mapping:
        known = [_known_records(value, position, source, options) for position, value in sample]
        if 2 * known.count(None) <= len(known):
            yield from _posts(chain(sample, values), name, source, options)
            return
    yield from _rows(chain(sample, values), name, options)


def _known_records(value: Any, position: str, source: str, options: ReadOptions) -> list[Record] | None:
    if isinstance(value, list) and value:
        # One reply to a line, where replies are arrays.
        found = [post_records(item, position) for item in value]
        return None if None in found else [record for records in found for record in records or ()]
    if is_json_feed(value):
        return list(channel_feed(json_channel(value), source, zone=options.zone).signals)
    return [] if _is_recorded_exchange(value) else post_records(value, position)


def _is_recorded_exchange(value: object) -> bool:
    """The address and headers that recorders save beside a reply."""
    return isinstance(value, dict) and {"url", "headers"} <= value.keys() <= {
        "url",
        "headers",
        "status",
        "method",
    }


def _posts(values: Iterator[Value | Reject], name: str, source: str, options: ReadOptions) -> Iterator[Record]:
    for item in values:
        if isinstance(item, Reject):
            yield item
        elif (records := _known_records(item[1], item[0], source, options)) is None:
            yield Reject(name, item[0], _UNKNOWN, msgspec.json.encode(item[1]).decode())
        else:
            yield from records


def _rows(values: Iterator[Value | Reject], name: str, options: ReadOptions) -> Iterator[Record]:
    rejects: list[Reject] = []

    def decoded() -> Iterator[Value]:
        for item in values:
            if isinstance(item, Reject):
                rejects.append(item)
            else:
                yield item

    for record in read_objects(decoded(), name, options):
        yield record
        yield from rejects
        rejects.clear()
    yield from rejects


def _failure_last(values: Iterator[Value | Reject], name: str) -> Iterator[Value | Reject]:
    """Damage ends the values like any other end, so that those read before it are kept."""
    try:
        yield from values
    except UnpackingError:
        raise
    except InputError as error:
        yield Reject(name, name, str(error))
