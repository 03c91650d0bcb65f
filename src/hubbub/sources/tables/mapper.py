"""Applies a mapping: picks the records out of replies, and adds its columns to batches."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import msgspec
import pyarrow as pa

from hubbub.errors import InputError
from hubbub.signal import Reject, Stated
from hubbub.sources.tables.batches import LIST_MARK, Batch, may_contain
from hubbub.sources.tables.joins import Joiner, Lookup, with_joined
from hubbub.sources.tables.mapping import Mapping, compiled
from hubbub.sources.tables.names import field_name, find_column
from hubbub.sources.tables.objects import Positioned, cell, cells
from hubbub.sources.tables.paths import FieldPath
from hubbub.sources.tables.wrappers import find_records, is_record, unwrapped

# These take a path's first match. The others take all.
SINGLE_VALUED = ("=url", "=author", "=lang", "=lat", "=lon", "=metric:")


class Mapper:
    def __init__(self, mapping: Mapping, name: str) -> None:
        self.mapping, self.name = mapping, name
        self.columns = mapping.columns()
        self.within = FieldPath(mapping.records) if mapping.records else None
        self.joiners = [Joiner(join) for join in mapping.joins]
        self.entities = {field_name(kind): compiled(paths) for kind, paths in mapping.entities.items()}
        self.facts = [
            (
                field_name(fact.type),
                FieldPath(fact.each or "$"),
                {field_name(role): FieldPath(path) for role, path in fact.roles.items()},
            )
            for fact in mapping.facts
        ]
        self.unmatched = set(self.columns)

    def records(self, replies: Iterable[Positioned], source: str) -> Iterator[Positioned | Reject]:
        if self.within is None and all(joiner.join.file for joiner in self.joiners):
            yield from unwrapped(replies)
            return
        for position, reply in replies:
            try:
                records = self.page(reply)
            except InputError as error:
                yield Reject(source, position, str(error), cell(reply) or "")
                continue
            for number, record in enumerate(records, 1):
                yield (position if record is reply else f"{position} item {number}"), record

    def page(self, reply: Any, lookup: Lookup | None = None) -> list[Any]:
        """The records of one reply, with what is joined to them from the reply or the database."""
        # A file's outermost array arrives item by item.
        if self.within is None or (self.within.text in ("$", "$[*]") and isinstance(reply, dict)):
            values = reply if isinstance(reply, list) else [reply]
            is_item = self.within is not None
            records = values if is_item else [record for _, record in unwrapped(("", v) for v in values)]
        elif not (records := self.within.values(reply)):
            keys, elsewhere = find_records(reply) or ([], [])
            is_empty = any(found == [] for found in FieldPath(self._list_path()).find(reply))
            if not is_empty and (elsewhere or (isinstance(reply, dict) and is_record(reply))):
                hint = f'Try records = "{".".join(keys)}".' if keys else "Try leaving `records` out."
                raise InputError(f"The mapping finds no records at {self.within.text}. {hint}")
        self.join(records, reply, lookup)
        return records

    def _list_path(self) -> str:
        path = self.mapping.records
        return path.rpartition("[")[0] if path.endswith("]") else path

    def join(self, records: list[Any], reply: Any, lookup: Lookup | None) -> None:
        for joiner in self.joiners:
            if not joiner.join.file:
                joiner.attach(records, reply, lookup)

    def apply(self, batch: Batch) -> Batch:
        @cache
        def records() -> list[dict[str, Any]]:
            decoded = list(map(msgspec.json.decode, batch.raw.to_pylist()))
            for joiner in self.joiners:
                if joiner.join.file:
                    joiner.attach(decoded)
            return list(map(with_joined, decoded))

        if not len(batch):
            return batch
        own = dict(batch.columns)
        joined = tuple(field_name(joiner.join.name) for joiner in self.joiners)
        for name, paths in self.columns.items():
            batch.mapped.update(filter(None, (find_column(path.name, own) for path in paths)))
            ready = len(paths) == 1 and paths[0].is_plain and find_column(paths[0].text, own)
            if ready and not ready.startswith(joined) and not _has_lists(own[ready], name):
                batch.columns[name] = own[ready]
            else:
                batch.columns[name] = cells([_value(name, paths, record) for record in records()])
            if batch.columns[name].null_count < len(batch):
                self.unmatched.discard(name)
        if self.entities or self.facts:
            batch.given["stated"] = pa.array(map(self._stated, records()), pa.string())
        return batch

    def _stated(self, record: dict[str, Any]) -> str:
        entities = [
            (kind, text)
            for kind, paths in self.entities.items()
            for path in paths
            for value in path.values(record)
            if (text := _text(value))
        ]
        facts = []
        for kind, each, roles in self.facts:
            for part in each.values(record):
                found = {role: ", ".join(map(_text, path.values(part))) for role, path in roles.items()}
                if filled := {role: text for role, text in found.items() if text}:
                    facts.append((kind, filled))
        stated = Stated(list(dict.fromkeys(entities)), facts)
        return msgspec.json.encode(stated).decode() if entities or facts else ""


def _text(value: Any) -> str:
    return (cell(value) or "").strip()


def _has_lists(values: pa.Array, name: str) -> bool:
    return not name.startswith("=tag:") and may_contain(values, LIST_MARK.encode())


def _value(name: str, paths: list[FieldPath], record: dict[str, Any]) -> Any:
    if name in ("=id", "=time"):
        parts = [_text(path.first(record)) for path in paths]
        if name == "=time":
            return " ".join(parts)
        if len(parts) > 1:
            parts = [part.replace("\\", "\\\\").replace("|", "\\|") for part in parts]
        return "|".join(parts) if all(parts) else None
    values = [value for path in paths for value in path.values(record)]
    return (values[0] if len(values) == 1 or name.startswith(SINGLE_VALUED) else values) if values else None
