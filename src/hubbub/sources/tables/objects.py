"""Records that are objects, from JSON, XML, Parquet or a database, as flat columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.errors import InputError
from hubbub.signal import Reject
from hubbub.sources.tables.batches import (
    LIST_MARK,
    MAX_COLUMNS,
    MAX_NESTING,
    MAX_RECORD_CHARACTERS,
    Batch,
    cleaned,
    until_failure,
)
from hubbub.sources.tables.names import field_name, unique_name

BATCH_ROWS = 20_000
BATCH_BYTES = 4 * 2**20
# Keys that hubbub adds to `raw`, so that a record can be mapped again without its reply or its command.
JOINED, ADDED_TAGS = "_joined", "_tags"
ENCODER = msgspec.json.Encoder(enc_hook=str)

Positioned = tuple[str, Any]


def cell(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        items = [text.strip().removesuffix(LIST_MARK) for item in value if (text := cell(item))]
        return "".join(item + LIST_MARK for item in items if item)
    if isinstance(value, bool | dict | bytes):
        return ENCODER.encode(value).decode().strip('"')
    return str(value)


def cells(values: Sequence[Any]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {float}:
        return pa.array(values, pa.float64()).cast(pa.string())
    return cleaned(pa.array(values if kinds <= {str} else list(map(cell, values)), pa.string()))


class Flattener:
    """Names a nested value by its path, as in `user.name`. Values inside lists make a list."""

    def __init__(self) -> None:
        self.names: dict[tuple[str, ...], str] = {(): ""}

    def columns(self, objects: Sequence[Any]) -> dict[str, pa.Array]:
        columns: dict[str, pa.Array] = {}
        overflow: list[list[str]] = [[] for _ in objects]
        self._add(list(objects), (), columns, overflow)
        if any(overflow):
            columns["other.fields"] = cells(overflow)
        return columns

    def _add(
        self,
        values: list[Any],
        path: tuple[str, ...],
        columns: dict[str, pa.Array],
        overflow: list[list[str]],
    ) -> None:
        kinds = set(map(type, values))
        objects: list[dict[str, Any]] = []
        if not path:
            objects = values
        elif dict in kinds or list in kinds:
            objects, values = map(list, zip(*map(_split, values), strict=True))
        keys = dict.fromkeys(chain.from_iterable(objects))
        if path and ((own := cells(values)).null_count < len(own) or not keys):
            columns[self.names[path]] = own
        for key in () if path else (JOINED, ADDED_TAGS):
            keys.pop(key, None)
        # A key that is already in the stored form keeps its name, whatever the order of the keys.
        for key in sorted((key for key in keys if (*path, key) not in self.names), key=_precedence):
            if len(self.names) <= MAX_COLUMNS:
                name = f"{self.names[path]}.{field_name(str(key)) or 'field'}".lstrip(".")
                self.names[(*path, key)] = unique_name(name, self.names.values())
        unnamed = {key for key in keys if (*path, key) not in self.names}
        for row, fields in enumerate(objects if unnamed else ()):
            overflow[row] += [f"{key}={cell(value)}" for key, value in fields.items() if key in unnamed]
        for key in keys:
            if key not in unnamed:
                self._add([fields.get(key) for fields in objects], (*path, key), columns, overflow)


def _precedence(key: object) -> tuple[bool, str]:
    return field_name(str(key)) != key, str(key)


def _with_point(fields: dict[str, Any]) -> dict[str, Any]:
    """GeoJSON puts the longitude first."""
    point = fields.get("coordinates")
    if fields.get("type") == "Point" and isinstance(point, list) and len(point) >= 2:
        return {"lon": point[0], "lat": point[1]}
    return fields


def without_numbered_level(value: Any) -> Any:
    """`{"12": [...], "40": [...]}` is a list in all but name."""
    is_numbered = isinstance(value, dict) and value and all(str(key).isdigit() for key in value)
    if is_numbered and all(isinstance(item, dict | list) for item in value.values()):
        return list(value.values())
    return value


def _split(value: Any) -> tuple[dict[str, Any], Any]:
    """What a value holds under further names, and what it holds under its own."""
    value = without_numbered_level(value)
    if isinstance(value, dict):
        return _with_point(value), None
    if not isinstance(value, list):
        return {}, value
    fields: dict[str, list[Any]] = {}
    own = []
    for inner, rest in map(_split, value):
        own.append(rest)
        for key, item in inner.items():
            fields.setdefault(key, []).append(item)
    return fields, own


def is_deeper(value: Any, levels: int) -> bool:
    level = [value]
    for _ in range(levels + 1):
        containers = (
            item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
        )
        if not (level := list(chain.from_iterable(containers))):
            return False
    return True


def object_batches(objects: Iterable[Positioned | Reject], source: str) -> Iterator[Batch]:
    flattener = Flattener()
    failures: list[InputError] = []
    remaining = until_failure(objects, failures)
    while True:
        positions, values, raws, rejects, size = [], [], [], [], 0
        for item in islice(remaining, BATCH_ROWS):
            if isinstance(item, Reject):
                rejects.append(item)
                continue
            if isinstance(raw := _encoded(item, source), Reject):
                rejects.append(raw)
                continue
            positions.append(item[0])
            values.append(item[1])
            raws.append(raw)
            size += len(raw)
            if size > BATCH_BYTES:
                break
        if not values and not rejects:
            if failures:
                raise failures[0]
            return
        raw_column = pa.array(raws, pa.binary()).cast(pa.string())
        yield Batch(flattener.columns(values) if values else {}, raw_column, "", positions, rejects)


def _encoded(item: Positioned, source: str) -> bytes | Reject:
    position, value = item
    too_deep = f"The record is nested over {MAX_NESTING} levels deep."
    try:
        raw = ENCODER.encode(value)
    except RecursionError:
        return Reject(source, position, too_deep)
    except UnicodeError:
        return Reject(source, position, "The record holds half of a character.", ascii(value))
    if len(raw) > 2 * MAX_NESTING and raw.count(b"{") + raw.count(b"[") > MAX_NESTING and is_deeper(value, MAX_NESTING):
        return Reject(source, position, too_deep, raw.decode())
    if len(raw) > MAX_RECORD_CHARACTERS:
        return Reject(source, position, f"The record has over {MAX_RECORD_CHARACTERS:,} bytes.")
    if not isinstance(value, dict) or not value:
        return Reject(source, position, "The record has no named fields.", raw.decode())
    return raw
