"""A connection from this process, to the embedded engine or to a server."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property
from typing import Any, Protocol

import pyarrow as pa

from hubbub.store.connection import Parameters, Tables, explained

_COLUMN_TYPES = {pa.string(): "String", pa.int64(): "Int64", pa.uint64(): "UInt64", pa.float64(): "Float64"}


class Client(Protocol):
    """The part of clickhouse-connect's client that hubbub uses."""

    def query_arrow(self, query: str, parameters: dict[str, Any], /) -> pa.Table: ...

    def query_arrow_stream(self, query: str, parameters: dict[str, Any], /) -> Any:
        """A context manager that gives record batches."""

    def command(self, command: str, parameters: dict[str, Any], /) -> object: ...

    def insert_arrow(self, table: str, rows: pa.Table, /) -> object: ...

    def close(self) -> None: ...


class DriverConnection:
    def __init__(self, open_client: Callable[..., Client]) -> None:
        self._open_client = open_client
        with explained():
            self._client = open_client()

    @cached_property
    def _sandbox(self) -> Client:
        return self._open_client(sandboxed=True)

    def query(self, sql: str, parameters: Parameters = None, tables: Tables = None) -> pa.Table:
        for name, rows in (tables or {}).items():
            columns = ", ".join(f"{field.name} {_COLUMN_TYPES[field.type]}" for field in rows.schema)
            self.command(f"CREATE OR REPLACE TEMPORARY TABLE {name} ({columns})")
            self.insert(name, rows)
        with explained():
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
        with (
            explained(users_sql=sandboxed),
            closing(self._open_client(sandboxed=sandboxed)) as client,
            client.query_arrow_stream(sql, dict(parameters or {})) as batches,
        ):
            yield from (pa.Table.from_batches([batch]) for batch in batches)

    def close(self) -> None:
        self._client.close()
        if "_sandbox" in vars(self):
            self._sandbox.close()
