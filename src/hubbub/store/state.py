"""Small named documents that every process of a workspace shares, such as cursors and saved queries."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import pyarrow as pa

if TYPE_CHECKING:
    from hubbub.store import Store

T = TypeVar("T")


class State:
    def __init__(self, store: "Store") -> None:
        self._store = store

    def get(self, kind: str, name: str, shape: type[T]) -> T | None:
        value = self._store.value(
            "SELECT value FROM state FINAL WHERE kind = {kind:String} AND name = {name:String}",
            {"kind": kind, "name": name},
        )
        return None if value is None else msgspec.json.decode(value, type=shape)

    def all(self, kind: str, shape: type[T]) -> dict[str, T]:
        sql = "SELECT name, value FROM state FINAL WHERE kind = {kind:String} ORDER BY name"
        rows = self._store.query(sql, {"kind": kind}).to_pylist()
        return {row["name"]: msgspec.json.decode(row["value"], type=shape) for row in rows}

    def put(self, kind: str, name: str, value: Any) -> None:
        self.put_many(kind, {name: value})

    def delete(self, kind: str, name: str) -> None:
        self.put_many(kind, {name: None})

    def put_many(self, kind: str, values: Mapping[str, Any]) -> None:
        """One synced write. A value of None deletes its name."""
        # A clock that was set back must not make a write lose to an older one.
        latest = self._store.value("SELECT max(version) FROM state WHERE kind = {kind:String}", {"kind": kind})
        common = {"kind": kind, "version": max(time.time_ns(), latest + 1)}
        rows = [
            common | {"name": name, "value": msgspec.json.encode(value), "deleted": value is None}
            for name, value in values.items()
        ]
        self._store.insert("state", pa.Table.from_pylist(rows))
