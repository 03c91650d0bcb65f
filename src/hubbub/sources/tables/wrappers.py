"""Finds the records in JSON that wraps them, or lays them out by column."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from hubbub.sources.tables.margins import Row, find_header
from hubbub.sources.tables.names import field_name, rank
from hubbub.sources.tables.objects import Positioned, cell

WRAPPERS = set("data items results records rows entries hits value features docs list posts".split())
# The fields of a reply that are about the reply.
ENVELOPE = re.compile(
    r"(?i)meta|pag|next|prev|cursor|link|total|count|offset|limit|more|size|status|^ok$|success|token|error"
)
# A wrapper's own fields that say what its records are about.
INHERITED = ("symbol", "ticker")


def unwrapped(objects: Iterable[Positioned]) -> Iterator[Positioned]:
    """The records inside replies such as `{"data": [...]}`, and other values as they are."""
    remaining = iter(objects)
    head = list(islice(remaining, 20))
    if head and all(isinstance(value, list) and value and not _is_records(value) for _, value in head):
        yield from _named(chain(head, remaining), head)
        return
    is_alone = len(head) == 1
    for position, value in chain(head, remaining):
        if isinstance(value, str):
            yield position, {"text": value}
        elif (isinstance(value, dict) and not is_alone and WRAPPERS.isdisjoint(value)) or (
            found := find_records(value, is_alone)
        ) is None:
            yield position, value
        else:
            shared = {key: value[key] for key in INHERITED if isinstance(value, dict) and key in value}
            for number, record in enumerate(found[1], 1):
                is_sharing = shared and isinstance(record, dict)
                yield f"{position} item {number}", shared | record if is_sharing else record


def _named(rows: Iterable[Positioned], head: list[Positioned]) -> Iterator[Positioned]:
    """Arrays as rows, under a header row if they have one."""
    headings, start = find_header([Row(0, [cell(item) or "" for item in row]) for _, row in head])
    for position, row in islice(rows, start, None):
        if isinstance(row, list):
            names = chain(headings, [""] * len(row))
            row = {name or f"column_{n}": item for n, (name, item) in enumerate(zip(names, row, strict=False), 1)}
        yield position, row


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:10])


def is_record(fields: dict[str, Any]) -> bool:
    names = [field_name(str(key)) for key, value in fields.items() if isinstance(value, str | int | float)]
    has = {role: any(rank(role, name) is not None for name in names) for role in ("id", "time")}
    return not {"text", "full_text", "body", "content", "comment", "review"}.isdisjoint(names) or all(has.values())


def find_records(value: Any, is_alone: bool = True, depth: int = 0) -> tuple[list[str], list[Any]] | None:
    """The keys that lead to the records that a value wraps, and those records."""
    if _is_records(value) or (value == [] and not depth):
        return [], value
    if not isinstance(value, dict) or depth > 3 or is_record(value):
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
    if not choices and is_alone and not depth and [] in value.values():
        others = [key for key, inner in value.items() if inner != []]
        return ([], []) if all(ENVELOPE.search(str(key)) for key in others) else None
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
