"""Records that are objects, from JSON, XML, Parquet or a database, as flat columns."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.signal import Reject
from hubbub.sources.tables.batches import (
    LIST_MARK,
    MAX_COLUMNS,
    MAX_NESTING,
    MAX_RECORD_CHARACTERS,
    Batch,
    cleaned,
)
from hubbub.sources.tables.grids import Row, find_header
from hubbub.sources.tables.names import field_name, rank, unique_name

BATCH_ROWS = 20_000
BATCH_BYTES = 4 * 2**20
WRAPPERS = set("data items results records rows entries hits value features docs list posts".split())
# A wrapper's own fields that say what its records are about.
INHERITED = ("symbol", "ticker")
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
        if kinds == {dict}:
            objects = list(map(_with_point, values)) if path else values
        elif dict in kinds or list in kinds:
            objects, values = map(list, zip(*map(_split, values), strict=True))
        if kinds != {dict}:
            columns[self.names[path] or "value"] = cells(values)
        keys = dict.fromkeys(chain.from_iterable(objects))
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


def _split(value: Any) -> tuple[dict[str, Any], Any]:
    """What a value holds under further names, and what it holds under its own."""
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


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        containers = (
            item.values() if isinstance(item, dict) else item
            for item in level
            if isinstance(item, dict | list)
        )
        if not (level := list(chain.from_iterable(containers))):
            return False
    return True


def object_batches(objects: Iterable[Positioned | Reject], source: str) -> Iterator[Batch]:
    flattener = Flattener()
    remaining = iter(objects)
    while True:
        positions, values, raws, rejects, size = [], [], [], [], 0
        for item in islice(remaining, BATCH_ROWS):
            raw = item if isinstance(item, Reject) else _encoded(item, source)
            if isinstance(item, Reject) or isinstance(raw, Reject):
                rejects.append(raw)
                continue
            positions.append(item[0])
            values.append(item[1])
            raws.append(raw)
            size += len(raw)
            if size > BATCH_BYTES:
                break
        if not values and not rejects:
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
    if len(raw) > 2 * MAX_NESTING and raw.count(b"{") + raw.count(b"[") > MAX_NESTING and is_too_deep(value):
        return Reject(source, position, too_deep, raw.decode())
    if len(raw) > MAX_RECORD_CHARACTERS:
        return Reject(source, position, f"The record has over {MAX_RECORD_CHARACTERS:,} bytes.")
    if not isinstance(value, dict) or not value:
        return Reject(source, position, "The record has no named fields.", raw.decode())
    return raw


def unwrapped(objects: Iterable[Positioned]) -> Iterator[Positioned]:
    """The records inside replies such as `{"data": [...]}`, and other values as they are."""
    remaining = iter(objects)
    head = list(islice(remaining, 20))
    if head and all(isinstance(value, list) and not _is_records(value) for _, value in head):
        yield from _named(chain(head, remaining), head)
        return
    is_alone = len(head) == 1
    for position, value in chain(head, remaining):
        if isinstance(value, str):
            yield position, {"text": value}
        elif (isinstance(value, dict) and not is_alone and WRAPPERS.isdisjoint(value)) or (found := find_records(value, is_alone)) is None:
            yield position, value
        else:
            shared = {key: value[key] for key in INHERITED if isinstance(value, dict) and key in value}
            for number, record in enumerate(found[1], 1):
                yield (
                    f"{position} item {number}",
                    shared | record if shared and isinstance(record, dict) else record,
                )


def _named(rows: Iterable[Positioned], head: list[Positioned]) -> Iterator[Positioned]:
    """Arrays as rows, under a header row if they have one."""
    headings, start = find_header([Row(0, [cell(item) or "" for item in row]) for _, row in head])
    for position, row in islice(rows, start, None):
        if isinstance(row, list):
            names = chain(headings, [""] * len(row))
            row = {
                name or f"column_{n}": item for n, (name, item) in enumerate(zip(names, row, strict=False), 1)
            }
        yield position, row


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:10])


def _is_record(fields: dict[str, Any]) -> bool:
    names = [field_name(str(key)) for key, value in fields.items() if isinstance(value, str | int | float)]
    has = {role: any(rank(role, name) is not None for name in names) for role in ("id", "time")}
    return not {"text", "full_text", "body", "content", "comment", "review"}.isdisjoint(names) or all(
        has.values()
    )


def find_records(value: Any, is_alone: bool = True, depth: int = 0) -> tuple[list[str], list[Any]] | None:
    """The keys that lead to the records that a value wraps, and those records."""
    if _is_records(value):
        return [], value
    if not isinstance(value, dict) or depth > 3 or _is_record(value):
        return None
    if is_alone and (records := _keyed_records(value)):
        return [], records
    choices = []
    for key, inner in value.items():
        is_wrapper = str(key).lower() in WRAPPERS
        if is_wrapper and inner == []:
            choices.append((True, 0, [key], inner))
        elif (is_alone or is_wrapper) and (found := find_records(inner, is_alone, depth + 1)):
            choices.append((is_wrapper, len(found[1]), [key, *found[0]], found[1]))
    return max(choices, key=lambda choice: choice[:2])[2:] if choices else None


def _keyed_records(fields: dict[str, Any]) -> list[Any] | None:
    """Tables laid out as `{"columns": [], "data": [[]]}`, by column, or under keys such as dates."""
    names, rows = fields.get("columns"), fields.get("data") or fields.get("rows")
    if isinstance(names, list) and isinstance(rows, list) and all(isinstance(row, list) for row in rows):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    inner = list(fields.values())
    if len(inner) < 2 or not all(isinstance(item, dict | list) and item for item in inner):
        return None
    if all(isinstance(item, list) and len(item) == len(inner[0]) and not _is_records(item) for item in inner):
        return [dict(zip(fields, row, strict=True)) for row in zip(*inner, strict=True)]
    if not all(isinstance(item, dict) for item in inner):
        return None
    if all(item.keys() == inner[0].keys() for item in inner) and all(str(key).isdigit() for key in inner[0]):
        return [{name: column[row] for name, column in fields.items()} for row in inner[0]]
    if all(any(letter.isdigit() for letter in str(key)) for key in fields):
        return [{"key": key, **item} for key, item in fields.items()]
    return None
