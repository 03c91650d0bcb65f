"""Keeps the secrets that this process has used out of errors and records."""

import re
import threading
from urllib.parse import quote, quote_plus, unquote

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from hubbub.signal import Record, Reject, Signal

_MASK = "[secret]"
# A shorter one could be an ordinary word, which records must keep.
_SHORTEST_IN_RECORDS = 12
_SHORTEST = 4
_TEXT_FIELDS = ("title", "text", "url", "raw", "position", "cause")
_URL_SECRET = re.compile(r"([?&;][\w.-]*(?:key|token|secret|password|pwd|auth|signature|sig)=)([^&;#\s]+)", re.I)
_spellings: tuple[str, ...] = ()
_adding = threading.Lock()


def remember(value: str) -> str:
    global _spellings
    if len(value) >= _SHORTEST and value not in _spellings:
        forms = {value, quote(value, safe=""), quote_plus(value), msgspec.json.encode(value).decode()[1:-1]}
        with _adding:
            _spellings = tuple(sorted({*_spellings, *forms}, key=len, reverse=True))
    return value


def remember_url_secrets(url: str) -> None:
    """Private feeds and some APIs have a key in their address."""
    for _, value in _URL_SECRET.findall(url):
        remember(value)
        remember(unquote(value))


def without_url_secrets(url: str) -> str:
    return _URL_SECRET.sub(rf"\1{_MASK}", url)


def masked(text: str, shortest: int = _SHORTEST) -> str:
    for spelling in _spellings:
        if len(spelling) >= shortest:
            text = text.replace(spelling, _MASK)
    return text


def masked_record(record: Record) -> Record:
    """For services that echo a token, as in the address of the next page."""
    if not _spellings:
        return record
    if isinstance(record, pa.Table):
        return _masked_table(record)
    if not isinstance(record, Signal | Reject):
        return record
    changes = {
        name: clean
        for name in _TEXT_FIELDS
        if isinstance(text := getattr(record, name, None), str)
        and (clean := masked(text, _SHORTEST_IN_RECORDS)) != text
    }
    if isinstance(record, Signal) and masked(flat := repr(record.tags), _SHORTEST_IN_RECORDS) != flat:
        record.tags = {name: [masked(v, _SHORTEST_IN_RECORDS) for v in vs] for name, vs in record.tags.items()}
    return msgspec.structs.replace(record, **changes) if changes else record


def _masked_table(table: pa.Table) -> pa.Table:
    for index, name in enumerate(table.column_names):
        if name in _TEXT_FIELDS:
            table = table.set_column(index, name, _masked_strings(table[name]))
        elif name == "tags" and len(table):
            tags = pa.concat_arrays(table[name].chunks)  # a copy, whose offsets start at 0
            values = pa.ListArray.from_arrays(tags.items.offsets, _masked_strings(tags.items.values))
            table = table.set_column(index, name, pa.MapArray.from_arrays(tags.offsets, tags.keys, values))
    return table


def _masked_strings(strings: pa.Array) -> pa.Array:
    for spelling in _spellings:
        if len(spelling) >= _SHORTEST_IN_RECORDS:
            strings = pc.replace_substring(strings, spelling, _MASK)
    return strings
