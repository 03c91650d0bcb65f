"""A connection through clickhouse-connect, which drives the embedded engine and a server alike."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import pyarrow as pa
from clickhouse_connect.driver import Client

from hubbub.store.connection import Parameters, Tables, explained

_COLUMN_TYPES = {pa.string(): "String", pa.int64(): "Int64", pa.uint64(): "UInt64", pa.float64(): "Float64"}


class Backend(Protocol):
    def client(self, *, sandboxed: bool = False) -> Client: ...

    def stream(self, sql: str, parameters: dict[str, Any], *, sandboxed: bool) -> Iterator[pa.RecordBatch]: ...


class DriverConnection:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        with explained():
            self._client = backend.client()

    @cached_property
    def _sandbox(self) -> Client:
        return self._backend.client(sandboxed=True)

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        with explained():
            for name, rows in (tables or {}).items():
                columns = ", ".join(f"{field.name} {_COLUMN_TYPES[field.type]}" for field in rows.schema)
                self._client.command(f"CREATE OR REPLACE TEMPORARY TABLE {name} ({columns})")
                self._client.insert_arrow(name, rows)
            return self._client.query_arrow(sql, dict(parameters or {}))

    def command(self, sql: str, parameters: Parameters = None) -> None:
        with explained():
            self._client.command(sql, dict(parameters or {}))

    def insert(self, table: str, rows: pa.Table) -> None:
        with explained():
            self._client.insert_arrow(table, rows)

    def sandboxed(self, sql: str, parameters: Parameters = None) -> pa.Table:
        with explained(users_sql=True):
            return self._sandbox.query_arrow(sql, dict(parameters or {}))

    def stream(self, sql: str, parameters: Parameters = None, sandboxed: bool = False) -> Iterator[pa.Table]:
        with explained(users_sql=sandboxed):
            for batch in self._backend.stream(sql, dict(parameters or {}), sandboxed=sandboxed):
                yield pa.Table.from_batches([batch])

    def close(self) -> None:
        self._client.close()
        if "_sandbox" in vars(self):
            self._sandbox.close()
