"""Reading and writing the tables behind the maps. Writers hold the lock `resolve`."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from hubbub.store import Store

ATTRIBUTES = pa.map_(pa.string(), pa.string())
# More values than this go to the store as a table. Fewer are quicker as a parameter.
_MOST_AS_PARAMETER = 1000


def select_among(store: Store, sql: str, values: Collection[str] | Collection[int]) -> pa.Table:
    """`$values` in the SQL stands for the set."""
    numbers = isinstance(next(iter(values), ""), int)
    if len(values) > _MOST_AS_PARAMETER:
        wanted = pa.table({"value": pa.array(values, pa.uint64() if numbers else pa.string())})
        return store.query(sql.replace("$values", "wanted_values"), tables={"wanted_values": wanted})
    kind = "UInt64" if numbers else "String"
    return store.query(sql.replace("$values", f"{{values:Array({kind})}}"), {"values": list(values)})


def tuples(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in table.columns), strict=True)


def write(store: Store, table: str, columns: Mapping[str, pa.DataType], rows: Sequence[Sequence[Any]]) -> None:
    if not rows:
        return
    # A clock that was set back must not make a write lose to an older one.
    version = max(time.time_ns(), store.value(f"SELECT max(version) FROM {table}") + 1)
    values = zip(columns.items(), zip(*rows, strict=True), strict=True)
    arrays = {name: pa.array(column, kind) for (name, kind), column in values}
    store.insert(table, pa.table(arrays | {"version": pa.repeat(pa.scalar(version, pa.uint64()), len(rows))}))


def drop(store: Store, table: str, rows: Sequence[tuple[str, str]]) -> None:
    """Takes blocks and keys out of `name_keys` or `topic_keys`."""
    columns = {"block": pa.string(), "key": pa.string(), "deleted": pa.uint8()}
    write(store, table, columns, [(*row, 1) for row in rows])
