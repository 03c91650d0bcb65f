"""Second tables, such as the users of posts: in the same reply, in a file or in the database."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import msgspec

from hubbub.errors import InputError
from hubbub.sources.tables.mapping import Join
from hubbub.sources.tables.objects import JOINED, cell
from hubbub.sources.tables.paths import FieldPath
from hubbub.sources.tables.rows import read_rows
from hubbub.sources.tables.wrappers import find_records

# Takes a table, its key column and the keys that are wanted, and gives those rows.
Lookup = Callable[[str, str, list[Any]], Iterable[dict[str, Any]]]


def _key(value: Any) -> str:
    """7, "7" and 7.0 are one key."""
    return (cell(value) or "").strip().removesuffix(".0")


def with_joined(record: dict[str, Any]) -> dict[str, Any]:
    """The record as a mapping's paths see it."""
    joined = record.get(JOINED)
    return record | joined if isinstance(joined, dict) else record


class Joiner:
    def __init__(self, join: Join) -> None:
        self.join = join
        self.on, self.key = FieldPath(join.on), FieldPath(join.key)
        self.within = FieldPath(join.records) if join.records else None
        self.from_file = self._index(self._file_rows(Path(join.file))) if join.file else {}

    def attach(self, records: list[Any], reply: Any = None, lookup: Lookup | None = None) -> None:
        records = [record for record in records if isinstance(record, dict)]
        keys = [self.on.values(with_joined(record)) for record in records]
        index = self.from_file
        if self.join.table:
            if lookup is None:
                raise InputError(f"The join {self.join.name!r} names a table, which only `sql` sources have.")
            wanted = list({_key(key): key for some in keys for key in some}.values())
            index = self._index(lookup(self.join.table, self.join.key, wanted))
        elif self.within and not self.join.file:
            index = self._index(self.within.values(reply))
        for record, some in zip(records, keys, strict=True):
            if found := [index[key] for key in map(_key, some) if key in index]:
                rows = [row for matches in found for row in matches]
                record[JOINED] = {**record.get(JOINED, {}), self.join.name: rows if rows[1:] else rows[0]}

    def _index(self, rows: Iterable[Any]) -> dict[str, list[Any]]:
        index: dict[str, list[Any]] = {}
        count = 0
        for count, row in enumerate(rows, 1):  # noqa: B007
            if (key := self.key.first(row)) is not None and row not in index.setdefault(_key(key), []):
                index[_key(key)].append(row)
        if count and not index:
            raise InputError(f"The join {self.join.name!r} finds no key {self.join.key!r} in its table.")
        return index

    def _file_rows(self, path: Path) -> list[Any]:
        suffix = path.suffix.lower()
        if suffix not in (".json", ".jsonl", ".ndjson"):
            headings, rows = read_rows(path)
            return [dict(zip(headings, row, strict=True)) for row in rows]
        try:
            text = path.read_text("utf-8-sig")
            content = msgspec.json.decode(text) if suffix == ".json" else msgspec.json.Decoder().decode_lines(text)
        except (OSError, ValueError) as error:
            raise InputError(f"The join {self.join.name!r} cannot read {path}: {error}") from None
        return self.within.values(content) if self.within else (find_records(content) or ([], [content]))[1]
