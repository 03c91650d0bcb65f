"""Records that a program sends over HTTP: signals, events with lists of tags and values, or networks' posts."""

import io
import math
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from xxhash import xxh3_64_hexdigest

from hubbub.errors import InputError, LimitError, UsageError
from hubbub.signal import LATEST, OUTSIDE_YEARS, YEARS, Deletion, Location, Record, Reject, Signal
from hubbub.sources.files.json_values import json_values
from hubbub.sources.posts import post_records
from hubbub.sources.posts.fields import located
from hubbub.sources.tables.names import field_name
from hubbub.sources.times import parse_time

MOST_RECORDS = 200_000
_MOST_TEXT = 1_000_000
_RAW_KEPT = 1 << 16

Name = Annotated[str, Meta(max_length=200)]
Word = str | int | float | bool
Latitude = Annotated[float, Meta(ge=-90, le=90)]
Longitude = Annotated[float, Meta(ge=-180, le=180)]


class Place(msgspec.Struct, forbid_unknown_fields=True):
    lat: Latitude
    lon: Longitude
    name: str = ""


class PushedSignal(msgspec.Struct, forbid_unknown_fields=True):
    """A signal. With an `id`, it replaces the one of that id in its source; `deleted` erases that one."""

    id: Annotated[str, Meta(max_length=2000)] | int | None = None
    source: Name | None = None
    type: Name | None = None
    time: str | int | float | None = None
    title: Annotated[str, Meta(max_length=_MOST_TEXT)] | None = None
    text: Annotated[str, Meta(max_length=_MOST_TEXT)] | None = None
    url: str | None = None
    author: str | None = None
    lang: Name | None = None
    tags: dict[Name, Word | list[Word] | None] | None = None
    metrics: dict[Name, float | str | None] | None = None
    location: Place | None = None
    lat: Latitude | None = None
    lon: Longitude | None = None
    deleted: bool = False


class PushedEvent(msgspec.Struct, forbid_unknown_fields=True, rename="pascal"):
    """An event. A tag may repeat, or hold a location as {"Lat": -33.9, "Lon": 151.2}."""

    event_time: str | int | float | None = None
    event_type: Name | None = None
    event_id: Annotated[str, Meta(max_length=2000)] | int | None = None
    tags: list[dict[Name, Word | dict[str, float] | None]] | None = None
    values: list[dict[Name, float | str | None]] | None = None


_EVENT_KEYS = frozenset(PushedEvent.__struct_encode_fields__)


class Push:
    """Reads one request. `retry_key` gives records with no id the same ids when they are sent again."""

    def __init__(self, source: str, zone: str, retry_key: str = "") -> None:
        self._source, self._zone = source, zone
        self._request = xxh3_64_hexdigest(retry_key.encode()) if retry_key else secrets.token_hex(8)
        self._occurrences: Counter[str] | None = Counter() if retry_key else None

    def read(self, body: bytes) -> list[Record]:
        """A Reject's position is `record N`, counted from 1."""
        records: list[Record] = []
        number = 0
        for number, value in enumerate(_values(body), 1):
            if number > MOST_RECORDS:
                raise _too_many()
            if isinstance(value, Reject):
                cause = value.cause.split(". ")[0].rstrip(".") + "."  # the rest is advice about files
                records.append(Reject(self._source, f"record {number}", cause, value.raw))
                continue
            try:
                records.append(self._record(value, number))
            except (msgspec.ValidationError, InputError) as error:
                records += self._other(value, f"record {number}", error)
        if not number and not body.strip().startswith(b"["):
            raise UsageError("The body is empty. Send a JSON object, an array of them, or JSON Lines.")
        return records

    def _other(self, value: Any, position: str, error: Exception) -> list[Record]:
        unknown_field = "unknown field" in str(error)
        if isinstance(error, msgspec.ValidationError) and (found := post_records(value, position)) is not None:
            return found
        advice = " Fields of your own go in `tags` or `metrics`." if unknown_field else ""
        try:
            raw = msgspec.json.encode(value)[:_RAW_KEPT].decode(errors="ignore")
        except RecursionError:
            raw = ""
        return [Reject(self._source, position, f"{str(error).rstrip('.')}.{advice}", raw)]

    def _record(self, value: Any, number: int) -> Signal | Deletion:
        is_event = isinstance(value, dict) and not _EVENT_KEYS.isdisjoint(value)
        given = _from_event(msgspec.convert(value, PushedEvent)) if is_event else msgspec.convert(value, PushedSignal)
        source = given.source or self._source
        own_id = "" if given.id is None or given.id == "" else _within(source, str(given.id))
        if given.deleted:
            if not own_id:
                raise InputError("A deletion needs the `id` of the signal to erase")
            return Deletion(own_id)
        has_words = bool(given.text or given.title)
        signal = Signal(
            id=own_id,
            source=source,
            type=given.type or ("post" if has_words else "tick"),
            time=None if given.time is None else self._time(given.time),
            title=given.title or "",
            text=given.text or "",
            url=given.url or "",
            author=given.author or "",
            lang=given.lang or "",
            tags=_tags(given.tags) if given.tags else {},
            metrics=_metrics(given.metrics) if given.metrics else {},
            location=_location(given),
            # The fields of a plain reading are all there is to it.
            raw=msgspec.json.encode(value).decode() if has_words or is_event else "",
            version=LATEST,
        )
        if not (has_words or signal.tags or signal.metrics or signal.url or signal.location or given.type):
            raise InputError("The record is empty. Give it a text, tags or metrics")
        signal.id = own_id or self._made_id(signal, number)
        return signal

    def _time(self, written: str | float) -> Any:
        time = parse_time(written, self._zone)
        if time.year not in YEARS:
            raise InputError(OUTSIDE_YEARS)
        return time

    def _made_id(self, signal: Signal, number: int) -> str:
        if self._occurrences is None:
            return f"push:{self._request}{number:05x}"
        # By content, so that a key which is used again for other records overwrites nothing.
        content = xxh3_64_hexdigest(f"{signal.source}\n{signal.type}".encode(), signal.digest())
        self._occurrences[content] += 1
        return f"push:{self._request}{content}{self._occurrences[content]:x}"


def _values(body: bytes) -> Iterable[Any]:
    try:
        whole = msgspec.json.decode(body)
    except (msgspec.DecodeError, ValueError, RecursionError):
        if body.count(b"\n{") > MOST_RECORDS:
            raise _too_many() from None
        return _one_by_one(body)
    if isinstance(whole, list) and len(whole) > MOST_RECORDS:
        raise _too_many()
    return whole if isinstance(whole, list) else [whole]


def _one_by_one(body: bytes) -> Iterator[Any]:
    try:
        for item in json_values(io.BufferedReader(io.BytesIO(body)), "body"):
            yield item if isinstance(item, Reject) else item[1]
    except InputError as error:
        yield Reject("", "", str(error).replace("the file", "the body"))


def _too_many() -> LimitError:
    return LimitError(f"A request holds at most {MOST_RECORDS:,} records. Send them in parts.")


def _within(source: str, own_id: str) -> str:
    namespace = source.replace("%", "%25").replace(":", "%3A") + ":"
    return own_id if own_id.startswith(namespace) else namespace + own_id


@lru_cache(4096)
def _field(name: str) -> str:
    if not (field := ".".join(filter(None, map(field_name, name.split("."))))):
        raise InputError(f"The name {name!r} has no letter or digit")
    return field


def _tags(given: dict[str, Word | list[Word] | None]) -> dict[str, list[str]]:
    tags: dict[str, list[str]] = {}
    for name, values in given.items():
        words = [
            str(value).lower() if isinstance(value, bool) else str(value)
            for value in (values if isinstance(values, list) else (values,))
            if value is not None and value != ""
        ]
        if words:
            words = tags.get(field := _field(name), []) + words
            tags[field] = list(dict.fromkeys(words)) if len(words) > 1 else words
    return tags


def _metrics(given: dict[str, float | str | None]) -> dict[str, float]:
    metrics: dict[str, float] = {}
    for name, value in given.items():
        if value is None:
            continue
        try:
            number = float(value)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"The value of {name!r} is not a number: {str(value)[:80]!r}")
        if metrics.setdefault(_field(name), number) != number:
            raise _given_twice(name)
    return metrics


def _given_twice(name: str) -> InputError:
    return InputError(f"{name!r} has two different values. Send them as two records")


def _location(given: PushedSignal) -> Location | None:
    if given.location:
        return located(given.location.lat, given.location.lon, name=given.location.name)
    if (given.lat is None) != (given.lon is None):
        raise InputError("A location needs both `lat` and `lon`")
    return None if given.lat is None else located(given.lat, given.lon)


def _from_event(event: PushedEvent) -> PushedSignal:
    tags: dict[str, Any] = {}
    metrics: dict[str, float | str | None] = {}
    places = []
    for name, value in (pair for tag in event.tags or () for pair in tag.items()):
        if isinstance(value, dict):
            places.append(place := msgspec.convert({key.lower(): part for key, part in value.items()}, Place))
            value = f"{place.lat},{place.lon}"
        tags.setdefault(name, []).append(value)
    for name, number in (pair for entry in event.values or () for pair in entry.items()):
        if metrics.setdefault(name, number) != number:
            raise _given_twice(name)
    return PushedSignal(
        id=event.event_id,
        type=event.event_type,
        time=event.event_time,
        tags=tags,
        metrics=metrics,
        location=places[0] if places else None,
    )
