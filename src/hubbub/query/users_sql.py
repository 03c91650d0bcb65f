"""Users' own SQL, with its times shown as times."""

import re
from contextlib import suppress

import pyarrow as pa

from hubbub.errors import UsageError
from hubbub.query.results import in_zone
from hubbub.store import Store


def run_sql(store: Store, sql: str) -> pa.Table:
    rows = store.sandboxed(sql)
    return with_times(rows, column_types(store, sql, rows.schema), store.zone)


def column_types(store: Store, sql: str, schema: pa.Schema) -> list[str]:
    """ClickHouse's own types, where they matter: its DateTime reaches Arrow as a plain number."""
    if any("uint32" in str(kind) for kind in schema.types):
        with suppress(UsageError):  # SHOW and EXPLAIN cannot be described
            statement = re.sub(r";\s*(--[^\n]*\s*)*$", "", sql)
            return list(store.sandboxed(f"DESCRIBE ({statement}\n)")["type"].to_pylist())
    return []


def with_times(rows: pa.Table, types: list[str], zone: str) -> pa.Table:
    for index, kind in enumerate(types[: rows.num_columns]):
        if re.fullmatch(r"((Array|Nullable|LowCardinality)\()*DateTime(\(.*)?\)*", kind):
            column = rows[index]
            for target in (pa.int64(), pa.timestamp("s", zone)):
                for _ in range(kind.count("Array(")):
                    target = pa.list_(target)
                column = column.cast(target)
            rows = rows.set_column(index, rows.column_names[index], column)
    return in_zone(rows, zone)
